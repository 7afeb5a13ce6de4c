package io.jccl.runtime.p2p;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.DataType;
import io.jccl.Messages;
import io.jccl.runtime.control.Journal;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.control.Timeout;
import io.jccl.runtime.observe.Timeline;
import io.jccl.runtime.rendezvous.Rendezvous;
import io.jccl.runtime.rma.Hosts;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.settings.Sources;
import io.jccl.runtime.setup.Setup;
import io.jccl.runtime.setup.Wiring;
import io.jccl.runtime.transport.IdleStrategy;
import io.jccl.runtime.transport.TrafficCounters;
import io.jccl.runtime.transport.shm.SharedBuffers;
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
  private static final P2pEngine.Parts PARTS = partsOfOneRank();
  private static final P2pEngine POST = new P2pEngine(PARTS);

  private FrameTarget() {}

  public static void feed(byte[] input) {
    var state = new P2pState(POST, PARTS, new TrafficCounters(1));
    state.targets().put(0, Hosts.of(DataType.INT32, 8));
    byte[] guarded = new byte[64];
    Payload into = payloadOf(MemorySegment.ofArray(guarded).asSlice(0, 32));
    state.issue(new Receive(POST, into, 0, Messages.ANY_TAG, Timeout.NONE));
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

  private static P2pEngine.Parts partsOfOneRank() {
    Settings settings =
        Settings.read(Sources.ofProcess(Map.of(Setting.RANK, "0", Setting.SIZE, "1")));
    Wiring wiring = Setup.run(settings, Rendezvous.meet(settings), () -> {});
    var timeline = new Timeline(Optional.empty(), "fuzz", 0);
    var supervisor = new Supervisor("fuzz", wiring.terms(), new Journal(), timeline);
    return new P2pEngine.Parts(
        settings,
        supervisor,
        wiring.directory(),
        new SharedBuffers(false),
        IdleStrategy.Pace.CROWDED);
  }
}
