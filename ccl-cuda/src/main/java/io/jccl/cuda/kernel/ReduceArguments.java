package io.jccl.cuda.kernel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.cuda.driver.PtxModule;
import io.jccl.cuda.driver.Stream;
import io.jccl.cuda.kernel.Operand.Form;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** One launch of a kernel of reduce.cu, which has these constants and this layout too. */
public final class ReduceArguments {
  static final int MAX_SOURCES = 16;

  private static final int THREADS = 256;
  private static final int ACCESS_BYTES = 16;
  private static final int CACHE_LINE_BYTES = 128;

  private static final int TARGET = 0;
  private static final int COUNT = 8;
  private static final int FINISH_OPERAND = 16;
  private static final int FINISHES = 24;
  private static final int OPERATOR = 28;
  private static final int SOURCE_COUNT = 32;
  private static final int SKEW = 36;
  private static final int WIDE = 40;
  private static final int ROUNDED = 44;
  private static final int SOURCES = 48;
  private static final int HALVINGS = SOURCES + MAX_SOURCES * Long.BYTES;

  private final Arena arena = Arena.ofAuto();
  private final MemorySegment pass = arena.allocate(HALVINGS + MAX_SOURCES, Long.BYTES);
  private final MemorySegment parameters = arena.allocateFrom(JAVA_LONG, pass.address());

  ReduceArguments() {}

  /** Enqueues a reduction that is not empty and has at most {@link #MAX_SOURCES}. */
  void launch(PtxModule.Kernel kernel, Stream stream, Reduction reduction) {
    BuiltInType type = reduction.type();
    Operand target = reduction.target();
    // Threads count from the cache line that the target starts in, so their stores are aligned.
    int skew = Math.floorMod(target.address(), CACHE_LINE_BYTES) / target.elementBytes(type);
    pass.set(JAVA_LONG, TARGET, target.address());
    pass.set(JAVA_LONG, COUNT, reduction.count());
    pass.set(JAVA_LONG, FINISH_OPERAND, operandOf(reduction.finish(), type));
    pass.set(JAVA_INT, FINISHES, reduction.finish() instanceof Finish.None ? 0 : 1);
    pass.set(JAVA_INT, OPERATOR, numberOf(reduction.op()));
    pass.set(JAVA_INT, SOURCE_COUNT, reduction.sources().size());
    pass.set(JAVA_INT, SKEW, skew);
    int rounded = flags(reduction, Form.ROUNDED);
    pass.set(JAVA_INT, WIDE, flags(reduction, Form.WIDE) | rounded);
    for (int i = 0; i < reduction.sources().size(); i++) {
      Operand source = reduction.sources().get(i);
      pass.set(JAVA_LONG, SOURCES + (long) i * Long.BYTES, source.address());
      pass.set(JAVA_BYTE, HALVINGS + (long) i, (byte) source.halvings());
      rounded |= source.halvings() > 0 ? 1 << i : 0;
    }
    pass.set(JAVA_INT, ROUNDED, rounded);
    long blocks = Math.ceilDiv(skew + reduction.count(), THREADS * ACCESS_BYTES / type.byteSize());
    kernel.launch(stream, Math.toIntExact(blocks), THREADS, parameters);
  }

  /** Returns a bit for each source of this form, and the one after them all for the target. */
  private static int flags(Reduction reduction, Form form) {
    int flags = reduction.target().form() == form ? 1 << MAX_SOURCES : 0;
    for (int i = 0; i < reduction.sources().size(); i++) {
      flags |= reduction.sources().get(i).form() == form ? 1 << i : 0;
    }
    return flags;
  }

  /** Returns a finish as arithmetic.cuh takes it. */
  public static long operandOf(Finish finish, BuiltInType type) {
    return switch (finish) {
      case Finish.None _ -> 0;
      case Finish.Divide(int divisor) -> divisor;
      case Finish.Scale(double factor) ->
          type == BuiltInType.FLOAT64
              ? Double.doubleToRawLongBits(factor)
              : Float.floatToRawIntBits((float) factor);
    };
  }

  /** Returns an operator's number in arithmetic.cuh. */
  public static int numberOf(BuiltInOp op) {
    return switch (op) {
      case SUM, AVG -> 0;
      case PROD -> 1;
      case MIN -> 2;
      case MAX -> 3;
      case BITWISE_AND -> 4;
      case BITWISE_OR -> 5;
      case BITWISE_XOR -> 6;
    };
  }
}
