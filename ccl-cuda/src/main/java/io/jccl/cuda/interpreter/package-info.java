/**
 * The mode {@code kernel}: a call is one launch of interpreter.cu.
 *
 * <p>The {@link io.jccl.cuda.interpreter.KernelExecutor} turns a call into an {@link
 * io.jccl.cuda.interpreter.OperationTable} and launches it. The kernel sends through FIFOs, whose
 * other end is a neighbour's kernel or the {@link io.jccl.cuda.interpreter.Proxy}, and reports in
 * the {@link io.jccl.cuda.interpreter.StatusPage}.
 */
@NullMarked
package io.jccl.cuda.interpreter;

import org.jspecify.annotations.NullMarked;
