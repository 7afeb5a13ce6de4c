package io.jccl.cuda.interpreter;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import io.jccl.cuda.driver.PtxModule;
import io.jccl.cuda.driver.Stream;
import io.jccl.cuda.kernel.Finish;
import io.jccl.cuda.kernel.ReduceArguments;
import io.jccl.runtime.collective.plan.Precision;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;

/** The kernels of interpreter.cu, and their arguments as layout.cuh has them. For one thread. */
final class Interpreter {
  static final int CAPTURED = 2;
  static final int CHECKS_ABORT = 4;
  private static final int SMALL = 1;

  private static final int INLINE_RECORDS = 248;

  private static final int INPUT = 0;
  private static final int OUTPUT = 8;
  private static final int SCRATCH = 16;
  private static final int SCRATCH_BYTES = 24;
  private static final int STATE = 32;
  private static final int FIFOS = 40;
  private static final int STATUS = 48;
  private static final int LONG_TABLE = 56;
  private static final int CALL = 64;
  private static final int FINGERPRINT = 72;
  private static final int FINISH_OPERAND = 80;
  private static final int OPERATOR = 88;
  private static final int FLAGS = 92;
  private static final int RANKS = 96;
  private static final int ROUNDS = 100;
  private static final int RECORD_COUNT = 104;
  private static final int RECORDS = 112;

  private final Map<BuiltInType, PtxModule.Kernel> kernels = new EnumMap<>(BuiltInType.class);
  private final Arena arena = Arena.ofAuto();
  private final MemorySegment arguments =
      arena.allocate(RECORDS + INLINE_RECORDS * OperationTable.RECORD_BYTES, 16);
  private final MemorySegment parameters = arena.allocateFrom(JAVA_LONG, arguments.address());

  /**
   * What a launch needs to know of a call, but for its place among the others.
   *
   * @param longTable the table's address in pinned memory, or 0 if it {@link #fitsInline}
   */
  record Launch(
      OperationTable table,
      long longTable,
      Precision precision,
      long input,
      long output,
      int flags) {}

  Interpreter(PtxModule module, KernelMemory memory, long status, int ranks) {
    for (BuiltInType type : BuiltInType.values()) {
      kernels.put(type, module.kernel("interpret_" + type.name().toLowerCase(Locale.ROOT)));
    }
    arguments.set(JAVA_LONG, SCRATCH, memory.scratch());
    arguments.set(JAVA_LONG, SCRATCH_BYTES, memory.scratchBytes());
    arguments.set(JAVA_LONG, STATE, memory.state());
    arguments.set(JAVA_LONG, FIFOS, memory.fifos());
    arguments.set(JAVA_LONG, STATUS, status);
    arguments.set(JAVA_INT, RANKS, ranks);
  }

  static boolean fitsInline(OperationTable table) {
    return table.words().length / 2 <= INLINE_RECORDS;
  }

  /** Launches each kernel with nothing to do, since a first launch may wait for running kernels. */
  void warmUp(Stream stream) {
    kernels.values().forEach(kernel -> kernel.launch(stream, 1, kernel.maxThreads(), parameters));
    stream.synchronize();
  }

  void launch(Stream stream, Launch launch, long call, long fingerprint) {
    OperationTable table = launch.table;
    Precision precision = launch.precision;
    arguments.set(JAVA_LONG, INPUT, launch.input);
    arguments.set(JAVA_LONG, OUTPUT, launch.output);
    arguments.set(JAVA_LONG, LONG_TABLE, launch.longTable);
    arguments.set(JAVA_LONG, CALL, call);
    arguments.set(JAVA_LONG, FINGERPRINT, fingerprint);
    arguments.set(
        JAVA_LONG,
        FINISH_OPERAND,
        ReduceArguments.operandOf(Finish.of(precision), precision.narrow()));
    arguments.set(JAVA_INT, OPERATOR, ReduceArguments.numberOf(precision.op()));
    arguments.set(JAVA_INT, FLAGS, launch.flags | (table.chunking().isSmall() ? SMALL : 0));
    arguments.set(JAVA_INT, ROUNDS, table.rounds());
    arguments.set(JAVA_INT, RECORD_COUNT, table.words().length / 2);
    if (launch.longTable == 0) {
      MemorySegment.copy(table.words(), 0, arguments, JAVA_LONG, RECORDS, table.words().length);
    }
    PtxModule.Kernel kernel = requireNonNull(kernels.get(precision.narrow()));
    kernel.launch(stream, table.chunking().channels(), kernel.maxThreads(), parameters);
  }
}
