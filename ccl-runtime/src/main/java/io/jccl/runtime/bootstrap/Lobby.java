package io.jccl.runtime.bootstrap;

import io.jccl.runtime.bootstrap.BootstrapClient.Target;
import io.jccl.runtime.settings.MeetingPoint.Directory;
import io.jccl.runtime.settings.MeetingPoint.HostPort;
import io.jccl.runtime.settings.MeetingPoint.LauncherStore;
import io.jccl.runtime.settings.MeetingPoint.ProgramStore;
import io.jccl.runtime.settings.MeetingPoint.ThisHost;
import io.jccl.runtime.settings.MeetingPoint.TorchMaster;
import io.jccl.runtime.settings.Settings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Where, at a job's rendezvous, processes that want to join leave their addresses. It depends on no
 * particular rank. Safe for many threads.
 */
public abstract sealed class Lobby permits PortLobby, RecordLobby {
  /**
   * A process that has asked.
   *
   * @param discard forgets it, if it does not answer
   */
  record Request(Target target, Runnable discard) {}

  /** A joiner's own request. */
  interface Posting extends AutoCloseable {
    /** Returns what whoever dials the joiner must prove. */
    String secret();

    /** Sees to it that the request is there, and waits for nothing. */
    void renew();

    @Override
    void close();
  }

  /**
   * A meeting of the old ranks and the new.
   *
   * @param ticket leads to it, and is of no use to a stranger
   */
  record Meeting(String ticket, String secret, Runnable withdraw) {}

  /** Returns that of a job, unless it has no rendezvous that a new process could reach. */
  public static Optional<Lobby> of(Settings settings) {
    Supplier<InetAddress> chosen = () -> settings.interfaces().choose(Stream.empty());
    return settings
        .rendezvous()
        .map(
            point ->
                switch (point) {
                  case HostPort port -> new PortLobby(port, settings.secret(), chosen);
                  case TorchMaster torch -> new PortLobby(torch.spare(), settings.secret(), chosen);
                  case ProgramStore(var store) -> new StoreLobby(store, settings.secret(), chosen);
                  case LauncherStore _ -> null;
                  case Directory(var path) ->
                      new DirectoryLobby(
                          path.resolve(Rendezvous.FILE_NAME), settings.secret(), chosen);
                  case ThisHost host ->
                      new DirectoryLobby(
                          host.file(), settings.secret(), InetAddress::getLoopbackAddress);
                });
  }

  /** Returns how many have asked, within a second. */
  public int countRequests() {
    return requests().size();
  }

  /** Takes the lobby over, if it needs a host and this process can be that. */
  public void open() {}

  /** Answers visitors, and waits for nothing. */
  public void serve() {}

  public void close() {}

  /** Returns where this process should listen. */
  abstract InetAddress ownAddress();

  abstract List<Request> requests();

  abstract Posting post(InetSocketAddress own);

  abstract Meeting announce(InetSocketAddress leader);

  abstract Target find(String ticket) throws IOException;
}
