/** Runs schedules on host memory. */
@NullMarked
package io.jccl.runtime.collective.host;

import org.jspecify.annotations.NullMarked;
