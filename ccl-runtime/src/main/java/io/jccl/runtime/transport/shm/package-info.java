/** The transport inside a node, and buffers that a node's ranks share. */
@NullMarked
package io.jccl.runtime.transport.shm;

import org.jspecify.annotations.NullMarked;
