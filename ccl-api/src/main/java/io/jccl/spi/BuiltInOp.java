package io.jccl.spi;

import io.jccl.DataType;
import io.jccl.ReduceOp;

/** The constants of {@link ReduceOp}, in a form that can be switched on. */
public enum BuiltInOp implements ReduceOp {
  SUM,
  PROD,
  MIN,
  MAX,
  AVG,
  BITWISE_AND,
  BITWISE_OR,
  BITWISE_XOR;

  @Override
  public boolean supports(DataType type) {
    boolean isBitwise = this == BITWISE_AND || this == BITWISE_OR || this == BITWISE_XOR;
    if (type instanceof RecordType record) {
      return !record.numbers().isEmpty()
          && !(isBitwise && record.numbers().stream().anyMatch(BuiltInType::isFloatingPoint));
    }
    return !(isBitwise && type.isFloatingPoint());
  }
}
