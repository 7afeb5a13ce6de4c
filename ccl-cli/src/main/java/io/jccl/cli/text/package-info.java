/** Plain text that several commands print. */
@NullMarked
package io.jccl.cli.text;

import org.jspecify.annotations.NullMarked;
