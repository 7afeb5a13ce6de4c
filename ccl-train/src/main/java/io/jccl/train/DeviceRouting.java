package io.jccl.train;

import static io.jccl.spi.CollectiveCheck.require;

import io.jccl.Buffer;
import io.jccl.DataType;
import io.jccl.spi.RoutingKernels;
import io.jccl.spi.RoutingKernels.Terms;
import io.jccl.spi.RoutingKernels.Tokens;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Routing} that stays on the GPU, from {@link Experts#newDeviceRouting}. Each {@link
 * Experts#route(Buffer, DeviceRouting)} fills it anew.
 *
 * {@snippet :
 * experts.route(chosen, routing);
 * routing.dispatch(width, tokens, rows);
 * launchLocalExperts(routing.firstRows(), routing.rowCounts(), rows);
 * routing.combine(width, rows, gateWeights, output);
 * }
 *
 * <p>Its calls are ordered on the experts' stream, return at once, and can be captured. They give
 * the rows and the bits that a {@code Routing}'s do, but a buffer of rows must hold {@link
 * #maxRows}. They fail as the calls of {@link io.jccl.Collectives#on} do: a bad argument is thrown
 * on its own rank, and anything else fails the communicator on all. For one thread at a time.
 */
public final class DeviceRouting implements TokenExchange, AutoCloseable {
  private final RowExchange exchange;
  private final Terms terms;
  private final RoutingKernels kernels;
  private @Nullable ExchangeChecks checks;
  private boolean closed;

  DeviceRouting(RowExchange exchange, Terms terms, RoutingKernels kernels) {
    this.exchange = exchange;
    this.terms = terms;
    this.kernels = kernels;
  }

  /** Returns the most tokens that a rank may have. */
  public int maxTokens() {
    return terms.maxTokens();
  }

  /** Returns the most rows that a rank may get, padding included. */
  public int maxRows() {
    return terms.maxRows();
  }

  /**
   * Returns an INT32 for each of this rank's {@link Experts#local} experts, its first row, and then
   * the number of all rows with their padding. Like the three below, it is always the same device
   * memory, which a route writes in the stream's order and the caller only reads.
   */
  public Buffer firstRows() {
    return open().firstRows();
  }

  /** Returns an INT32 for each of this rank's experts: its rows, without the padding. */
  public Buffer rowCounts() {
    return open().rowCounts();
  }

  /** Returns one INT32, as {@link Routing#dropped} would. */
  public Buffer dropped() {
    return open().dropped();
  }

  /** Returns an INT32 for each slot that this rank may have: 1 if it was dropped, else 0. */
  public Buffer isDropped() {
    return open().isDropped();
  }

  @Override
  public void dispatch(long width, Buffer tokens, Buffer rows) {
    check("dispatch", own -> own.dispatch(width, tokens, rows));
    kernels.dispatch(new Tokens(width, tokens, rows), null);
  }

  @Override
  public void dispatch(
      long width, Buffer tokens, Buffer rows, long sideWidth, Buffer side, Buffer sideRows) {
    check("dispatch", own -> own.dispatch(width, tokens, rows, sideWidth, side, sideRows));
    kernels.dispatch(new Tokens(width, tokens, rows), new Tokens(sideWidth, side, sideRows));
  }

  @Override
  public void combine(long width, Buffer rows, Buffer weights, Buffer output) {
    check("combine", own -> own.combine(width, rows, weights, output));
    kernels.combine(width, rows, weights, output);
  }

  @Override
  public void combineBackward(
      long width,
      Buffer rows,
      Buffer weights,
      Buffer outputGradient,
      Buffer rowGradients,
      Buffer weightGradients) {
    check(
        "combineBackward",
        own ->
            own.combineBackward(
                width, rows, weights, outputGradient, rowGradients, weightGradients));
    kernels.combineBackward(
        new Tokens(width, outputGradient, rowGradients), rows, weights, weightGradients);
  }

  @Override
  public void dispatchBackward(long width, Buffer rowGradients, Buffer tokenGradients) {
    check("dispatchBackward", own -> own.sum(width, rowGradients, tokenGradients));
    kernels.combine(width, rowGradients, null, tokenGradients);
  }

  /**
   * Frees its memory, once pending work is done. Graphs with its calls must not be launched again.
   */
  @Override
  public void close() {
    if (!closed) {
      closed = true;
      kernels.close();
    }
  }

  @SuppressWarnings("ReferenceEquality")
  void route(RowExchange asker, Buffer chosen) {
    long slots = chosen.count();
    int topK = terms.topK();
    refuseUnless(
        "route",
        () -> {
          require(asker == exchange, "the routing belongs to other experts.");
          require(chosen.type().equals(DataType.INT32), "the choices, %s, are not INT32.", chosen);
          exchange.requireUsable(chosen, false);
          require(slots % topK == 0, "%s slots do not make tokens of %s each.", slots, topK);
          require(
              slots / topK <= maxTokens(),
              "there are %s tokens, but the routing was made for at most %s.",
              slots / topK,
              maxTokens());
        });
    checks = new ExchangeChecks(exchange, (int) (slots / topK), topK, maxRows());
    kernels.route(chosen);
  }

  private void check(String call, Consumer<ExchangeChecks> test) {
    refuseUnless(
        call,
        () -> {
          if (checks == null) {
            throw new IllegalArgumentException("nothing has been routed yet.");
          }
          test.accept(checks);
        });
  }

  private void refuseUnless(String call, Runnable test) {
    RoutingKernels own = open();
    try {
      test.run();
    } catch (IllegalArgumentException e) {
      String reason = String.valueOf(e.getMessage()).replaceFirst("\\.$", "");
      throw own.refuse(call, new IllegalArgumentException(reason, e));
    }
  }

  private RoutingKernels open() {
    if (closed) {
      throw new IllegalStateException("The routing is closed.");
    }
    return kernels;
  }
}
