package io.jccl.runtime.bootstrap;

import io.jccl.JcclException;
import io.jccl.JcclTimeoutException;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.transport.socket.ControlConnection;
import io.jccl.runtime.transport.socket.Handshake;
import io.jccl.runtime.transport.socket.Handshake.WrongSecretException;
import io.jccl.runtime.transport.socket.Listener;
import io.jccl.runtime.transport.socket.Message;
import io.jccl.runtime.transport.socket.Sockets;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** The side of a rendezvous that every rank but 0 has: it dials until rank 0 answers. */
final class BootstrapClient {
  private static final Duration ONE_ATTEMPT = Duration.ofSeconds(5);

  /** Rank 0 knows who is missing, so the others outwait it. */
  private static final Duration GRACE = Duration.ofSeconds(2);

  private final Settings settings;
  private final Deadline deadline;
  private boolean hasSeveralTargets;

  /**
   * Where to dial, and what to prove there.
   *
   * @param mayBeStale whether a stranger there only means that rank 0 has not started yet
   * @param staysOnHost whether the job is known to be on loopback
   */
  record Target(
      InetSocketAddress address, String secret, boolean mayBeStale, boolean staysOnHost) {}

  /** Looks the target up anew for each attempt. */
  interface TargetFinder {
    Target find() throws IOException;
  }

  BootstrapClient(Settings settings, Deadline deadline) {
    this.settings = settings;
    this.deadline = deadline;
  }

  /** Says that rank 0 listens on several addresses, which the finder gives in turn. */
  BootstrapClient amongSeveralTargets(boolean several) {
    hasSeveralTargets = several;
    return this;
  }

  /** Joins the others, and returns once all have joined. */
  Contact join(Object place, TargetFinder finder) {
    Handshake.prepare();
    IOException last = null;
    do {
      boolean mayBeStale = true;
      try {
        Target target = finder.find();
        mayBeStale = target.mayBeStale;
        return enter(target);
      } catch (IOException e) {
        if ((e instanceof WrongSecretException || e instanceof ProtocolException) && !mayBeStale) {
          throw new JcclException(
              "Rank %s cannot join at %s: %s.".formatted(settings.rank(), place, e.getMessage()),
              e);
        }
        // Of several addresses, the one that answered says most.
        last = hasSeveralTargets && last instanceof WrongSecretException ? last : e;
      }
    } while (deadline.pauseLong());
    throw new JcclTimeoutException(
        "Connecting failed: rank 0 did not answer rank %s at %s within JCCL_CONNECT_TIMEOUT (%s)."
            .formatted(settings.rank(), place, last.getMessage()));
  }

  /** Makes one attempt, which fails with an IOException if rank 0 is not there. */
  Contact enter(Target target) throws IOException {
    Handshake handshake = Handshake.dial(target.address, target.secret, settings.rank());
    try (var root = new ControlConnection(handshake.socket())) {
      var attempt = new Deadline(ONE_ATTEMPT);
      attempt.shortenTo(deadline.left().plusMillis(100));
      while (!handshake.advance()) {
        if (!attempt.pause()) {
          throw new IOException("nothing answers at " + target.address);
        }
      }
      boolean follows = followsRoot(target, root);
      Listener listener = listen(target, root, follows);
      try {
        String address = Sockets.format(listener.address());
        root.send(Hello.of(settings, deadline.left(), address, "").followingRoot(follows).encode());
        return Contact.of(settings, listener, target.secret, awaitWelcome(root), null);
      } catch (IOException | RuntimeException e) {
        listener.close();
        throw e;
      }
    }
  }

  /** On rank 0's own host every address works, so which one did proves nothing. */
  private boolean followsRoot(Target target, ControlConnection root) {
    return !target.staysOnHost
        && settings.interfaces().isFree()
        && Sockets.isLocal(root.socket())
        && (hasSeveralTargets || target.address.getAddress().isLoopbackAddress());
  }

  /** Opens the control listener or, failing that, tells the others why. */
  private Listener listen(Target target, ControlConnection root, boolean anywhere) {
    try {
      InetAddress routed = root.socket().socket().getLocalAddress();
      InetAddress own =
          target.staysOnHost
              ? target.address.getAddress()
              : settings.interfaces().choose(Stream.of(routed));
      Listener listener = Rendezvous.listen(anywhere ? Sockets.anyAddress() : own, settings);
      listener.advertise(own);
      return listener;
    } catch (RuntimeException e) {
      root.send(Hello.of(settings, deadline.left(), "", String.valueOf(e.getMessage())).encode());
      ControlConnection.closeAll(List.of(root));
      throw e;
    }
  }

  private Welcome awaitWelcome(ControlConnection root) throws IOException {
    var wait = new Deadline(deadline.left().plus(GRACE));
    boolean isAdmitted = false;
    try {
      do {
        root.flush();
        for (byte[] answer = root.poll(); answer != null; answer = root.poll()) {
          var in = new Message.Reader(answer);
          switch (in.smallNumber()) {
            case Welcome.ADMITTED -> isAdmitted = true;
            case Welcome.BUSY -> throw new IOException("a job that has started is still there");
            case Welcome.WELCOME -> {
              return Welcome.read(in);
            }
            case Welcome.TIMEOUT -> throw new JcclTimeoutException(in.text());
            default -> throw new JcclException(in.text());
          }
        }
      } while (wait.pause());
    } catch (IOException e) {
      if (isAdmitted) {
        throw new JcclException(
            "Connecting failed: rank 0 left (%s).".formatted(e.getMessage()), e);
      }
      throw e;
    }
    throw new JcclTimeoutException(
        "Connecting failed: rank 0 fell silent for all of JCCL_CONNECT_TIMEOUT.");
  }
}
