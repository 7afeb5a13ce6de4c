package io.jccl.runtime.p2p;

import io.jccl.Buffer;
import io.jccl.DeviceStream;
import io.jccl.runtime.device.Accelerator;
import io.jccl.runtime.device.MessageKernels;
import io.jccl.spi.DeviceBuffer;
import io.jccl.spi.HostBuffer;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Checks a caller's buffers, and makes {@link Payload} of them. Safe for many threads. */
public final class PayloadFactory {
  private final Supplier<Accelerator> gpu;
  private final Supplier<Optional<MessageKernels>> kernels;
  private @Nullable DeviceStream copier;

  public PayloadFactory(Supplier<Accelerator> gpu, Supplier<Optional<MessageKernels>> kernels) {
    this.gpu = gpu;
    this.kernels = kernels;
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
    requireNoCapture(stream);
    return switch (buffer) {
      case HostBuffer host -> new Payload.OnHost(host);
      case DeviceBuffer device -> new Payload.OnDevice(device, copier(), streamOr(stream).record());
    };
  }

  /** Returns the kernels that a stream's messages can go by. */
  Optional<MessageKernels> kernelsFor(DeviceStream stream) {
    return kernels.get().filter(found -> found.suits(stream));
  }

  void requireNoCapture(@Nullable DeviceStream stream) {
    if (stream != null && gpu.get().isCapturing(stream)) {
      throw new IllegalArgumentException(
          ("The stream is being captured, and this message cannot be. That takes the CUDA mode"
                  + " kernel, a collective device call made before, and a send, a receive or a"
                  + " batch of up to %s that is run.")
              .formatted(MessageKernels.MOST_MESSAGES));
    }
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
