/** From a call to its plan and schedule, cached so that a repeated call looks nothing up. */
@NullMarked
package io.jccl.runtime.collective.plan;

import org.jspecify.annotations.NullMarked;
