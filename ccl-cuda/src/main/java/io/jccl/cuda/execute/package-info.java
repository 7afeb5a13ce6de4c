/**
 * Runs schedules on a stream.
 *
 * <p>An {@link io.jccl.cuda.execute.DevicePlan} cuts a call into batches. The {@link
 * io.jccl.cuda.execute.KernelLauncher} has the GPU pack messages into slots and reduce them out of
 * slots, and the {@link io.jccl.cuda.execute.BatchProxy} moves slots between ranks. The two keep in
 * step through {@link io.jccl.cuda.execute.ProgressCounters}.
 */
@NullMarked
package io.jccl.cuda.execute;

import org.jspecify.annotations.NullMarked;
