package io.jccl.runtime.bootstrap;

import static java.util.Objects.requireNonNull;

import io.jccl.JcclException;
import io.jccl.algorithms.schedule.Blocks;
import io.jccl.runtime.bootstrap.Lobby.Meeting;
import io.jccl.runtime.bootstrap.Lobby.Request;
import io.jccl.runtime.bootstrap.Roster.Member;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.transport.socket.ControlConnection;
import io.jccl.runtime.transport.socket.Handshake;
import io.jccl.runtime.transport.socket.Listener;
import io.jccl.runtime.transport.socket.Message;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Rank 0's side of one attempt to grow. It dials each {@link Applicant}, who says what it is. Rank
 * 0 refuses it or invites it, and in the end confirms that the old ranks have all connected.
 */
public final class Admission implements AutoCloseable {
  static final int REFUSED = 0;
  static final int INVITED = 1;
  static final int CONFIRMED = 2;

  private static final Duration ANSWER_TIME = Duration.ofSeconds(1);

  private final Settings settings;
  private final Lobby lobby;
  private final List<Call> unanswered = new ArrayList<>();
  private final List<ControlConnection> joiners = new ArrayList<>();
  private @Nullable Listener listener;
  private @Nullable Meeting meeting;

  private record Call(Request request, Handshake handshake, ControlConnection connection) {}

  public Admission(Settings settings, Lobby lobby) {
    this.settings = settings;
    this.lobby = lobby;
  }

  /**
   * Invites those who have asked, if any are alive and fit.
   *
   * @param old the ranks so far
   * @param address where this process listens, unless it has been alone
   */
  public Optional<Invitation> invite(Roster old, Optional<InetAddress> address) {
    lobby.requests().stream().limit(Blocks.MAX_RANKS - old.members().size()).forEach(this::dial);
    var deadline = new Deadline(ANSWER_TIME);
    do {
      unanswered.removeIf(this::hear);
    } while (!unanswered.isEmpty() && deadline.pause());
    unanswered.forEach(call -> call.request.discard().run());
    if (joiners.isEmpty()) {
      return Optional.empty();
    }
    listener = Rendezvous.listen(address.orElseGet(lobby::ownAddress), settings);
    meeting = lobby.announce(listener.address());
    List<Member> members = new ArrayList<>(old.members());
    joiners.forEach(
        _ -> members.add(new Member(RandomGenerator.getDefault().nextLong(), Roster.NO_SEAT)));
    var invitation =
        new Invitation(meeting.ticket(), new Roster(old.lineage(), old.generation() + 1, members));
    for (int i = 0; i < joiners.size(); i++) {
      tell(
          joiners.get(i),
          invitation.writeTo(new Message().number(INVITED).number(old.members().size() + i)));
    }
    return Optional.of(invitation);
  }

  /**
   * Waits for all who are invited.
   *
   * @param guard throws if an old rank cannot come
   */
  public Contact host(Settings grown, Runnable guard) {
    InetAddress address = requireNonNull(listener).address().getAddress();
    // All of them are running, so one that takes longer than this has stopped.
    Duration limit = Collections.min(List.of(grown.connectTimeout(), grown.livenessTimeout()));
    var deadline =
        new Deadline(
            limit,
            () -> {
              guard.run();
              joiners.forEach(Admission::requireAlive);
            });
    try (var root = new BootstrapRoot(this, listener, requireNonNull(meeting).secret(), () -> {})) {
      Contact contact = root.host(grown, deadline, _ -> address);
      return new Contact(contact.terms(), contact.address(), null);
    }
  }

  /** Tells the joiners that they are in. If this closes first, they ask again. */
  public void confirm() {
    joiners.forEach(joiner -> tell(joiner, new Message().number(CONFIRMED)));
  }

  @Override
  public void close() {
    unanswered.forEach(call -> call.connection.close());
    joiners.forEach(ControlConnection::close);
    if (listener != null) {
      listener.close();
    }
    if (meeting != null) {
      meeting.withdraw().run();
    }
  }

  private void dial(Request request) {
    try {
      Handshake handshake =
          Handshake.dial(request.target().address(), request.target().secret(), 0);
      unanswered.add(new Call(request, handshake, new ControlConnection(handshake.socket())));
    } catch (IOException _) {
      request.discard().run();
    }
  }

  /** Returns whether there is no more to wait for. */
  private boolean hear(Call call) {
    try {
      byte[] traits = call.handshake.advance() ? call.connection.poll() : null;
      if (traits == null) {
        return false;
      }
      Optional<String> difference = Applicant.differenceFrom(settings, traits);
      if (difference.isEmpty()) {
        joiners.add(call.connection);
        return true;
      }
      tell(call.connection, new Message().number(REFUSED).text(difference.get()));
    } catch (IOException | IllegalArgumentException _) {
      // It has died, or has another secret.
    }
    call.request.discard().run();
    call.connection.close();
    return true;
  }

  private static void requireAlive(ControlConnection joiner) {
    try {
      joiner.flush();
      var _ = joiner.poll();
    } catch (IOException e) {
      throw new JcclException("Growing failed: a process that was joining has gone.", e);
    }
  }

  private static void tell(ControlConnection joiner, Message message) {
    joiner.send(message.toBytes());
    joiner.flush();
  }
}
