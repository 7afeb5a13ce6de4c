package io.jccl.runtime.recovery;

import io.jccl.runtime.setup.Wiring;
import io.jccl.runtime.transport.socket.ControlConnection;
import io.jccl.runtime.transport.socket.Handshake;
import io.jccl.runtime.transport.socket.Sockets;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A call at another rank's {@link Doorway}. Nothing blocks. */
final class Visit implements AutoCloseable {
  private final Word opening;
  private final long livenessNanos;
  private @Nullable Handshake handshake;
  private @Nullable ControlConnection line;
  private @Nullable Decision proposal;
  private @Nullable Decision verdict;
  private boolean hasSpoken;
  private long lastHeard = System.nanoTime();

  Visit(Wiring wiring, int peer, Word opening) {
    this.opening = opening;
    this.livenessNanos = wiring.liveness().toNanos();
    try {
      this.handshake =
          Handshake.dial(wiring.doors().get(peer), wiring.doorSecret(), wiring.settings().rank());
    } catch (IOException _) {
      // It is gone.
    }
  }

  /** Listens, and returns whether the rank may still be there. */
  boolean advance() {
    try {
      if (handshake != null && line == null && handshake.advance()) {
        line = new ControlConnection(handshake.socket());
        line.send(opening.encode());
      }
      if (handshake != null && line != null) {
        listen(line);
      }
      if (System.nanoTime() - lastHeard > livenessNanos) {
        close();
      }
    } catch (IOException _) {
      close();
    }
    return handshake != null;
  }

  /** Returns whether the rank has said anything since this was last asked. */
  boolean takeSignOfLife() {
    boolean spoken = hasSpoken;
    hasSpoken = false;
    return spoken;
  }

  Optional<Decision> proposal() {
    return Optional.ofNullable(proposal);
  }

  Optional<Decision> verdict() {
    return Optional.ofNullable(verdict);
  }

  @Override
  public void close() {
    if (handshake != null) {
      Sockets.closeQuietly(handshake.socket());
      handshake = null;
    }
  }

  private void listen(ControlConnection from) throws IOException {
    from.flush();
    for (byte[] bytes = from.poll(); bytes != null; bytes = from.poll()) {
      lastHeard = System.nanoTime();
      hasSpoken = true;
      switch (Word.decode(bytes)) {
        case Word.Proposal(Decision decision) -> proposal = decision;
        case Word.Verdict(Decision decision) -> verdict = decision;
        default -> {}
      }
    }
  }
}
