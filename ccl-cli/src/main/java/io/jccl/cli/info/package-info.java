/** {@code jccl info}: what works on a host, or in a whole job. */
@NullMarked
package io.jccl.cli.info;

import org.jspecify.annotations.NullMarked;
