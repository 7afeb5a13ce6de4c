package io.jccl.cuda.kernel;

import io.jccl.spi.BuiltInType;

/**
 * A source or the target of a reduction.
 *
 * @param address the device address of the first element, in device or pinned memory
 * @param halvings how often a narrow float is halved as it is loaded; it is then rounded again
 */
public record Operand(long address, Form form, int halvings) {
  /** How the elements are stored. For any type but a narrow float, the forms are all the same. */
  public enum Form {
    /** In the reduction's type. */
    PLAIN,
    /** In float32. */
    WIDE,
    /** In float32, but rounded through the reduction's type as they are loaded or stored. */
    ROUNDED
  }

  /** Returns an operand of the reduction's own type. */
  public static Operand plain(long address) {
    return new Operand(address, Form.PLAIN, 0);
  }

  /** Returns an operand of the type that the reduction accumulates in. */
  public static Operand wide(long address) {
    return new Operand(address, Form.WIDE, 0);
  }

  /** Returns a wide operand whose values are rounded through the reduction's type. */
  public static Operand rounded(long address) {
    return new Operand(address, Form.ROUNDED, 0);
  }

  /** Returns the same source, halved so many times. */
  public Operand halved(int times) {
    return new Operand(address, form, times);
  }

  int elementBytes(BuiltInType type) {
    return (form == Form.PLAIN ? type : type.accumulator()).byteSize();
  }

  Operand skip(BuiltInType type, long elements) {
    return new Operand(address + elements * elementBytes(type), form, halvings);
  }
}
