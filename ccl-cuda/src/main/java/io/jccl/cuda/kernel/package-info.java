/** The GPU's arithmetic: a {@link io.jccl.cuda.kernel.ReduceLauncher} enqueues reductions. */
@NullMarked
package io.jccl.cuda.kernel;

import org.jspecify.annotations.NullMarked;
