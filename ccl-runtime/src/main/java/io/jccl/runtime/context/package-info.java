/** What one rank has from one connect, under all its communicators. */
@NullMarked
package io.jccl.runtime.context;

import org.jspecify.annotations.NullMarked;
