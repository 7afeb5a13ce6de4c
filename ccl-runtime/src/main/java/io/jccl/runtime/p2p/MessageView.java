package io.jccl.runtime.p2p;

import io.jccl.Batch;
import io.jccl.Buffer;
import io.jccl.DeviceStream;
import io.jccl.MatchedMessage;
import io.jccl.Messages;
import io.jccl.Options;
import io.jccl.ReceiveRequest;
import io.jccl.Request;
import io.jccl.Status;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.control.Timeout;
import io.jccl.spi.HostBuffer;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The message calls of one view. It checks their arguments, and hands them to the engine. */
public record MessageView(
    P2pEngine p2p,
    PayloadFactory payloads,
    int size,
    Timeout timeout,
    @Nullable DeviceStream stream) {
  public void send(Buffer data, int destination, int tag, boolean synchronous) {
    if (stream != null && !synchronous) {
      var _ = batch().send(data, destination, tag).run();
      return;
    }
    HostBuffer memory = checkSend(data, destination, tag);
    if (synchronous
        || !isPlain(data, destination, tag)
        || !p2p.sendAtOnce(memory, destination, tag)) {
      p2p.perform(newSend(data, destination, tag, synchronous), timeout);
    }
  }

  public Status receive(Buffer into, int source, int tag) {
    if (stream != null) {
      return batch().receive(into, source, tag).run().getFirst();
    }
    HostBuffer memory = checkReceive(into, source, tag);
    Status status = isPlain(into, source, tag) ? p2p.receiveAtOnce(memory, source, tag) : null;
    if (status != null) {
      return status;
    }
    Receive receive = newReceive(into, source, tag);
    p2p.perform(receive, timeout);
    return receive.envelope;
  }

  public Request startSend(Buffer data, int destination, int tag, boolean synchronous) {
    requireUnconfined(checkSend(data, destination, tag));
    Send send = newSend(data, destination, tag, synchronous);
    p2p.start(List.of(send), false);
    return send;
  }

  public ReceiveRequest startReceive(Buffer into, int source, int tag) {
    requireUnconfined(checkReceive(into, source, tag));
    Receive receive = newReceive(into, source, tag);
    p2p.start(List.of(receive), false);
    return receive;
  }

  /** Does {@link Messages#sendReceive(Buffer, int, int, int)}. */
  public Status replace(Buffer data, int destination, int source, int tag) {
    HostBuffer memory = checkReceive(data, source, tag);
    payloads.requireNoCapture(stream);
    try (Arena arena = Arena.ofConfined();
        Buffer copy =
            data.isOnDevice()
                ? payloads.allocateOnDevice(data)
                : Buffer.of(arena.allocate(memory.segment().byteSize()), data.type())) {
      if (data.isOnDevice()) {
        payloads.streamOr(stream).copy(data, copy);
      } else {
        copy.segment().copyFrom(memory.segment());
      }
      Status status =
          batch().receive(data, source, tag).send(copy, destination, tag).run().getFirst();
      if (stream != null) {
        stream.synchronize();
      }
      return status;
    }
  }

  public Status probe(int source, int tag) {
    return look(source, tag, true, false).orElseThrow().envelope;
  }

  public Optional<Status> tryProbe(int source, int tag) {
    return look(source, tag, false, false).map(found -> found.envelope);
  }

  public MatchedMessage matchedProbe(int source, int tag) {
    return look(source, tag, true, true).orElseThrow();
  }

  public Optional<MatchedMessage> tryMatchedProbe(int source, int tag) {
    return look(source, tag, false, true).map(MatchedMessage.class::cast);
  }

  /** Sends one of the messages by which ranks make a group. No receive of the program's sees it. */
  public void sendForGroup(Buffer data, int destination) {
    p2p.perform(newSend(data, destination, Envelope.GROUP_TAG, false), timeout);
  }

  public Status receiveForGroup(Buffer into, int source) {
    Receive receive = newReceive(into, source, Envelope.GROUP_TAG);
    p2p.perform(receive, timeout);
    return receive.envelope;
  }

  /** Returns the message calls of a view with other options, or a stream. */
  public MessageView with(Options options, @Nullable DeviceStream other) {
    Timeout own =
        options
            .timeout()
            .map(given -> given.isZero() ? Timeout.NONE : Timeout.of(given))
            .orElse(timeout);
    return new MessageView(p2p, payloads, size, own, other);
  }

  public Batch batch() {
    return new MessageBatch(this);
  }

  /** Returns how its blocking calls become kernels, if they can. */
  Optional<StreamMessages> onStream() {
    DeviceStream on = stream;
    return on == null
        ? Optional.empty()
        : payloads.kernelsFor(on).map(kernels -> new StreamMessages(p2p, kernels, on, timeout));
  }

  HostBuffer checkSend(Buffer data, int destination, int tag) {
    checkAddress("send", destination, tag, 0);
    return payloads.check("send", data, false, stream);
  }

  HostBuffer checkReceive(Buffer into, int source, int tag) {
    checkAddress("receive", source, tag, -1);
    return payloads.check("receive", into, true, stream);
  }

  Send newSend(Buffer data, int destination, int tag, boolean synchronous) {
    return new Send(p2p, load(data, destination), destination, tag, synchronous, timeout);
  }

  Receive newReceive(Buffer into, int source, int tag) {
    return new Receive(p2p, load(into, source), source, tag, timeout);
  }

  static void requireUnconfined(HostBuffer buffer) {
    if (buffer.isConfined()) {
      throw new IllegalArgumentException(
          "The buffer is in a confined arena, but an asynchronous call may run on another thread.");
    }
  }

  /** With nobody, nothing moves, and so nothing has to wait for the stream. */
  private Payload load(Buffer buffer, int peer) {
    return peer == Messages.NOBODY
        ? new Payload.OnHost(Call.NOTHING)
        : payloads.load(buffer, stream);
  }

  private static boolean isPlain(Buffer buffer, int peer, int tag) {
    return peer >= 0
        && tag >= 0
        && buffer instanceof HostBuffer host
        && host.padded() == null
        && host.packing().isUniform();
  }

  private Optional<ProbedMessage> look(int source, int tag, boolean waits, boolean takes) {
    checkAddress("probe", source, tag, -1);
    p2p.requireOpen();
    if (source == Messages.NOBODY) {
      return Optional.of(new ProbedMessage(this, null));
    }
    var probe = new Probe(source, tag, takes);
    if (waits || p2p.test(probe)) {
      p2p.await(probe, timeout);
    }
    return Optional.ofNullable(probe.result(p2p)).map(arrival -> new ProbedMessage(this, arrival));
  }

  /** The wildcards are -1. */
  private void checkAddress(String call, int peer, int tag, int least) {
    if ((peer < least || peer >= size) && peer != Messages.NOBODY) {
      throw new IllegalArgumentException(
          "%s: there is no rank %s; ranks go from 0 to %s.".formatted(call, peer, size - 1));
    }
    if (tag < least) {
      throw new IllegalArgumentException(call + ": the tag is " + tag + ", but tags go from 0 up.");
    }
  }
}
