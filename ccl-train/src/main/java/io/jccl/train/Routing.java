package io.jccl.train;

import static io.jccl.spi.CollectiveCheck.require;

import io.jccl.Buffer;
import io.jccl.DataType;
import io.jccl.LocalOperations;
import io.jccl.spi.CollectiveCheck;
import io.jccl.spi.RowSums;
import io.jccl.train.RowExchange.Use;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Where one batch of tokens goes, from {@link Experts#route}. Immutable, and good for any number of
 * exchanges, forward and backward.
 *
 * <p>A token, and a <i>row</i> of an expert, is {@code width} consecutive elements. A rank's rows
 * lie in the order of expert, source rank, token and slot. A buffer of tokens or of slots has
 * exactly this rank's; one of rows may be longer than {@link #rows}, and the rest is left alone. A
 * call's buffers do not overlap, and are all on the host or all on the device. The exchanges are
 * collective, and fail as {@link Experts} says.
 */
public final class Routing {
  private final long number;
  private final RowExchange exchange;
  private final LocalOperations local;
  private final RowCounts.Layout layout;
  private final Slots slots;
  private final DispatchPlanner.Plan outbound;
  private final CombinePlan combinePlan;

  Routing(
      long number,
      RowExchange exchange,
      RowCounts.Layout layout,
      Slots slots,
      DispatchPlanner.Plan outbound,
      CombinePlan combinePlan) {
    this.number = number;
    this.exchange = exchange;
    this.local = exchange.local();
    this.layout = layout;
    this.slots = slots;
    this.outbound = outbound;
    this.combinePlan = combinePlan;
  }

  /** Returns the number of this rank's tokens. */
  public int tokens() {
    return slots.tokens();
  }

  /** Returns the number of rows on this rank, padding included. */
  public long rows() {
    return layout.rows();
  }

  /** Returns the first row of one of this rank's {@link Experts#local} experts. */
  public long firstRowOf(int expert) {
    return layout.firstRows()[indexOf(expert)];
  }

  /** Returns the number of rows of one of this rank's experts, without the padding. */
  public long rowsOf(int expert) {
    return layout.counts()[indexOf(expert)];
  }

  /** Returns how many slots of all ranks were dropped, as their experts were at their capacity. */
  public long dropped() {
    return layout.dropped();
  }

  /** Returns whether a slot of this rank was dropped, and so counts as having no expert. */
  public boolean isDropped(int token, int slot) {
    return slots.isDropped(
        Objects.checkIndex(token, tokens()) * slots.topK()
            + Objects.checkIndex(slot, slots.topK()));
  }

  /** Copies each token, of any type, to the row of each of its slots, and zeroes the padding. */
  public void dispatch(long width, Buffer tokens, Buffer rows) {
    agree("dispatch", () -> describeDispatch(width, tokens, rows));
    send(width, tokens, rows);
  }

  /** Dispatches tokens with side data of another width and type, such as their fp8 scales. */
  public void dispatch(
      long width, Buffer tokens, Buffer rows, long sideWidth, Buffer side, Buffer sideRows) {
    agree(
        "dispatch",
        () -> {
          exchange.requireApart(rows, side, sideRows);
          exchange.requireApart(sideRows, tokens);
          return describeDispatch(width, tokens, rows)
              + "\nside "
              + describeDispatch(sideWidth, side, sideRows);
        });
    send(width, tokens, rows);
    send(sideWidth, side, sideRows);
  }

  /**
   * Sets each token of the output to the weighted sum of its slots' rows. Each row comes back as it
   * is; the sum is formed in float32, in slot order, and rounded once. A token with no row is zero.
   *
   * @param rows float32 or a narrower float, as is the output, which may have another type
   * @param weights a float32 for each slot
   */
  public void combine(long width, Buffer rows, Buffer weights, Buffer output) {
    agree(
        "combine",
        () -> {
          requireSlots(weights, output, false, "the weights");
          exchange.requireApart(output, weights);
          return describeSum(width, rows, output);
        });
    sum(width, rows, weights, output);
  }

  /**
   * Takes the gradient of {@link #combine}'s output back to its two inputs.
   *
   * @param rows what was combined
   * @param rowGradients of the output gradient's type; the padding becomes zero
   * @param weightGradients a float32 for each slot; zero where it has no row
   */
  public void combineBackward(
      long width,
      Buffer rows,
      Buffer weights,
      Buffer outputGradient,
      Buffer rowGradients,
      Buffer weightGradients) {
    agree(
        "combineBackward",
        () -> {
          requireRows(width, requireFloats(rows), outputGradient, false, "the rows");
          requireSlots(weights, outputGradient, false, "the weights");
          requireSlots(weightGradients, outputGradient, true, "the weights' gradients");
          exchange.requireApart(rowGradients, rows, weights, weightGradients);
          exchange.requireApart(weightGradients, rows, weights, outputGradient);
          return describeDispatch(width, requireFloats(outputGradient), rowGradients);
        });
    // The gradient crosses unweighted, once for all slots of a token, and so also meets the rows.
    send(width, outputGradient, rowGradients);
    Buffer perRow = exchange.scratch(Use.PER_ROW, rows, DataType.FLOAT32, rows());
    local.dotRows(width, rowGradients, rows, perRow);
    combinePlan.hopToSlots.apply(local, 1, fetch(1, perRow), weightGradients);

    Buffer arrived =
        exchange.send(
            combinePlan.hop.reversed(),
            1,
            weights,
            out -> combinePlan.slotsToHop.apply(local, 1, weights, out),
            Use.INBOX);
    combinePlan.hopToRows.apply(local, 1, arrived, perRow);
    local.sumRows(
        width, rowGradients, IntStream.range(0, layout.rows()).toArray(), 1, perRow, rowGradients);
  }

  /**
   * Takes the gradient of {@link #dispatch}'s rows back to the tokens: a combine with weights 1.
   */
  public void dispatchBackward(long width, Buffer rowGradients, Buffer tokenGradients) {
    agree("dispatchBackward", () -> describeSum(width, rowGradients, tokenGradients));
    sum(width, rowGradients, null, tokenGradients);
  }

  private void send(long width, Buffer tokens, Buffer rows) {
    Hop far = outbound.far();
    Buffer relayed =
        far == null
            ? tokens.slice(0, 0)
            : exchange.send(
                far,
                width,
                tokens,
                out -> outbound.tokensToFar().apply(local, width, tokens, out),
                Use.RELAYED);
    Hop near = outbound.near();
    if (near != null) {
      exchange.deliver(
          near,
          outbound.deliveries(),
          width,
          rows,
          out -> {
            outbound.tokensToNear().apply(local, width, tokens, out);
            outbound.relayedToNear().apply(local, width, relayed, out);
          });
    }
    outbound.relayedToRows().apply(local, width, relayed, rows);
    outbound.tokensToRows().apply(local, width, tokens, rows);
  }

  private void sum(long width, Buffer rows, @Nullable Buffer weights, Buffer output) {
    NodeCombinePlan plan = combinePlan.onHost;
    if (local instanceof RowSums sums && exchange.canStage(plan, width, rows)) {
      List<Buffer> sources = exchange.stage(plan, width, rows);
      sums.sumRows(width, sources, plan.sources, plan.rows, slots.topK(), weights, output);
    } else {
      local.sumRows(width, fetch(width, rows), slots.places(), slots.topK(), weights, output);
    }
  }

  /** Returns the rows of this rank's slots, in the order of their line-up. */
  private Buffer fetch(long width, Buffer rows) {
    return exchange.send(
        combinePlan.hop,
        width,
        rows,
        out -> combinePlan.rowsToHop.apply(local, width, rows, out),
        Use.INBOX);
  }

  private void agree(String call, Supplier<String> check) {
    CollectiveCheck.requireSame(
        exchange.comm(), call, () -> "routing number " + number + "\n" + check.get());
  }

  private String describeDispatch(long width, Buffer tokens, Buffer rows) {
    requireTokens(width, tokens, false);
    requireRows(width, rows, tokens, true, "the output");
    require(
        rows.type().equals(tokens.type()),
        "tokens of %s cannot become rows of %s.",
        tokens.type(),
        rows.type());
    exchange.requireApart(rows, tokens);
    return describe(width, tokens);
  }

  private String describeSum(long width, Buffer rows, Buffer output) {
    requireTokens(width, requireFloats(output), true);
    requireRows(width, requireFloats(rows), output, false, "the rows");
    exchange.requireApart(output, rows);
    return describe(width, rows);
  }

  private static String describe(long width, Buffer travelling) {
    return "rows of %s x %s%s"
        .formatted(width, travelling.type(), travelling.isOnDevice() ? " on the GPU" : "");
  }

  private void requireTokens(long width, Buffer buffer, boolean written) {
    require(width > 0 && width <= Integer.MAX_VALUE, "a row cannot have %s elements.", width);
    require(
        buffer.count() == tokens() * width,
        "%s tokens of width %s need exactly %s elements, not %s.",
        tokens(),
        width,
        tokens() * width,
        buffer);
    exchange.requireUsable(buffer, written);
  }

  private void requireRows(long width, Buffer buffer, Buffer beside, boolean written, String name) {
    require(
        buffer.count() >= rows() * width,
        "%s must hold %s rows of width %s, which is %s elements, not %s.",
        name,
        rows(),
        width,
        rows() * width,
        buffer);
    requireBeside(buffer, beside, written, name);
  }

  private void requireSlots(Buffer buffer, Buffer beside, boolean written, String name) {
    int count = slots.places().length;
    require(
        buffer.type().equals(DataType.FLOAT32) && buffer.count() == count,
        "%s must be %s x FLOAT32, not %s.",
        name,
        count,
        buffer);
    requireBeside(buffer, beside, written, name);
  }

  private void requireBeside(Buffer buffer, Buffer other, boolean written, String name) {
    require(
        buffer.isOnDevice() == other.isOnDevice(),
        "%s, %s, must be in the same place as %s.",
        name,
        buffer,
        other);
    exchange.requireUsable(buffer, written);
  }

  private static Buffer requireFloats(Buffer buffer) {
    require(
        buffer.type().isFloatingPoint() && buffer.type().byteSize() <= Float.BYTES,
        "sums are for FLOAT32 and narrower floats, not for %s.",
        buffer);
    return buffer;
  }

  private int indexOf(int expert) {
    int index = Arrays.binarySearch(layout.experts(), expert);
    require(index >= 0, "Expert %s is not on this rank.", expert);
    return index;
  }
}
