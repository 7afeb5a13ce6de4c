package io.jccl.cuda.execute;

import io.jccl.DeviceStream;
import io.jccl.Request;
import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.Stream;

/** A {@link DeviceStream}, as an executor sees it. */
public interface CallerStream extends DeviceStream {
  /**
   * Returns a stream that is open, and in the given context.
   *
   * @throws IllegalArgumentException if it is not
   */
  static CallerStream require(DeviceStream given, Context context) {
    if (!(given instanceof CallerStream caller)) {
      throw new IllegalArgumentException("the stream does not come from a Device");
    }
    if (!caller.stream().isOpen()) {
      throw new IllegalArgumentException("the stream is closed");
    }
    Context other = caller.stream().context();
    if (other.handle() != context.handle()) {
      throw new IllegalArgumentException(
          "the stream is on %s, and must be on %s".formatted(other.gpu(), context.gpu()));
    }
    return caller;
  }

  Stream stream();

  /** Notes an issuer's latest call on it, whose failure {@link #synchronize} must report. */
  void follow(Object issuer, Request call);

  void stopFollowing(Object issuer);

  /** Notes what throws if a replay has failed, which {@link #synchronize} must report too. */
  void followReplays(Runnable check);
}
