package io.jccl.runtime.engine;

import io.jccl.Buffer;
import io.jccl.ReduceOp;
import io.jccl.Request;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.Verb;
import io.jccl.runtime.route.Route;
import io.jccl.runtime.route.Routes;
import io.jccl.runtime.setup.Exchange;
import io.jccl.runtime.setup.Wiring;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The one way into the engine, for all verbs of one view. Arguments that a verb does not have are
 * null or 0. A V form with one buffer of blocks has its arrays in the first pair.
 */
public final class Issuer {
  private final Views.Key key;
  private final Engine engine;
  private final Routes routes;
  private final DeviceIssuer devices;
  private final @Nullable Precedent[] precedents = new Precedent[Verb.values().length];

  Issuer(Views.Key key, Engine engine, Routes routes, DeviceIssuer devices) {
    this.key = key;
    this.engine = engine;
    this.routes = routes;
    this.devices = devices;
  }

  /** Makes an allGather that the library needs for itself, under a verb that says what for. */
  public void allGather(Verb verb, Buffer in, Buffer out) {
    run(verb, in, out, null, 0, null, null, null, null);
  }

  /** Returns a way for the ranks to set something up together, through such calls. */
  public Exchange exchange(Verb verb, Wiring wiring) {
    int rank = wiring.settings().rank();
    int size = wiring.settings().size();
    return new Exchange(
        rank, wiring.meeting().star().names().get(rank), own -> allGather(verb, own, size));
  }

  /** Gives a call of the library's that has a bad argument its turn, and returns what to throw. */
  public IllegalArgumentException refuse(Verb verb, String reason) {
    Call call = precedent(verb).call();
    engine.beginBlocking();
    try {
      return engine.refuse(call, verb, new IllegalArgumentException(reason));
    } finally {
      engine.endBlocking();
    }
  }

  Views.Key key() {
    return key;
  }

  /** Returns the routes of device calls if the view has a stream, and else of host calls. */
  Routes routes() {
    return key.stream() == null ? routes : devices.routes();
  }

  /** Makes a blocking call. */
  void run(
      Verb verb,
      @Nullable Buffer in,
      @Nullable Buffer out,
      @Nullable ReduceOp op,
      int root,
      long @Nullable [] counts,
      long @Nullable [] offsets,
      long @Nullable [] receiveCounts,
      long @Nullable [] receiveOffsets) {
    if (devices.takes(in, out)) {
      var _ =
          onDevice(verb, in, out, op, root, counts, offsets, receiveCounts, receiveOffsets, true);
      return;
    }
    Precedent last = precedent(verb);
    Call call = last.call();
    engine.beginBlocking();
    try {
      Route route = last.follow(in, out, op, root);
      if (route == null) {
        route =
            accept(call, verb, in, out, op, root, counts, offsets, receiveCounts, receiveOffsets);
        last.set(route, in, out, op);
      }
      engine.run(call, route);
    } finally {
      call.end();
      engine.endBlocking();
    }
  }

  /** Starts an asynchronous call. */
  Request start(
      Verb verb,
      @Nullable Buffer in,
      @Nullable Buffer out,
      @Nullable ReduceOp op,
      int root,
      long @Nullable [] counts,
      long @Nullable [] offsets,
      long @Nullable [] receiveCounts,
      long @Nullable [] receiveOffsets) {
    if (devices.takes(in, out)) {
      return onDevice(
          verb, in, out, op, root, counts, offsets, receiveCounts, receiveOffsets, false);
    }
    Call call = engine.beginAsync();
    try {
      return engine.submit(
          call,
          accept(call, verb, in, out, op, root, counts, offsets, receiveCounts, receiveOffsets));
    } finally {
      engine.endAsync();
    }
  }

  /** Threads that race to make one do no harm, since only one of them gets its turn at a time. */
  private Precedent precedent(Verb verb) {
    Precedent known = precedents[verb.ordinal()];
    if (known == null) {
      known = new Precedent(engine.newBlockingCall());
      precedents[verb.ordinal()] = known;
    }
    return known;
  }

  private List<byte[]> allGather(Verb verb, byte[] own, int size) {
    int[] lengths = new int[size];
    allGather(verb, Buffer.of(new int[] {own.length}), Buffer.of(lengths));
    int width = Arrays.stream(lengths).max().orElseThrow();
    byte[] all = new byte[width * size];
    allGather(verb, Buffer.of(Arrays.copyOf(own, width)), Buffer.of(all));
    return IntStream.range(0, size)
        .mapToObj(rank -> Arrays.copyOfRange(all, rank * width, rank * width + lengths[rank]))
        .toList();
  }

  private Request onDevice(
      Verb verb,
      @Nullable Buffer in,
      @Nullable Buffer out,
      @Nullable ReduceOp op,
      int root,
      long @Nullable [] counts,
      long @Nullable [] offsets,
      long @Nullable [] receiveCounts,
      long @Nullable [] receiveOffsets,
      boolean blocking) {
    Buffer input = DeviceIssuer.extentOf(in);
    Buffer output = DeviceIssuer.extentOf(out);
    return devices.issue(
        verb,
        in,
        out,
        call ->
            fill(
                call,
                verb,
                input,
                output,
                op,
                root,
                counts,
                offsets,
                receiveCounts,
                receiveOffsets),
        blocking);
  }

  private Route accept(
      Call call,
      Verb verb,
      @Nullable Buffer in,
      @Nullable Buffer out,
      @Nullable ReduceOp op,
      int root,
      long @Nullable [] counts,
      long @Nullable [] offsets,
      long @Nullable [] receiveCounts,
      long @Nullable [] receiveOffsets) {
    try {
      fill(call, verb, in, out, op, root, counts, offsets, receiveCounts, receiveOffsets);
      return routes.find(call);
    } catch (IllegalArgumentException e) {
      throw engine.refuse(call, verb, e);
    }
  }

  private static void fill(
      Call call,
      Verb verb,
      @Nullable Buffer in,
      @Nullable Buffer out,
      @Nullable ReduceOp op,
      int root,
      long @Nullable [] counts,
      long @Nullable [] offsets,
      long @Nullable [] receiveCounts,
      long @Nullable [] receiveOffsets) {
    call.begin(verb, in, out, op, root);
    if (verb.counts() == Verb.Counts.EQUAL) {
      call.withEqualBlocks();
    } else if (verb == Verb.ALL_TO_ALL_V) {
      call.withBlocks(counts, offsets, receiveCounts, receiveOffsets);
    } else {
      call.withBlocks(counts, offsets);
    }
  }
}
