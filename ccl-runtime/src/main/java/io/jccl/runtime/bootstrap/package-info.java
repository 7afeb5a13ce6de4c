/** From first contact to a job whose ranks all know each other. */
@NullMarked
package io.jccl.runtime.bootstrap;

import org.jspecify.annotations.NullMarked;
