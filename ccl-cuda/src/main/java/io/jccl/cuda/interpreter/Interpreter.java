package io.jccl.cuda.interpreter;

import static java.util.Objects.requireNonNull;

import io.jccl.Request;
import io.jccl.cuda.driver.PtxModule;
import io.jccl.cuda.driver.Stream;
import io.jccl.cuda.interpreter.KernelArguments.Turn;
import io.jccl.cuda.kernel.Finish;
import io.jccl.cuda.kernel.ReduceArguments;
import io.jccl.runtime.collective.plan.LruCache;
import io.jccl.runtime.collective.plan.Precision;
import io.jccl.runtime.transport.TrafficCounters;
import io.jccl.spi.BuiltInType;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The kernels of interpreter.cu, and their arguments as table.cuh has them. For one thread. */
final class Interpreter {
  private static final int INLINE_RECORDS = 251;
  private static final int RECORDS_OF_A_CALL = 3;
  private static final int WORDS_OF_A_RECORD = 2;

  private final Map<BuiltInType, PtxModule.Kernel> kernels = new EnumMap<>(BuiltInType.class);
  private final LruCache<List<OperationTable>, long[]> joined = new LruCache<>(64);
  private final KernelArguments arguments;
  private final KernelMemory memory;
  private final LongTables longTables;
  private final int mostChannels;

  /** One of the calls of a launch. */
  record Member(OperationTable table, Precision precision, long input, long output) {}

  Interpreter(
      PtxModule module,
      KernelArguments arguments,
      KernelMemory memory,
      LongTables longTables,
      int mostChannels) {
    for (BuiltInType type : BuiltInType.values()) {
      kernels.put(type, module.kernel("interpret_" + type.name().toLowerCase(Locale.ROOT)));
    }
    this.arguments = arguments;
    this.memory = memory;
    this.longTables = longTables;
    this.mostChannels = mostChannels;
  }

  void warmUp(Stream stream) {
    kernels.values().forEach(kernel -> KernelArguments.warmUp(kernel, stream));
  }

  /** Takes calls of one element type. */
  PreparedKernel prepare(List<Member> calls, boolean captured) {
    long[] words =
        calls.size() == 1
            ? calls.getFirst().table.words()
            : joined.get(calls.stream().map(Member::table).toList(), Interpreter::join);
    long longTable = 0;
    if (calls.size() * RECORDS_OF_A_CALL + words.length / WORDS_OF_A_RECORD > INLINE_RECORDS) {
      longTable = captured ? longTables.forGraph(words) : longTables.forEagerCall(words);
    }
    int channels = 0;
    for (Member call : calls) {
      channels = Math.min(mostChannels, channels + call.table.chunking().channels());
    }
    return new Launch(calls, words, longTable, channels);
  }

  private static long[] join(List<OperationTable> tables) {
    return tables.stream().flatMapToLong(table -> Arrays.stream(table.words())).toArray();
  }

  private final class Launch implements PreparedKernel {
    private final List<Member> calls;
    private final long[] words;
    private final long longTable;
    private final int channels;

    /** Takes the table's address in pinned memory, or 0 if it fits the arguments. */
    Launch(List<Member> calls, long[] words, long longTable, int channels) {
      this.calls = calls;
      this.words = words;
      this.longTable = longTable;
      this.channels = channels;
    }

    @Override
    public int channels() {
      return channels;
    }

    @Override
    public void launch(Stream stream, Turn turn) {
      arguments.begin(turn).add(memory.scratch()).add(memory.scratchBytes()).add(longTable);
      arguments.addInt(calls.size()).addInt(words.length / WORDS_OF_A_RECORD);
      int channel = 0;
      int record = 0;
      for (Member call : calls) {
        Chunking chunking = call.table.chunking();
        int end = record + call.table.words().length / WORDS_OF_A_RECORD;
        arguments
            .add(call.input)
            .add(call.output)
            .add(ReduceArguments.operandOf(Finish.of(call.precision), call.precision.narrow()))
            .addInt(ReduceArguments.numberOf(call.precision.op()))
            .addInt(chunking.isSmall() ? 1 : 0)
            .addInt(channel)
            .addInt(call.table.rounds())
            .addInt(record)
            .addInt(end);
        // Each starts where the last has ended, so that small calls run side by side.
        channel = (channel + chunking.channels()) % channels;
        record = end;
      }
      if (longTable == 0) {
        arguments.addAll(words);
      }
      PtxModule.Kernel kernel = kernels.get(calls.getFirst().precision.narrow());
      arguments.launch(requireNonNull(kernel), stream, channels);
    }

    @Override
    public void noteRequest(Request request) {
      if (longTable != 0) {
        longTables.usedBy(request);
      }
    }

    @Override
    public void addTo(TrafficCounters counters) {
      calls.forEach(call -> call.table.addTo(counters));
    }
  }
}
