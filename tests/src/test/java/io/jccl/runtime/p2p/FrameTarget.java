package io.jccl.runtime.p2p;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.DataType;
import io.jccl.Messages;
import io.jccl.runtime.context.Context;
import io.jccl.runtime.control.Journal;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.control.Timeout;
import io.jccl.runtime.observe.Timeline;
import io.jccl.runtime.rma.Hosts;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.settings.Sources;
import io.jccl.runtime.transport.IdleStrategy;
import io.jccl.runtime.transport.Links;
import io.jccl.spi.HostBuffer;
import io.jccl.spi.Setting;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.Optional;

/**
 * Fuzzes the frames of messages and windows, on a rank's link to itself. The input is a series of a
 * header, a byte for a length, and a payload.
 */
public final class FrameTarget {
  private static final int EAGER_LIMIT = 16 * 1024;
  private static final Context CONTEXT =
      Context.connect(
          Settings.read(
              Sources.ofProcess(Map.of(Setting.RANK, "0", Setting.SIZE, "1"), Optional.empty())),
          Context.Origin.CONNECT,
          context -> {
            context.retain();
            return context;
          });
  private static final Supervisor SUPERVISOR =
      new Supervisor(
          CONTEXT.control(),
          new Supervisor.Terms(0, "fuzz", CONTEXT.everyone(), true, Timeout.NONE),
          new Journal(),
          Timeline.OFF);
  private static final P2pEngine ENGINE =
      new P2pEngine(
          SUPERVISOR, links(), EAGER_LIMIT, IdleStrategy.Pace.CROWDED, CONTEXT.progressThread());

  private FrameTarget() {}

  public static void feed(byte[] input) {
    var state = new P2pState(ENGINE, SUPERVISOR, links(), EAGER_LIMIT);
    state.targets().put(0, Hosts.of(DataType.INT32, 8));
    byte[] guarded = new byte[64];
    Payload into = payloadOf(MemorySegment.ofArray(guarded).asSlice(0, 32));
    state.issue(new Receive(ENGINE, into, 0, Messages.ANY_TAG, Timeout.NONE));
    ByteBuffer frames = ByteBuffer.wrap(input).order(ByteOrder.LITTLE_ENDIAN);
    try {
      while (frames.remaining() > Long.BYTES) {
        long header = frames.getLong();
        byte[] payload = new byte[Math.min(Byte.toUnsignedInt(frames.get()), frames.remaining())];
        frames.get(payload);
        Payload data = payloadOf(MemorySegment.ofArray(payload));
        state.endpoint(0).tryFrame(new Frame(header, new long[0], data, 0, payload.length));
        state.poll();
      }
    } catch (BadFrameException _) {
      // That is the proper refusal.
    }
    assertThat(guarded).endsWith(new byte[32]);
  }

  private static Payload payloadOf(MemorySegment memory) {
    return new Payload.OnHost(HostBuffer.viewing(memory, DataType.INT8));
  }

  private static Links links() {
    return CONTEXT.links(SUPERVISOR, 0, P2pEngine.CHANNEL, false, 0);
  }
}
