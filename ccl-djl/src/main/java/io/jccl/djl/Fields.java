package io.jccl.djl;

import io.jccl.JcclException;
import java.lang.reflect.Field;
import java.util.Objects;

/** Reaches what DJL has no method for: a dataset's sampler, and an optimizer's state. */
final class Fields {
  private Fields() {}

  static Object get(Class<?> type, String name, Object owner) {
    try {
      return Objects.requireNonNull(open(type, name).get(owner), name);
    } catch (ReflectiveOperationException e) {
      throw unknown(type, name, e);
    }
  }

  static void set(Class<?> type, String name, Object owner, Object value) {
    try {
      open(type, name).set(owner, value);
    } catch (ReflectiveOperationException e) {
      throw unknown(type, name, e);
    }
  }

  private static Field open(Class<?> type, String name) throws NoSuchFieldException {
    Field field = type.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }

  private static JcclException unknown(Class<?> type, String name, Exception cause) {
    return new JcclException(
        "This version of DJL is not supported: %s has no %s.".formatted(type.getName(), name),
        cause);
  }
}
