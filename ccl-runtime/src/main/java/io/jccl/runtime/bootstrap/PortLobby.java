package io.jccl.runtime.bootstrap;

import io.jccl.JcclException;
import io.jccl.algorithms.schedule.Blocks;
import io.jccl.runtime.bootstrap.BootstrapClient.Target;
import io.jccl.runtime.settings.MeetingPoint.HostPort;
import io.jccl.runtime.transport.socket.ControlConnection;
import io.jccl.runtime.transport.socket.Handshake;
import io.jccl.runtime.transport.socket.Handshake.WrongSecretException;
import io.jccl.runtime.transport.socket.Listener;
import io.jccl.runtime.transport.socket.Message;
import io.jccl.runtime.transport.socket.Sockets;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Requests as open connections to the rendezvous's port. Rank 0 holds that at first. Once it has
 * gone, any rank or joiner on its host may take it over, and the others come again.
 */
final class PortLobby extends Lobby {
  // What visitors give for a rank in the handshake.
  private static final int JOINER = Blocks.MAX_RANKS;
  private static final int ASKER = JOINER + 1;

  private static final Duration ANSWER_TIME = Duration.ofSeconds(1);
  private static final Duration ONE_ATTEMPT = Duration.ofSeconds(5);

  private final HostPort point;
  private final String secret;
  private final Supplier<InetAddress> chosenAddress;

  /** Each joiner's address, which is empty until it has come. */
  private final Map<ControlConnection, String> joiners = new LinkedHashMap<>();

  private @Nullable Listener listener;
  private boolean closed;

  PortLobby(HostPort point, String secret, Supplier<InetAddress> chosenAddress) {
    this.point = point;
    this.secret = secret;
    this.chosenAddress = chosenAddress;
  }

  static boolean isVisitor(Handshake proven) {
    return proven.peer() >= JOINER;
  }

  @Override
  public void open() {
    try {
      ownAddress();
      InetSocketAddress address =
          Rendezvous.bindable(point, Rendezvous.loopbackNamed(point.host()));
      synchronized (this) {
        if (listener == null && !closed) {
          listener = Listener.bind(address);
        }
      }
    } catch (IOException | JcclException | IllegalArgumentException _) {
      // Another process has it, or it is on another host, or it could not be guarded.
    }
  }

  @Override
  public synchronized void serve() {
    joiners.entrySet().removeIf(PortLobby::hasLeft);
    try {
      if (listener != null) {
        listener.poll(secret, 0, this::take);
      }
    } catch (IOException _) {
      // Descriptors may have run out for a moment. Callers stay in the backlog.
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    joiners.keySet().forEach(ControlConnection::close);
    joiners.clear();
    if (listener != null) {
      listener.close();
      listener = null;
    }
  }

  synchronized void take(Handshake proven) {
    var connection = new ControlConnection(proven.socket());
    if (proven.peer() == JOINER && !closed) {
      joiners.put(connection, "");
      return;
    }
    if (proven.peer() == ASKER) {
      joiners.entrySet().removeIf(PortLobby::hasLeft);
      List<String> addresses = joiners.values().stream().filter(text -> !text.isEmpty()).toList();
      connection.send(new Message().list(addresses, Message::text).toBytes());
      connection.flush();
    }
    connection.close();
  }

  @Override
  InetAddress ownAddress() {
    return Rendezvous.loopbackNamed(point.host())
        .orElseGet(
            () -> {
              Rendezvous.requireSecret(point, secret);
              return chosenAddress.get();
            });
  }

  @Override
  List<Request> requests() {
    open();
    var deadline = new Deadline(ANSWER_TIME);
    try {
      Handshake handshake = Handshake.dial(Rendezvous.resolve(point), secret, ASKER);
      try (var connection = new ControlConnection(handshake.socket())) {
        do {
          serve();
          byte[] answer = handshake.advance() ? connection.poll() : null;
          if (answer != null) {
            return new Message.Reader(answer)
                .list(in -> new Request(targetOf(in.text(), secret), () -> {}));
          }
        } while (deadline.pause());
      }
    } catch (IOException _) {
      // Nobody holds the port, so nobody can have asked.
    }
    return List.of();
  }

  @Override
  Posting post(InetSocketAddress own) {
    return new Registration(own);
  }

  @Override
  Meeting announce(InetSocketAddress leader) {
    String ticket = Sockets.newSecret() + " " + Sockets.format(leader);
    return new Meeting(ticket, secret + ticket, () -> {});
  }

  @Override
  Target find(String ticket) {
    return targetOf(ticket.substring(ticket.indexOf(' ') + 1), secret + ticket);
  }

  private static Target targetOf(String text, String secret) {
    InetSocketAddress address = Sockets.parse(text);
    return new Target(address, secret, false, address.getAddress().isLoopbackAddress());
  }

  private static boolean hasLeft(Map.Entry<ControlConnection, String> joiner) {
    try {
      // A poll may pass over the socket once, after a read that has emptied it.
      for (int polls = 0; polls < 2; polls++) {
        byte[] address = joiner.getKey().poll();
        if (address != null) {
          joiner.setValue(new Message.Reader(address).text());
        }
      }
      return false;
    } catch (IOException | IllegalArgumentException _) {
      joiner.getKey().close();
      return true;
    }
  }

  private final class Registration implements Posting {
    private static final Duration BETWEEN_ATTEMPTS = Duration.ofMillis(50);

    private final InetSocketAddress own;
    private Deadline attempt = new Deadline(Duration.ZERO);
    private @Nullable Handshake handshake;
    private @Nullable ControlConnection connection;

    Registration(InetSocketAddress own) {
      this.own = own;
    }

    @Override
    public String secret() {
      return secret;
    }

    @Override
    public void renew() {
      try {
        if (connection != null) {
          var _ = connection.poll();
        } else if (handshake != null && handshake.advance()) {
          connection = new ControlConnection(handshake.socket());
          connection.send(new Message().text(Sockets.format(own)).toBytes());
          connection.flush();
        } else if (attempt.left().isZero()) {
          close();
          open();
          attempt = new Deadline(ONE_ATTEMPT);
          handshake = Handshake.dial(Rendezvous.resolve(point), secret, JOINER);
        }
      } catch (WrongSecretException e) {
        throw new JcclException(
            "Cannot join the job at %s: %s.".formatted(point, e.getMessage()), e);
      } catch (IOException _) {
        close();
        attempt = new Deadline(BETWEEN_ATTEMPTS);
      }
    }

    @Override
    public void close() {
      if (handshake != null) {
        Sockets.closeQuietly(handshake.socket());
      }
      handshake = null;
      connection = null;
    }
  }
}
