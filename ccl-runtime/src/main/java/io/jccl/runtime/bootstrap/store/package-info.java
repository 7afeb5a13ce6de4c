/** Clients of the key-value stores that launchers serve. */
@NullMarked
package io.jccl.runtime.bootstrap.store;

import org.jspecify.annotations.NullMarked;
