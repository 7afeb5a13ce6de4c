package io.jccl.runtime.kernel;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.constant.ConstantDescs;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import org.jspecify.annotations.Nullable;

/**
 * The copies of one loop, one for each mix of segment classes that it has met.
 *
 * <p>The JIT makes a loop fast only if it knows the operator and the class of each segment. Left to
 * itself it learns them from profiles that the whole JVM shares, so once a few kinds of segment
 * have been used anywhere, every access becomes a virtual call and vectors are boxed. We therefore
 * load the loop's class file again for each mix, as a hidden class whose static finals hold its
 * {@link Constants}. A cast to a constant class tells the JIT what a profile cannot.
 *
 * <p>Clones are called through method handles, which the JIT does not inline. A loop is slow to
 * compile, and would otherwise be compiled anew with each caller, each time that one is.
 */
final class KernelSpecializer {
  /** What one clone is specialised for. */
  record Constants(
      ElementOperation operation,
      Class<? extends MemorySegment> out,
      Class<? extends MemorySegment> a,
      Class<? extends MemorySegment> b) {
    /** Returns the constants of the clone that passes its own lookup. */
    static Constants of(MethodHandles.Lookup clone) {
      try {
        return MethodHandles.classData(clone, ConstantDescs.DEFAULT_NAME, Constants.class);
      } catch (IllegalAccessException e) {
        throw new IllegalArgumentException("A clone must pass its own lookup.", e);
      }
    }
  }

  /** How many mixes there are. */
  static final int MOST = 8 * 8 * 8;

  private static final MethodType RUN =
      MethodType.methodType(
          int.class,
          MemorySegment.class,
          long.class,
          MemorySegment.class,
          long.class,
          MemorySegment.class,
          long.class,
          int.class,
          long.class);

  private final Class<? extends Loop> template;
  private final ElementOperation operation;

  /** Read without a lock, which is safe because handles are immutable. */
  private final @Nullable MethodHandle[] loops = new MethodHandle[MOST];

  KernelSpecializer(Class<? extends Loop> template, ElementOperation operation) {
    this.template = template;
    this.operation = operation;
  }

  /** Returns the index of the clone for these segments: one octal digit for each. */
  static int index(MemorySegment out, MemorySegment a, MemorySegment b) {
    return (SegmentClasses.numberOf(out) << 6)
        | (SegmentClasses.numberOf(a) << 3)
        | SegmentClasses.numberOf(b);
  }

  /** Does {@link Loop#run} in the clone for these segments. */
  int run(
      MemorySegment out,
      long outOffset,
      MemorySegment a,
      long aOffset,
      MemorySegment b,
      long bOffset,
      int count,
      long operand) {
    int index = index(out, a, b);
    MethodHandle loop = loops[index];
    if (loop == null) {
      loop = define(index);
    }
    try {
      return (int) loop.invokeExact(out, outOffset, a, aOffset, b, bOffset, count, operand);
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable e) {
      throw new IllegalStateException("A loop declares no exception, but threw one.", e);
    }
  }

  private synchronized MethodHandle define(int index) {
    MethodHandle loop = loops[index];
    if (loop == null) {
      loop =
          instantiate(
              new Constants(
                  operation,
                  SegmentClasses.numbered(index >> 6),
                  SegmentClasses.numbered((index >> 3) & 7),
                  SegmentClasses.numbered(index & 7)));
      loops[index] = loop;
    }
    return loop;
  }

  private MethodHandle instantiate(Constants constants) {
    String file = template.getSimpleName() + ".class";
    try (InputStream code = template.getResourceAsStream(file)) {
      if (code == null) {
        throw new FileNotFoundException(file);
      }
      MethodHandles.Lookup clone =
          MethodHandles.lookup()
              .defineHiddenClassWithClassData(code.readAllBytes(), constants, true);
      return clone.bind(clone.lookupClass().getDeclaredConstructor().newInstance(), "run", RUN);
    } catch (IOException | ReflectiveOperationException e) {
      throw new IllegalStateException(
          "JCCL could not load %s again from %s. Its class loader must serve class files as resources."
              .formatted(file, template.getClassLoader()),
          e);
    }
  }
}
