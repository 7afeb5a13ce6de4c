/** Data-parallel training with DJL on its PyTorch engine. See {@link DistributedTrainer}. */
@NullMarked
package io.jccl.djl;

import org.jspecify.annotations.NullMarked;
