package io.jccl.runtime.bootstrap;

import static java.util.stream.Collectors.joining;

import io.jccl.JcclException;
import io.jccl.JcclTimeoutException;
import io.jccl.runtime.bootstrap.BootstrapClient.Target;
import io.jccl.runtime.bootstrap.store.ProcessManager;
import io.jccl.runtime.settings.MeetingPoint.LauncherStore;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.transport.socket.Listener;
import io.jccl.runtime.transport.socket.Sockets;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Meets through the store of mpiexec or srun. That serves a process once, so later connects use the
 * address and the secret of the first.
 */
record LauncherRendezvous(LauncherStore store, Settings settings, Deadline deadline) {
  private static final int NONE = -1;

  /** Which of rank 0's addresses has answered before, so that every connect takes one network. */
  private static final AtomicInteger PROVEN = new AtomicInteger(NONE);

  Contact meet() {
    List<InetAddress> hosts =
        settings.interfaces().worthTrying().stream().limit(Announcement.MOST_HOSTS).toList();
    if (settings.rank() > 0) {
      return join(receive(null));
    }
    BootstrapRoot.vacate(store);
    InetAddress own = hosts.size() == 1 ? hosts.getFirst() : Sockets.anyAddress();
    Listener listener =
        ProcessManager.hasBegun()
            ? Rendezvous.listen(new InetSocketAddress(own, receive(null).port()))
            : Rendezvous.listen(own, settings);
    Announcement root;
    try {
      int port = listener.address().getPort();
      root = receive(new Announcement(hosts, port, Sockets.newSecret()).encode());
    } catch (RuntimeException e) {
      listener.close();
      throw e;
    }
    return new BootstrapRoot(store, listener, settings.secret() + root.secret(), () -> {})
        .host(settings, deadline, settings.interfaces()::choose);
  }

  private Contact join(Announcement root) {
    // An address that every host has, such as a bridge's, may lead to a stranger.
    boolean hasSeveral = root.hosts().size() > 1;
    List<Target> targets = root.targets(settings.secret(), hasSeveral);
    int proven = PROVEN.get();
    var tried = new AtomicInteger(NONE);
    Contact contact =
        new BootstrapClient(settings, deadline)
            .amongSeveralTargets(hasSeveral)
            .join(
                targets.stream()
                    .map(each -> each.address().getHostString() + ":" + root.port())
                    .collect(joining(" or ")),
                () ->
                    targets.get(
                        tried.updateAndGet(
                            last -> proven == NONE ? (last + 1) % targets.size() : proven)));
    PROVEN.set(tried.get());
    return contact;
  }

  private Announcement receive(@Nullable String own) {
    Future<String> value = ProcessManager.broadcastOnce(store, own);
    while (!value.isDone()) {
      if (!deadline.pause()) {
        throw new JcclTimeoutException(
            "Connecting failed: not all ranks of %s called connect within JCCL_CONNECT_TIMEOUT."
                .formatted(store.launcher()));
      }
    }
    if (value.state() == Future.State.FAILED) {
      throw unusable(value.exceptionNow());
    }
    try {
      return Announcement.decode(value.resultNow());
    } catch (IOException e) {
      throw unusable(e);
    }
  }

  private JcclException unusable(Throwable cause) {
    return new JcclException(
        "Connecting failed: ranks cannot meet through %s: %s. %s"
            .formatted(store, cause.getMessage(), store.alternative()),
        cause);
  }
}
