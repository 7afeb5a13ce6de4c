package io.jccl.runtime.kernel;

import java.lang.System.Logger.Level;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * The only way to the code that uses the incubating Vector API. That code is not loaded unless this
 * JVM can run it well.
 */
final class Vectors {
  private static final String MODULE = "jdk.incubator.vector";
  private static final @Nullable String OBSTACLE = findObstacle();

  static {
    if (OBSTACLE != null) {
      System.getLogger("io.jccl").log(Level.WARNING, "JCCL's reductions are " + describe() + ".");
    }
  }

  private Vectors() {}

  static boolean available() {
    return OBSTACLE == null;
  }

  static String describe() {
    return available()
        ? Species.bits() + "-bit vectors"
        : "scalar, and so slower, because " + OBSTACLE;
  }

  static Kernel fastestKernel(ElementOperation operation) {
    if (!available()) {
      return new Kernel(operation);
    }
    int lanes = Species.of(operation.type()).length();
    return switch (operation.kind()) {
      case COMBINE, SCALE -> new Kernel(operation, VectorCombineLoop.class, lanes);
      case WIDEN -> new Kernel(operation, VectorWidenLoop.class, lanes);
      case NARROW -> new Kernel(operation, VectorNarrowLoop.class, lanes);
      // Common processors cannot divide vectors of integers.
      case DIVIDE, COPY -> new Kernel(operation);
    };
  }

  private static @Nullable String findObstacle() {
    if (ModuleLayer.boot()
        .findModule(MODULE)
        .filter(Vectors.class.getModule()::canRead)
        .isEmpty()) {
      return "the Vector API is not loaded; start Java with --add-modules " + MODULE;
    }
    // Without the optimising compiler, vector code is far slower than scalar code.
    String mode = System.getProperty("java.vm.info", "");
    if (mode.contains("interpreted mode") || mode.contains("emulated-client")) {
      return "the optimising compiler is off; start Java without -Xint or -XX:TieredStopAtLevel";
    }
    if (!ByteOrder.nativeOrder().equals(ByteOrder.LITTLE_ENDIAN)) {
      return "the vector loops are written for little-endian processors";
    }
    if (Species.bits() < Species.LEAST_BITS) {
      return "this JVM's vectors have under " + Species.LEAST_BITS + " bits; see -XX:MaxVectorSize";
    }
    return null;
  }
}
