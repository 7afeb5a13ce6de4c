/** Messages from rank to rank, on links of their own, so that collective calls never meet them. */
@NullMarked
package io.jccl.runtime.p2p;

import org.jspecify.annotations.NullMarked;
