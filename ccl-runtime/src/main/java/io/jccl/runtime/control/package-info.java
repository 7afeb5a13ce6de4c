/** What ranks tell each other outside their calls, so that none waits for ever. */
@NullMarked
package io.jccl.runtime.control;

import org.jspecify.annotations.NullMarked;
