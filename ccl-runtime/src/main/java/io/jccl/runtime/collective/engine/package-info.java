/** The order of calls, and the threads that run them. */
@NullMarked
package io.jccl.runtime.collective.engine;

import org.jspecify.annotations.NullMarked;
