package io.jccl.runtime.bootstrap;

import io.jccl.JcclException;
import io.jccl.JcclTimeoutException;
import io.jccl.runtime.bootstrap.store.ProcessManager;
import io.jccl.runtime.settings.MeetingPoint.LauncherStore;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.transport.socket.Listener;
import io.jccl.runtime.transport.socket.Sockets;
import java.io.IOException;
import java.net.InetAddress;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Meets through the store of mpiexec or srun. That serves a process once, so later connects use the
 * address and the secret of the first.
 */
record LauncherRendezvous(LauncherStore store, Settings settings, Deadline deadline) {
  Contact meet() {
    InetAddress own = settings.interfaces().choose(Stream.empty());
    if (settings.rank() > 0) {
      Announcement root = receive(null);
      return new BootstrapClient(settings, deadline)
          .join(root.address(), () -> root.target(settings.secret(), false));
    }
    BootstrapRoot.vacate(store);
    Listener listener =
        ProcessManager.hasBegun()
            ? Rendezvous.listen(receive(null).address())
            : Rendezvous.listen(own, settings);
    Announcement root;
    try {
      root = receive(new Announcement(listener.address(), Sockets.newSecret()).encode());
    } catch (RuntimeException e) {
      listener.close();
      throw e;
    }
    String secret = root.target(settings.secret(), false).secret();
    return new BootstrapRoot(store, listener, secret, () -> {}).host(settings, deadline, _ -> own);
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
