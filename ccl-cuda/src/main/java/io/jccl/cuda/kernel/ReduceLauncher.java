package io.jccl.cuda.kernel;

import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.DeviceMemory;
import io.jccl.cuda.driver.Event;
import io.jccl.cuda.driver.PtxModule;
import io.jccl.cuda.driver.Resources;
import io.jccl.cuda.driver.Stream;
import io.jccl.spi.BuiltInType;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Enqueues reductions on any streams of one GPU, for one thread at a time. Making and closing a
 * reducer may synchronise; in between, it allocates, frees and loads nothing on the device.
 */
public final class ReduceLauncher implements AutoCloseable {
  static final int WORKSPACE_BYTES = 4 << 20;

  private final Context context;
  private final ReduceArguments pass = new ReduceArguments();
  private final Map<BuiltInType, PtxModule.Kernel> kernels = new EnumMap<>(BuiltInType.class);
  private final Resources resources = new Resources();
  private final DeviceMemory workspace;
  private final Event workspaceFree;
  private final @Nullable BlasReductions blas;

  private ReduceLauncher(Context context, boolean triesCublas) {
    this.context = context;
    try {
      PtxModule module = Ptx.load(context, "reduce.ptx", resources);
      for (BuiltInType type : BuiltInType.values()) {
        kernels.put(type, module.kernel("reduce_" + type.name().toLowerCase(Locale.ROOT)));
      }
      workspace = resources.add(new DeviceMemory(context, WORKSPACE_BYTES), DeviceMemory::close);
      workspaceFree = resources.add(Event.create(context), Event::close);
      BlasReductions tried = triesCublas ? BlasReductions.tryOpen(context, workspace) : null;
      blas = tried == null ? null : resources.add(tried, BlasReductions::close);
    } catch (RuntimeException e) {
      try (resources) {
        throw e;
      }
    }
  }

  /** Returns a reducer that leaves to cuBLAS what that does in one pass, if it can be used. */
  public static ReduceLauncher open(Context context) {
    return new ReduceLauncher(context, true);
  }

  /** Returns a reducer that uses only JCCL's kernels. The results are the same. */
  public static ReduceLauncher withoutCublas(Context context) {
    return new ReduceLauncher(context, false);
  }

  /** Returns whether cuBLAS takes a share of the work. */
  public boolean usesCublas() {
    return blas != null;
  }

  /**
   * Enqueues the reduction. Nothing checks that its operands lie in memory that the GPU can reach.
   */
  public void enqueue(Stream stream, Reduction reduction) {
    if (stream.context().handle() != context.handle()) {
      throw new IllegalArgumentException(
          "The stream is on %s, but the kernels are on %s."
              .formatted(stream.context().gpu(), context.gpu()));
    }
    if (reduction.count() == 0 || (blas != null && blas.tryEnqueue(stream, reduction))) {
      return;
    }
    if (reduction.sources().size() <= ReduceArguments.MAX_SOURCES) {
      launch(stream, reduction);
      return;
    }
    // Another stream may still be using the workspace.
    stream.waitFor(workspaceFree);
    long step = WORKSPACE_BYTES / reduction.type().accumulator().byteSize();
    for (long first = 0; first < reduction.count(); first += step) {
      chain(stream, reduction.slice(first, Math.min(step, reduction.count() - first)));
    }
    stream.record(workspaceFree);
  }

  /** Frees everything. No reduction may be pending. */
  @Override
  public void close() {
    resources.close();
  }

  /**
   * The partial result is not in the target, which may be narrow or be one of the later sources.
   */
  private void chain(Stream stream, Reduction reduction) {
    Operand partial = Operand.wide(workspace.address());
    List<Operand> batch = new ArrayList<>();
    for (Operand source : reduction.sources()) {
      if (batch.size() == ReduceArguments.MAX_SOURCES) {
        launch(
            stream,
            new Reduction(
                reduction.type(), reduction.op(), partial, batch, reduction.count(), Finish.NONE));
        batch.clear();
        batch.add(partial);
      }
      batch.add(source);
    }
    launch(
        stream,
        new Reduction(
            reduction.type(),
            reduction.op(),
            reduction.target(),
            batch,
            reduction.count(),
            reduction.finish()));
  }

  private void launch(Stream stream, Reduction reduction) {
    pass.launch(Objects.requireNonNull(kernels.get(reduction.type())), stream, reduction);
  }
}
