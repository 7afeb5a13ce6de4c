package io.jccl.runtime.p2p;

import io.jccl.Buffer;
import io.jccl.DeviceStream;
import io.jccl.runtime.device.Accelerator;
import io.jccl.spi.DeviceBuffer;
import io.jccl.spi.HostBuffer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Checks a caller's buffers, and makes {@link Payload} of them. Safe for many threads. */
public final class PayloadFactory {
  private final Supplier<Accelerator> gpu;
  private @Nullable DeviceStream copier;

  public PayloadFactory(Supplier<Accelerator> gpu) {
    this.gpu = gpu;
  }

  /**
   * Returns a buffer's memory, or its extent.
   *
   * @throws IllegalArgumentException if the call cannot use it
   */
  public HostBuffer check(
      String call, @Nullable Buffer buffer, boolean written, @Nullable DeviceStream stream) {
    if (buffer == null) {
      throw new IllegalArgumentException(call + ": the buffer is null.");
    }
    if (stream != null && gpu.get().isCapturing(stream)) {
      throw new IllegalArgumentException(
          call + ": the stream is being captured, and only collective calls can be.");
    }
    if (stream != null || !(buffer instanceof HostBuffer host)) {
      return DeviceBuffer.require(buffer, gpu.get().ordinal(), call + ": the buffer").extent();
    }
    if (!host.isAlive()) {
      throw new IllegalArgumentException(call + ": the buffer has been freed.");
    }
    if (written && host.isReadOnly()) {
      throw new IllegalArgumentException(call + ": the buffer is read-only.");
    }
    if (host.isConfined() && !host.segment().isAccessibleBy(Thread.currentThread())) {
      throw new IllegalArgumentException(call + ": the buffer is confined to another thread.");
    }
    return host;
  }

  /** Takes a buffer that has passed {@link #check}. */
  public Payload load(Buffer buffer, @Nullable DeviceStream stream) {
    return switch (buffer) {
      case HostBuffer host -> new Payload.OnHost(host);
      case DeviceBuffer device -> new Payload.OnDevice(device, copier(), streamOr(stream).record());
    };
  }

  Buffer allocateOnDevice(Buffer like) {
    return gpu.get().allocate(like.type(), like.count());
  }

  DeviceStream streamOr(@Nullable DeviceStream stream) {
    return stream == null ? gpu.get().wrapStream(0) : stream;
  }

  private synchronized DeviceStream copier() {
    if (copier == null) {
      copier = gpu.get().newStream();
    }
    return copier;
  }
}
