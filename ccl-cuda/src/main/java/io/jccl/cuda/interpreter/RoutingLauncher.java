package io.jccl.cuda.interpreter;

import static io.jccl.cuda.interpreter.Chunking.ACCESS_BYTES;
import static io.jccl.cuda.kernel.FloatTypes.LANES;
import static io.jccl.spi.CollectiveCheck.require;

import io.jccl.Buffer;
import io.jccl.algorithms.schedule.Stage;
import io.jccl.cuda.driver.PtxModule;
import io.jccl.cuda.driver.Releases;
import io.jccl.cuda.driver.Resources;
import io.jccl.cuda.execute.CallerStream;
import io.jccl.cuda.interpreter.KernelArguments.Turn;
import io.jccl.cuda.interpreter.RoutingTables.Table;
import io.jccl.cuda.kernel.FloatTypes;
import io.jccl.cuda.kernel.Ptx;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.call.Signature;
import io.jccl.runtime.device.KernelPath;
import io.jccl.spi.DeviceBuffer;
import io.jccl.spi.RoutingKernels;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The kernels of experts.cu for one routing, and their arguments. For one thread at a time. */
final class RoutingLauncher implements RoutingKernels {
  private static final int MOST_COUNTING_BLOCKS = 128;

  private final KernelSite site;
  private final Terms terms;
  private final CallerStream caller;
  private final KernelPath.Calls calls;
  private final Resources resources;
  private final RoutingTables tables;
  private final PtxModule module;
  private final KernelArguments arguments;
  private long tokens;

  RoutingLauncher(KernelSite site, Terms terms, CallerStream caller, KernelPath.Calls calls) {
    this.site = site;
    this.terms = terms;
    this.caller = caller;
    this.calls = calls;
    require(
        mostPartWidth(terms.topK(), Float.BYTES) > 0,
        "JCCL_BUFFSIZE is too small for tokens of %s slots.",
        terms.topK());
    this.resources = site.resources().add(new Resources(), Resources::close);
    this.tables = resources.add(new RoutingTables(site, terms), RoutingTables::close);
    this.module = Ptx.load(site.context(), "experts.ptx", resources);
    this.arguments = new KernelArguments(site.addresses());
    for (String name : List.of("count_choices", "plan_rows", "dispatch", "combine", "weigh_rows")) {
      KernelArguments.warmUp(module.kernel(name), site.stream());
    }
    site.stream().synchronize();
    site.connectAll();
  }

  @Override
  public Buffer firstRows() {
    return tables.view(Table.FIRST_ROWS);
  }

  @Override
  public Buffer rowCounts() {
    return tables.view(Table.ROW_COUNTS);
  }

  @Override
  public Buffer dropped() {
    return tables.view(Table.DROPPED);
  }

  @Override
  public Buffer isDropped() {
    return tables.view(Table.IS_DROPPED);
  }

  @Override
  public void route(Buffer chosen) {
    int blocks = Math.min(terms.rankOfExpert().length + 1, MOST_COUNTING_BLOCKS);
    tokens = chosen.count() / terms.topK();
    begin(Turn.NONE)
        .add(addressOf(chosen))
        .launch(module.kernel("count_choices"), caller.stream(), blocks);
    calls.allGather(CallKind.ROUTE, tables.view(Table.OWN), tables.view(Table.GATHERED));
    issue(CallKind.ROUTE, "plan_rows", chosen, 0, 0, _ -> {});
  }

  @Override
  public void dispatch(Tokens main, @Nullable Tokens side) {
    dispatch(main, side, false);
  }

  @Override
  public void combine(long width, Buffer rows, @Nullable Buffer weights, Buffer output) {
    sum(width, rows, terms.topK(), weights, output);
  }

  @Override
  public void combineBackward(
      Tokens gradients, Buffer rows, Buffer weights, Buffer weightGradients) {
    Buffer perRow = tables.view(Table.PER_ROW);
    // The gradient crosses unweighted, once for all slots of a token, and so also meets the rows.
    dispatch(gradients, new Tokens(terms.topK(), weights, perRow), true);
    PtxModule.Kernel kernel = module.kernel("weigh_rows");
    int blocks = Math.max(1, Math.ceilDiv(terms.maxRows(), kernel.maxThreads()));
    begin(Turn.NONE)
        .add(addressOf(rows))
        .add(addressOf(gradients.rows()))
        .add(addressOf(perRow))
        .add(FloatTypes.numberOf(rows.type()))
        .add(FloatTypes.numberOf(gradients.rows().type()))
        .addInt((int) gradients.width())
        .launch(kernel, caller.stream(), blocks);
    sum(1, perRow, 1, null, weightGradients);
  }

  @Override
  public IllegalArgumentException refuse(String call, IllegalArgumentException reason) {
    return calls.refuse(call, reason);
  }

  @Override
  public void close() {
    Releases.defer(resources::close);
  }

  private void dispatch(Tokens main, @Nullable Tokens side, boolean sideIsPerSlot) {
    long packs = packsOf(main) + packsOf(side);
    int partPacks = (int) Math.min(packs, site.layout().slotBytes() / ACCESS_BYTES);
    int fitting = site.layout().slotBytes() / ACCESS_BYTES / partPacks;
    int tile = Math.min(RoutingTables.TILE_TOKENS, RoutingTables.TILE_SLOTS / terms.topK());
    issue(
        CallKind.DISPATCH,
        "dispatch",
        main.tokens(),
        main.width(),
        sideIsPerSlot ? -1 : bytesOf(side),
        own -> {
          add(own, main);
          add(own, side);
          own.addInt(sideIsPerSlot ? 1 : 0).addInt(Math.min(tile, fitting)).addInt(partPacks);
        });
  }

  private void sum(long width, Buffer rows, int slots, @Nullable Buffer weights, Buffer output) {
    int elementBytes = rows.type().byteSize();
    long parts = Math.ceilDiv(width, mostPartWidth(slots, elementBytes));
    int partWidth = (int) (Math.ceilDiv(width, parts * LANES) * LANES);
    long stride = Math.ceilDiv(Math.min(width, partWidth) * elementBytes, ACCESS_BYTES);
    issue(
        CallKind.COMBINE,
        "combine",
        rows,
        width,
        slots,
        own ->
            own.add(addressOf(rows))
                .add(addressOf(output))
                .add(weights == null ? 0 : addressOf(weights))
                .add(FloatTypes.numberOf(rows.type()))
                .add(FloatTypes.numberOf(output.type()))
                .addInt((int) width)
                .addInt(partWidth)
                .addInt(elementBytes)
                .addInt((int) (site.layout().slotBytes() / ACCESS_BYTES / stride))
                .addInt(slots));
  }

  /** A sum's rows may begin at the very end of a message, and must fit the slots with it. */
  private int mostPartWidth(int slots, int elementBytes) {
    int leastRows = Math.ceilDiv(slots, Stage.SLOTS - 1);
    return site.layout().slotBytes() / leastRows / elementBytes / LANES * LANES;
  }

  private void issue(
      CallKind kind,
      String kernel,
      Buffer typed,
      long width,
      long detail,
      Consumer<KernelArguments> fields) {
    PreparedKernel work =
        new PreparedKernel.Plain(
            tables.channels(),
            (stream, turn) -> {
              fields.accept(begin(turn));
              arguments.launch(module.kernel(kernel), stream, tables.channels());
            });
    calls.issue(
        kind,
        typed,
        width,
        Signature.mix(Signature.mix(0, terms.number()), detail),
        plan -> site.calls().prepare(_ -> work, plan, caller, true));
  }

  private KernelArguments begin(Turn turn) {
    tables.addTo(arguments.begin(turn));
    return arguments.add(tokens);
  }

  private static void add(KernelArguments arguments, @Nullable Tokens data) {
    arguments
        .add(data == null ? 0 : addressOf(data.tokens()))
        .add(data == null ? 0 : addressOf(data.rows()))
        .add(bytesOf(data));
  }

  private static long packsOf(@Nullable Tokens data) {
    return Math.ceilDiv(bytesOf(data), ACCESS_BYTES);
  }

  private static long bytesOf(@Nullable Tokens data) {
    return data == null ? 0 : data.width() * data.tokens().type().byteSize();
  }

  private static long addressOf(Buffer buffer) {
    return ((DeviceBuffer) buffer).extent().address();
  }
}
