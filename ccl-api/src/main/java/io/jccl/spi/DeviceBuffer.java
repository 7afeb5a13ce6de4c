package io.jccl.spi;

import io.jccl.Buffer;
import java.lang.foreign.MemorySegment;

/**
 * A buffer on a GPU.
 *
 * @param extent has its addresses, type and lifetime, so that the same checks serve both kinds of
 *     buffer. Touching its memory would crash the process.
 * @param gpu the ordinal of its GPU
 */
public record DeviceBuffer(HostBuffer extent, int gpu) implements Buffer {
  /**
   * Returns a buffer that is live and on the given GPU.
   *
   * @param name how the caller knows it
   * @throws IllegalArgumentException if it is not
   */
  public static DeviceBuffer require(Buffer buffer, int gpu, String name) {
    if (!(buffer instanceof DeviceBuffer device)) {
      throw new IllegalArgumentException(name + " is in host memory, and must be on GPU " + gpu);
    }
    if (device.gpu != gpu) {
      throw new IllegalArgumentException(
          "%s is on GPU %s, and must be on GPU %s".formatted(name, device.gpu, gpu));
    }
    if (!device.extent.isAlive()) {
      throw new IllegalArgumentException(name + " has been freed");
    }
    return device;
  }

  @Override
  public BuiltInType type() {
    return extent.lane();
  }

  @Override
  public long count() {
    return extent.count();
  }

  @Override
  public boolean isOnDevice() {
    return true;
  }

  @Override
  public MemorySegment segment() {
    throw new UnsupportedOperationException(
        "The host cannot touch %s. Use DeviceStream.copy, or Device.addressOf.".formatted(this));
  }

  @Override
  public DeviceBuffer slice(long offset, long count) {
    return new DeviceBuffer(extent.slice(offset, count), gpu);
  }

  @Override
  public void close() {
    extent.close();
  }

  @Override
  public String toString() {
    return extent + " on GPU " + gpu;
  }
}
