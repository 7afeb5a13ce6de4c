/** The network of plain sockets. */
@NullMarked
package io.jccl.runtime.transport.tcp;

import org.jspecify.annotations.NullMarked;
