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
 * Where one batch of tokens goes, from {@link Experts#route(int[])}. Immutable, and good for any
 * number of exchanges, forward and backward.
 *
 * <p>A buffer of rows holds at least {@link #rows}. The exchanges fail as {@link Experts} says.
 */
public final class Routing implements TokenExchange {
  private final long number;
  private final RowExchange exchange;
  private final LocalOperations local;
  private final ExchangeChecks checks;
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
    this.checks = new ExchangeChecks(exchange, slots.tokens(), slots.topK(), layout.rows());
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

  @Override
  public void dispatch(long width, Buffer tokens, Buffer rows) {
    agree("dispatch", () -> checks.dispatch(width, tokens, rows));
    send(width, tokens, rows);
  }

  @Override
  public void dispatch(
      long width, Buffer tokens, Buffer rows, long sideWidth, Buffer side, Buffer sideRows) {
    agree("dispatch", () -> checks.dispatch(width, tokens, rows, sideWidth, side, sideRows));
    send(width, tokens, rows);
    send(sideWidth, side, sideRows);
  }

  @Override
  public void combine(long width, Buffer rows, Buffer weights, Buffer output) {
    agree("combine", () -> checks.combine(width, rows, weights, output));
    sum(width, rows, weights, output);
  }

  @Override
  public void combineBackward(
      long width,
      Buffer rows,
      Buffer weights,
      Buffer outputGradient,
      Buffer rowGradients,
      Buffer weightGradients) {
    agree(
        "combineBackward",
        () ->
            checks.combineBackward(
                width, rows, weights, outputGradient, rowGradients, weightGradients));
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

  @Override
  public void dispatchBackward(long width, Buffer rowGradients, Buffer tokenGradients) {
    agree("dispatchBackward", () -> checks.sum(width, rowGradients, tokenGradients));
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

  private int indexOf(int expert) {
    int index = Arrays.binarySearch(layout.experts(), expert);
    require(index >= 0, "Expert %s is not on this rank.", expert);
    return index;
  }
}
