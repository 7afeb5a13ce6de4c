/** How frames get from rank to rank, and how a thread waits for them. */
@NullMarked
package io.jccl.runtime.transport;

import org.jspecify.annotations.NullMarked;
