package io.jccl.djl;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.training.optimizer.Optimizer;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * An optimizer's counts and tensors, which DJL neither saves nor shows. Its optimizers keep tensors
 * in the maps that {@code Optimizer.withDefaultState} takes.
 *
 * @param slots those maps, from a parameter's id, by the names of their fields
 */
record OptimizerState(
    Optimizer optimizer, SortedMap<String, Map<String, Map<Device, NDArray>>> slots) {
  private static final String SLOT =
      "java.util.Map<java.lang.String, java.util.Map<ai.djl.Device, ai.djl.ndarray.NDArray>>";

  @SuppressWarnings("unchecked")
  static OptimizerState of(Optimizer optimizer) {
    var slots = new TreeMap<String, Map<String, Map<Device, NDArray>>>();
    fieldsOf(optimizer)
        .filter(OptimizerState::isSlot)
        .forEach(
            field ->
                slots.put(
                    field.getName(),
                    (Map<String, Map<Device, NDArray>>)
                        Fields.get(field.getDeclaringClass(), field.getName(), optimizer)));
    return new OptimizerState(optimizer, slots);
  }

  /** Refuses an optimizer that seems to have other state, which a copy would lose. */
  void requireWhole() {
    for (Field field : fieldsOf(optimizer).filter(field -> !isSlot(field)).toList()) {
      Class<?> type = field.getType();
      if (type.isArray()
          || Stream.of(Map.class, Collection.class, NDArray.class)
              .anyMatch(each -> each.isAssignableFrom(type))) {
        throw new IllegalArgumentException(
            "The field %s of %s cannot be saved. Keep an optimizer's state in fields of the type Map<String, Map<Device, NDArray>>."
                .formatted(field.getName(), optimizer.getClass().getName()));
      }
    }
  }

  /** Returns each parameter's number of updates, by its id. */
  @SuppressWarnings("unchecked")
  Map<String, Integer> updateCounts() {
    return (Map<String, Integer>) Fields.get(Optimizer.class, "updateCounts", optimizer);
  }

  int updates() {
    return (Integer) Fields.get(Optimizer.class, "numUpdate", optimizer);
  }

  /** Frees its tensors, and leaves only the highest count. */
  void reset(int updates) {
    for (Map<String, Map<Device, NDArray>> slot : slots.values()) {
      slot.values().forEach(copies -> copies.values().forEach(NDArray::close));
      slot.clear();
    }
    updateCounts().clear();
    Fields.set(Optimizer.class, "numUpdate", optimizer, updates);
  }

  private static Stream<Field> fieldsOf(Optimizer optimizer) {
    return Stream.<Class<?>>iterate(
            optimizer.getClass(), type -> type != Optimizer.class, Class::getSuperclass)
        .flatMap(type -> Stream.of(type.getDeclaredFields()))
        .filter(field -> !Modifier.isStatic(field.getModifiers()) && !field.isSynthetic());
  }

  private static boolean isSlot(Field field) {
    return field.getGenericType().getTypeName().equals(SLOT);
  }
}
