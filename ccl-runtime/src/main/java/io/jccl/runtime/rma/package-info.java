/** One-sided windows. */
@NullMarked
package io.jccl.runtime.rma;

import org.jspecify.annotations.NullMarked;
