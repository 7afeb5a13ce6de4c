package io.jccl.tests.train;

import static io.jccl.DataType.BFLOAT16;
import static io.jccl.DataType.FLOAT32;
import static io.jccl.DataType.INT32;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.DataType;
import io.jccl.train.DeviceRouting;
import io.jccl.train.Experts;
import io.jccl.train.Routing;
import io.jccl.train.TokenExchange;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** A layer's exchanges on the GPU, beside the same on the host, which must give the same bits. */
final class DeviceLayer implements AutoCloseable {
  private static final int SIDE_WIDTH = 3;

  private final Site site;
  private final Site host;
  private final Layer shape;
  private final Experts experts;
  private final DeviceRouting routing;
  private final Buffer chosen;
  private final Buffers buffers;
  private final DataType type;

  private record Buffers(
      Buffer tokens,
      Buffer side,
      Buffer weights,
      Buffer outputGradient,
      Buffer rows,
      Buffer sideRows,
      Buffer output,
      Buffer rowGradients,
      Buffer weightGradients,
      Buffer tokenGradients) {
    List<Buffer> results() {
      return List.of(rows, sideRows, output, rowGradients, weightGradients, tokenGradients);
    }
  }

  /** Takes the settings and the numbers of tokens from a layer. */
  DeviceLayer(Site site, Layer shape, DataType type) {
    this.site = site;
    this.host = new Site(site.comm(), null);
    this.shape = shape;
    this.type = type;
    int[] slots = Arrays.stream(shape.chosen()).mapToInt(each -> each.length).toArray();
    this.experts = shape.build(site);
    this.routing =
        experts.newDeviceRouting(
            Arrays.stream(slots).max().orElseThrow() / shape.topK(),
            Arrays.stream(slots).sum() + shape.placement().length * shape.padTo());
    this.chosen = site.junk(INT32, slots[site.rank()]);
    this.buffers = buffersOn(site);
  }

  void choose(int[][] choices) {
    site.stream().copy(Buffer.of(choices[site.rank()]), chosen);
    for (Buffer result : buffers.results()) {
      site.stream().copy(host.junk(result.type(), result.count()), result);
    }
  }

  void routeAndDispatch() {
    experts.route(chosen, routing);
    dispatch(routing, buffers);
  }

  void forwardAndBackward() {
    routeAndDispatch();
    rest(routing, buffers);
  }

  void check(int[][] choices) {
    try (Experts onHost = shape.build(host)) {
      Routing plan = onHost.route(choices[site.rank()]);
      Buffers expected = buffersOn(host);
      dispatch(plan, expected);
      rest(plan, expected);

      int[] local = onHost.local();
      assertThat(ints(routing.firstRows()))
          .isEqualTo(
              IntStream.rangeClosed(0, local.length)
                  .map(i -> (int) (i < local.length ? plan.firstRowOf(local[i]) : plan.rows()))
                  .toArray());
      assertThat(ints(routing.rowCounts()))
          .isEqualTo(Arrays.stream(local).map(expert -> (int) plan.rowsOf(expert)).toArray());
      assertThat(ints(routing.dropped())).containsExactly((int) plan.dropped());
      assertThat(ints(routing.isDropped().slice(0, chosen.count())))
          .isEqualTo(
              IntStream.range(0, (int) chosen.count())
                  .map(slot -> plan.isDropped(slot / shape.topK(), slot % shape.topK()) ? 1 : 0)
                  .toArray());
      for (int i = 0; i < expected.results().size(); i++) {
        Buffer found = site.fetch(buffers.results().get(i));
        assertThat(found.segment().mismatch(expected.results().get(i).segment()))
            .as("the first wrong byte of result %s", i)
            .isEqualTo(-1);
      }
    }
  }

  @Override
  public void close() {
    experts.close();
  }

  private void dispatch(TokenExchange exchange, Buffers b) {
    exchange.dispatch(shape.width(), b.tokens, b.rows, SIDE_WIDTH, b.side, b.sideRows);
  }

  private void rest(TokenExchange exchange, Buffers b) {
    int width = shape.width();
    exchange.combine(width, b.rows, b.weights, b.output);
    exchange.combineBackward(
        width, b.rows, b.weights, b.outputGradient, b.rowGradients, b.weightGradients);
    exchange.dispatchBackward(width, b.rowGradients, b.tokenGradients);
  }

  private Buffers buffersOn(Site place) {
    var random = new Random(site.rank());
    long slots = chosen.count();
    long tokens = slots / shape.topK();
    long elements = tokens * shape.width();
    long rows = routing.maxRows();
    return new Buffers(
        place.of(type, Site.gaussians(random, elements)),
        place.of(Site.gaussians(random, tokens * SIDE_WIDTH)),
        place.of(Site.gaussians(random, slots)),
        place.of(BFLOAT16, Site.gaussians(random, elements)),
        place.junk(type, rows * shape.width()),
        place.junk(FLOAT32, rows * SIDE_WIDTH),
        place.junk(FLOAT32, elements),
        place.junk(BFLOAT16, rows * shape.width()),
        place.junk(FLOAT32, slots),
        place.junk(type, elements));
  }

  private int[] ints(Buffer buffer) {
    return site.fetch(buffer).segment().toArray(JAVA_INT_UNALIGNED);
  }
}
