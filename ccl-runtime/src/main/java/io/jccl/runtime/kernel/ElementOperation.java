package io.jccl.runtime.kernel;

import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a loop does to each element.
 *
 * @param type the type of the elements; for a conversion, the narrow one
 * @param op the operator of a {@link Kind#COMBINE} or {@link Kind#SCALE}
 */
record ElementOperation(Kind kind, BuiltInType type, @Nullable BuiltInOp op) {
  enum Kind {
    COMBINE,
    SCALE,
    DIVIDE,
    WIDEN,
    NARROW,
    COPY
  }

  static ElementOperation of(Kind kind, BuiltInType type) {
    return new ElementOperation(kind, type, null);
  }

  BuiltInOp operator() {
    return Objects.requireNonNull(op);
  }

  boolean readsB() {
    return kind == Kind.COMBINE;
  }

  int inBytes() {
    return kind == Kind.NARROW ? Float.BYTES : type.byteSize();
  }

  int outBytes() {
    return kind == Kind.WIDEN ? Float.BYTES : type.byteSize();
  }

  boolean isUnsigned() {
    return type == BuiltInType.UINT8 || type == BuiltInType.UINT32 || type == BuiltInType.UINT64;
  }
}
