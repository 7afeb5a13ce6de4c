package io.jccl.cli.perf;

import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** The names of nccl-tests. Our own constants' names are read too, with or without underscores. */
public final class Names {
  private static final String ALL = "all";

  private Names() {}

  /** Reads the name of a collective. */
  public static MeasuredCollective operation(String name) {
    return find(name, "OP", MeasuredCollective.values(), MeasuredCollective::toString, "");
  }

  /** Reads the value of -d. */
  public static List<BuiltInType> types(String name) {
    return name.equals(ALL)
        ? List.of(BuiltInType.values())
        : List.of(find(name, "-d", BuiltInType.values(), Names::of, " or " + ALL));
  }

  /** Reads the value of -o. */
  public static List<BuiltInOp> operators(String name) {
    return name.equals(ALL)
        ? List.of(BuiltInOp.values())
        : List.of(find(name, "-o", BuiltInOp.values(), Names::of, " or " + ALL));
  }

  /** Reads the value of --buffers. */
  public static Place place(String name) {
    return find(name, "--buffers", Place.values(), Place::toString, "");
  }

  static String of(BuiltInType type) {
    return switch (type) {
      case FLOAT16 -> "half";
      case FLOAT32 -> "float";
      case FLOAT64 -> "double";
      case FLOAT8_E4M3 -> "f8e4m3";
      case FLOAT8_E5M2 -> "f8e5m2";
      default -> plain(type.name());
    };
  }

  static String of(BuiltInOp op) {
    return plain(op.name().replace("BITWISE_", ""));
  }

  private static <T extends Enum<T>> T find(
      String name, String option, T[] known, Function<T, String> naming, String besides) {
    for (T value : known) {
      if (plain(name).equals(naming.apply(value)) || plain(name).equals(plain(value.name()))) {
        return value;
      }
    }
    String names = String.join(", ", Arrays.stream(known).map(naming).toList());
    throw new IllegalArgumentException(
        "%s is one of %s%s; not '%s'.".formatted(option, names, besides, name));
  }

  private static String plain(String name) {
    return name.replaceAll("[-_]", "").toLowerCase(Locale.ROOT);
  }
}
