package io.jccl.runtime.p2p;

import io.jccl.runtime.control.Timeout;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.OneSided;
import io.jccl.spi.Transfer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A part of a window that this rank cannot address. Puts and gets are the network's own where the
 * part has a key for that. All else goes in frames to its owner's engine.
 */
final class RemotePart implements WindowPart {
  private final P2pEngine p2p;
  private final Timeout timeout;
  private final int window;
  private final int peer;
  private final byte[] key;
  private final Writes inFrames = new Writes();
  private final Writes oneSided = new Writes();
  private OneSided.@Nullable Target target;

  /** How many writes have been made, and how many are known to have arrived. */
  private record Writes(AtomicLong made, AtomicLong arrived) {
    Writes() {
      this(new AtomicLong(), new AtomicLong());
    }

    void flushWith(Runnable roundTrip) {
      long goal = made.get();
      if (arrived.get() < goal) {
        roundTrip.run();
        arrived.accumulateAndGet(goal, Math::max);
      }
    }
  }

  /** A get into a slot. */
  private record Fetch(int slot, long at, int bytes, Transfer transfer) {}

  RemotePart(P2pEngine p2p, Timeout timeout, int window, int peer, byte[] key) {
    this.p2p = p2p;
    this.timeout = timeout;
    this.window = window;
    this.peer = peer;
    this.key = key;
  }

  @Override
  public void put(Payload data, long first) {
    if (key.length == 0) {
      write("put to", FrameKind.PUT.header(0, window), data, first);
      return;
    }
    long[] done = {0};
    await(
        "put to",
        state -> {
          while (done[0] < data.bytes() && isReachable(state)) {
            BounceBuffers bounce = state.bounceBuffers();
            int slot = bounce.take();
            if (slot == BounceBuffers.NONE) {
              return false;
            }
            int bytes = (int) Math.min(data.bytes() - done[0], bounce.slotBytes());
            data.read(done[0], bounce.memory(), slot, bytes);
            bounce.giveBack(slot, target(bounce).put(slot, first + done[0], bytes));
            state.traffic().addSent(peer, bytes);
            done[0] += bytes;
          }
          return done[0] == data.bytes();
        });
    oneSided.made.incrementAndGet();
  }

  @Override
  public void get(Payload into, long first) {
    if (into.bytes() == 0) {
      return; // Nothing would answer its request, which could then outlive the window.
    }
    if (key.length > 0) {
      fetch(into, first);
      return;
    }
    var receive = new Receive(p2p, into, peer, 0, timeout);
    receive.envelope = new Envelope(peer, 0, 0, into.bytes());
    Frame request = Frame.of(FrameKind.GET.header(0, window), first, into.bytes());
    send("get from", request, other -> other.expectData(receive));
    await("get from", _ -> receive.hasEnded());
    receive.conclude();
  }

  @Override
  public void accumulate(Payload data, BuiltInOp op, long first) {
    write("accumulate on", FrameKind.ACCUMULATE.header(op.ordinal(), window), data, first);
  }

  @Override
  public long atomic(Atomic kind, long index, long value, long expected) {
    return ask(
        "an atomic operation on",
        Frame.of(FrameKind.ATOMIC.header(kind.ordinal(), window), index, value, expected));
  }

  @Override
  public void flush() {
    oneSided.flushWith(
        () -> {
          var flush = new CompletableFuture<Transfer>();
          await(
              "flush to",
              state ->
                  isReachable(state)
                      && (flush.isDone() || flush.complete(target(state.bounceBuffers()).flush()))
                      && flush.join().isDone());
        });
    inFrames.flushWith(() -> ask("flush to", Frame.FLUSH));
  }

  /** Needs the engine's lock. */
  void close() {
    if (target != null) {
      target.close();
      target = null;
    }
  }

  private void fetch(Payload into, long first) {
    Deque<Fetch> fetches = new ArrayDeque<>();
    long[] asked = {0};
    await(
        "get from",
        state -> {
          BounceBuffers bounce = state.bounceBuffers();
          if (!isReachable(state)) {
            fetches.forEach(fetch -> bounce.giveBack(fetch.slot, fetch.transfer));
            fetches.clear();
            return false;
          }
          int slot = asked[0] < into.bytes() ? bounce.take() : BounceBuffers.NONE;
          if (slot != BounceBuffers.NONE) {
            int bytes = (int) Math.min(into.bytes() - asked[0], bounce.slotBytes());
            Transfer get = target(bounce).get(slot, first + asked[0], bytes);
            fetches.add(new Fetch(slot, asked[0], bytes, get));
            asked[0] += bytes;
          }
          while (!fetches.isEmpty() && fetches.getFirst().transfer.isDone()) {
            Fetch fetch = fetches.removeFirst();
            into.write(fetch.at, bounce.memory(), fetch.slot, fetch.bytes);
            bounce.giveBack(fetch.slot, null);
            state.traffic().addReceived(peer, fetch.bytes);
          }
          return asked[0] == into.bytes() && fetches.isEmpty();
        });
  }

  private void write(String doing, long header, Payload data, long first) {
    long[] done = {0};
    await(
        doing,
        state -> {
          Endpoint other = state.endpoint(peer);
          while (done[0] < data.bytes() && other.isConnected()) {
            int most = other.payloadFor(data.bytes()) - Long.BYTES;
            int bytes = (int) Math.min(data.bytes() - done[0], most);
            long[] offset = {first + done[0]};
            if (!other.tryFrame(new Frame(header, offset, data, done[0], bytes))) {
              return false;
            }
            done[0] += bytes;
          }
          return done[0] == data.bytes();
        });
    inFrames.made.incrementAndGet();
  }

  private long ask(String doing, Frame question) {
    var answer = new CompletableFuture<Long>();
    send(doing, question, other -> other.expectReply(answer::complete));
    await(doing, _ -> answer.isDone());
    return answer.join();
  }

  private void send(String doing, Frame frame, Consumer<Endpoint> then) {
    await(
        doing,
        state -> {
          boolean sent = state.endpoint(peer).tryFrame(frame);
          if (sent) {
            then.accept(state.endpoint(peer));
          }
          return sent;
        });
  }

  private void await(String doing, Predicate<P2pState> condition) {
    ConditionWait.await(p2p, timeout, doing, peer, condition);
  }

  private boolean isReachable(P2pState state) {
    return state.reachesOneSided(peer);
  }

  private OneSided.Target target(BounceBuffers bounce) {
    if (target == null) {
      target = bounce.network().attach(peer, key);
    }
    return target;
  }
}
