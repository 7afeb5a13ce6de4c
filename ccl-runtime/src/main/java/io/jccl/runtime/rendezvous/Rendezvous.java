package io.jccl.runtime.rendezvous;

import io.jccl.JcclException;
import io.jccl.runtime.rendezvous.Approach.Admission;
import io.jccl.runtime.rendezvous.Approach.Door;
import io.jccl.runtime.settings.MeetingPoint.Directory;
import io.jccl.runtime.settings.MeetingPoint.HostPort;
import io.jccl.runtime.settings.MeetingPoint.ThisHost;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.transport.socket.Listener;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/** Brings the ranks of a job together where {@code JCCL_RENDEZVOUS}, or their launcher, says. */
public final class Rendezvous {
  private final Settings settings;
  private final Deadline deadline;
  private final Approach approach;

  private Rendezvous(Settings settings) {
    this.settings = settings;
    this.deadline = new Deadline(settings.connectTimeout(), () -> {});
    this.approach = new Approach(settings.rank(), settings.size(), deadline);
  }

  /** Returns once all ranks have met. */
  public static Meeting meet(Settings settings) {
    if (settings.rendezvous().isEmpty()) {
      return new Meeting(Star.alone(), settings.secret(), InetAddress.getLoopbackAddress());
    }
    var rendezvous = new Rendezvous(settings);
    return switch (settings.rendezvous().get()) {
      case HostPort point -> rendezvous.meetAt(point);
      case Directory(var path) ->
          rendezvous.meetThrough(
              path.resolve("jccl-rendezvous"), settings.interfaces().choose(Stream.empty()));
      case ThisHost host -> rendezvous.meetThrough(host.file(), InetAddress.getLoopbackAddress());
    };
  }

  /** Listens, or fails at once with the reason. */
  public static Listener listen(InetSocketAddress address) {
    try {
      return Listener.bind(address);
    } catch (IOException e) {
      throw new JcclException(
          ("A rank cannot listen at %s:%s: %s. The address must be one of its host's, and the port"
                  + " held neither by another program nor by a second rank 0.")
              .formatted(address.getHostString(), address.getPort(), e.getMessage()),
          e);
    }
  }

  private Meeting meetAt(HostPort point) {
    Optional<InetAddress> loopback = loopbackNamed(point.host());
    String secret = settings.secret();
    if (loopback.isEmpty()) {
      if (secret.isEmpty()) {
        throw new IllegalArgumentException(
            ("JCCL_SECRET is not set, and the rendezvous, %s, is not on loopback. Make one with"
                    + " `openssl rand -hex 16`, and give it to every rank as JCCL_SECRET.")
                .formatted(point));
      }
      // A bad choice of interface should fail now, and not after the wait for the others.
      settings.interfaces().choose(Stream.empty());
    }
    Star star =
        settings.rank() == 0
            ? Reception.hold(
                listen(bindable(point, loopback)), secret, settings.size(), deadline, () -> {})
            : approach.join(point, () -> new Door(resolve(point), secret, false)).star();
    return new Meeting(star, secret, loopback.orElseGet(() -> addressFor(star)));
  }

  private Meeting meetThrough(Path path, InetAddress own) {
    var file = new AddressFile(path, settings.secret());
    if (settings.rank() > 0) {
      Admission admission = approach.join(file, file::read);
      InetAddress hub = admission.door().address().getAddress();
      Star star = admission.star();
      return new Meeting(
          star, admission.door().secret(), hub.isLoopbackAddress() ? hub : addressFor(star));
    }
    reportIfRivalled(file);
    try (Listener listener = listen(new InetSocketAddress(own, 0))) {
      String secret = file.write(listener.address()).secret();
      Star star = Reception.hold(listener, secret, settings.size(), deadline, file::delete);
      return new Meeting(star, secret, own);
    }
  }

  /** If another rank 0 is waiting here, joins it, which makes it tell everyone of the two. */
  private void reportIfRivalled(AddressFile file) {
    try {
      approach.enter(file.read()).close();
    } catch (IOException _) {
      // There is no file, or one that a dead job left.
    }
  }

  private InetAddress addressFor(Star star) {
    try {
      return settings.interfaces().choose(star.localAddresses());
    } catch (RuntimeException e) {
      star.close();
      throw e;
    }
  }

  private static InetSocketAddress bindable(HostPort point, Optional<InetAddress> loopback) {
    try {
      InetSocketAddress address = resolve(point);
      // Debian resolves a host's own name to 127.0.1.1, which other hosts cannot reach.
      boolean ownName = loopback.isEmpty() && address.getAddress().isLoopbackAddress();
      return ownName ? new InetSocketAddress(point.port()) : address;
    } catch (UnknownHostException e) {
      throw new JcclException(
          "The host of the rendezvous, "
              + point
              + ", is unknown. Set JCCL_RENDEZVOUS to rank 0's host:port.",
          e);
    }
  }

  private static InetSocketAddress resolve(HostPort point) throws UnknownHostException {
    Optional<InetAddress> loopback = loopbackNamed(point.host());
    return new InetSocketAddress(
        loopback.isPresent() ? loopback.get() : InetAddress.getAllByName(point.host())[0],
        point.port());
  }

  /** Returns the address if the user has said outright that the job stays on this host. */
  private static Optional<InetAddress> loopbackNamed(String host) {
    try {
      return Optional.of(
              host.equalsIgnoreCase("localhost")
                  ? InetAddress.getLoopbackAddress()
                  : InetAddress.ofLiteral(host))
          .filter(InetAddress::isLoopbackAddress);
    } catch (IllegalArgumentException _) {
      return Optional.empty();
    }
  }
}
