/** Device memory that other ranks reach: mapped inside a node, and through UCX beyond it. */
@NullMarked
package io.jccl.cuda.peer;

import org.jspecify.annotations.NullMarked;
