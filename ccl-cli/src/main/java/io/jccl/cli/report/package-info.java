/** {@code jccl report}: what a timeline says of who was late, and of the bandwidth reached. */
@NullMarked
package io.jccl.cli.report;

import org.jspecify.annotations.NullMarked;
