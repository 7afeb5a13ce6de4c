package io.jccl.runtime.message;

import static java.util.Objects.requireNonNull;

import io.jccl.Batch;
import io.jccl.Buffer;
import io.jccl.DeviceStream;
import io.jccl.Messages;
import io.jccl.ReceiveRequest;
import io.jccl.Request;
import io.jccl.Status;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.control.Patience;
import io.jccl.spi.HostBuffer;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The message calls of one view. It checks their arguments, and hands them to the post. */
public record MessageView(
    Post post, Loader loader, int size, Patience patience, @Nullable DeviceStream stream) {
  public void send(Buffer data, int destination, int tag, boolean synchronous) {
    HostBuffer memory = checkSend(data, destination, tag);
    if (synchronous
        || !isPlain(data, destination, tag)
        || !post.sendAtOnce(memory, destination, tag)) {
      post.perform(newSend(data, destination, tag, synchronous), patience);
    }
  }

  public Status receive(Buffer into, int source, int tag) {
    HostBuffer memory = checkReceive(into, source, tag);
    Status status = isPlain(into, source, tag) ? post.receiveAtOnce(memory, source, tag) : null;
    if (status != null) {
      return status;
    }
    Receive receive = newReceive(into, source, tag);
    post.perform(receive, patience);
    return receive.envelope;
  }

  public Request startSend(Buffer data, int destination, int tag, boolean synchronous) {
    requireUnconfined(checkSend(data, destination, tag));
    Send send = newSend(data, destination, tag, synchronous);
    post.start(List.of(send), false);
    return send;
  }

  public ReceiveRequest startReceive(Buffer into, int source, int tag) {
    requireUnconfined(checkReceive(into, source, tag));
    Receive receive = newReceive(into, source, tag);
    post.start(List.of(receive), false);
    return receive;
  }

  /** Does {@link Messages#sendReceive(Buffer, int, int, int)}. */
  public Status replace(Buffer data, int destination, int source, int tag) {
    HostBuffer memory = checkReceive(data, source, tag);
    try (Arena arena = Arena.ofConfined();
        Buffer copy =
            data.isOnDevice()
                ? loader.allocateOnDevice(data)
                : Buffer.of(arena.allocate(memory.segment().byteSize()), data.type())) {
      if (data.isOnDevice()) {
        loader.streamOr(stream).copy(data, copy);
      } else {
        copy.segment().copyFrom(memory.segment());
      }
      return batch().receive(data, source, tag).send(copy, destination, tag).run().getFirst();
    }
  }

  public Status probe(int source, int tag) {
    return requireNonNull(look(source, tag, true));
  }

  public Optional<Status> tryProbe(int source, int tag) {
    return Optional.ofNullable(look(source, tag, false));
  }

  public Batch batch() {
    return new MessageBatch(this);
  }

  HostBuffer checkSend(Buffer data, int destination, int tag) {
    checkAddress("send", destination, tag, 0);
    return loader.check("send", data, false, stream);
  }

  HostBuffer checkReceive(Buffer into, int source, int tag) {
    checkAddress("receive", source, tag, -1);
    return loader.check("receive", into, true, stream);
  }

  Send newSend(Buffer data, int destination, int tag, boolean synchronous) {
    return new Send(post, load(data, destination), destination, tag, synchronous, patience);
  }

  Receive newReceive(Buffer into, int source, int tag) {
    return new Receive(post, load(into, source), source, tag, patience);
  }

  static void requireUnconfined(HostBuffer buffer) {
    if (buffer.isConfined()) {
      throw new IllegalArgumentException(
          "The buffer is in a confined arena, but an asynchronous call may run on another thread.");
    }
  }

  /** With nobody, nothing moves, and so nothing has to wait for the stream. */
  private Cargo load(Buffer buffer, int peer) {
    return peer == Messages.NOBODY ? new Cargo.OnHost(Call.NOTHING) : loader.load(buffer, stream);
  }

  private static boolean isPlain(Buffer buffer, int peer, int tag) {
    return peer >= 0
        && tag >= 0
        && buffer instanceof HostBuffer host
        && host.padded() == null
        && host.packing().isUniform();
  }

  private @Nullable Status look(int source, int tag, boolean waits) {
    checkAddress("probe", source, tag, -1);
    post.requireOpen();
    if (source == Messages.NOBODY) {
      return Envelope.OF_NOBODY;
    }
    var probe = new Probe(source, tag);
    if (waits || post.test(probe)) {
      post.await(probe, patience);
    }
    return probe.result(post);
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
