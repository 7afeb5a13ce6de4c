package io.jccl.runtime.control;

import io.jccl.runtime.transport.socket.Message;
import java.util.List;
import java.util.Optional;

/**
 * What a GPU has run, which the {@link Journal} cannot know once graphs replay calls. The
 * supervisor reads it at any time, so no method waits or calls the driver.
 */
public interface LaunchLog {
  /** That of a communicator whose calls all come from the host. */
  LaunchLog EMPTY =
      new LaunchLog() {
        @Override
        public long endedBlocks() {
          return 0;
        }

        @Override
        public List<Launch> recent() {
          return List.of();
        }

        @Override
        public Optional<Replay> slowReplay() {
          return Optional.empty();
        }
      };

  /**
   * One run of a call, eager or replayed.
   *
   * @param history a hash of all launches up to this one
   */
  record Launch(long number, long call, long history) {
    static final Launch NONE = new Launch(0, 0, 0);

    static Launch read(Message.Reader in) {
      return new Launch(in.number(), in.number(), in.number());
    }

    void writeTo(Message out) {
      out.number(number).number(call).number(history);
    }
  }

  /** A captured call that is running. */
  record Replay(long call, long timeoutNanos) {}

  /** Returns how many thread blocks have ended, which is equal on ranks that have run the same. */
  long endedBlocks();

  List<Launch> recent();

  /** Returns the replay that is running, if it has had to wait. */
  Optional<Replay> slowReplay();
}
