package io.jccl.runtime.collective.host;

import io.jccl.algorithms.schedule.Form;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.RecordType;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A position in a run of elements. An element of a record type counts as its lanes. */
sealed interface Source permits Cursor, RemoteSource, PaddedArithmetic.Piece {
  MemorySegment memory();

  /** Returns the position in {@link #memory}, in bytes. */
  long offset();

  /** Returns the type of memory that has padding, which the offset leaves out; else null. */
  default @Nullable RecordType padded() {
    return null;
  }

  /** Returns whether these are the elements that the caller passed in. */
  default boolean isCallersInput() {
    return false;
  }

  Form form();

  BuiltInType type();

  void skip(long elements);
}
