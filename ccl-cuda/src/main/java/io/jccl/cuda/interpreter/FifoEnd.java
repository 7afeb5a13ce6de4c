package io.jccl.cuda.interpreter;

/**
 * Where a kernel finds the parts of one FIFO.
 *
 * @param small the slots for small calls
 * @param holdsPackets whether those take packets, and not bulk data
 */
record FifoEnd(long headers, long freed, long bulk, long small, boolean holdsPackets) {}
