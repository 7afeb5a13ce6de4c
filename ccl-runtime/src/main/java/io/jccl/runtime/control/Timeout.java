package io.jccl.runtime.control;

import io.jccl.runtime.settings.Settings;
import java.time.Duration;

/**
 * How long a wait for a message may take.
 *
 * @param warns whether a long wait draws a warning
 */
public record Timeout(long nanos, boolean warns) {
  /** That of a server, for which waiting is normal. */
  public static final Timeout NONE = new Timeout(Long.MAX_VALUE, false);

  public static Timeout of(Duration timeout) {
    return new Timeout(Settings.limit(timeout).toNanos(), true);
  }
}
