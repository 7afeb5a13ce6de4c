/** Sockets that only those who know the secret can use. */
@NullMarked
package io.jccl.runtime.transport.socket;

import org.jspecify.annotations.NullMarked;
