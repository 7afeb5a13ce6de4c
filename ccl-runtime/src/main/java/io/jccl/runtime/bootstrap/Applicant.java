package io.jccl.runtime.bootstrap;

import io.jccl.JcclException;
import io.jccl.JcclTimeoutException;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.transport.socket.ControlConnection;
import io.jccl.runtime.transport.socket.Handshake;
import io.jccl.runtime.transport.socket.Listener;
import io.jccl.runtime.transport.socket.Message;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A joining process's side of {@link Admission}, over any number of attempts. */
public final class Applicant implements AutoCloseable {
  private final Settings settings;
  private final Lobby lobby;
  private final Deadline deadline;
  private final Listener listener;
  private @Nullable ControlConnection leader;

  /** An invitation, and this process's rank in it. */
  public record Place(int rank, Invitation invitation) {}

  public Applicant(Settings settings, Lobby lobby) {
    this.settings = settings;
    this.lobby = lobby;
    this.deadline = new Deadline(settings.connectTimeout());
    this.listener = Rendezvous.listen(lobby.ownAddress(), settings);
    Handshake.prepare();
  }

  /** Returns how an applicant differs from a job in what ranks must share, if it does. */
  static Optional<String> differenceFrom(Settings job, byte[] traits) {
    Map<String, String> ours = traitsOf(job);
    Map<String, String> theirs = SettingsDifferences.decode(traits);
    return SettingsDifferences.keysThatDiffer(ours, theirs)
        .findFirst()
        .map(
            key ->
                "%s is %s here but %s in the job. It must be the same on all ranks."
                    .formatted(
                        key,
                        theirs.getOrDefault(key, SettingsDifferences.UNSET),
                        ours.getOrDefault(key, SettingsDifferences.UNSET)));
  }

  /** Asks, and waits until the job invites this process. */
  public Place awaitInvitation() {
    try (Lobby.Posting posting = lobby.post(listener.address())) {
      do {
        posting.renew();
        lobby.serve();
        Message.Reader answer = answerCall(posting.secret()) ? awaitLeader() : null;
        if (answer != null && answer.smallNumber() == Admission.REFUSED) {
          throw new JcclException("Joining failed: " + answer.text());
        }
        if (answer != null) {
          return new Place(answer.smallNumber(), Invitation.read(answer));
        }
      } while (deadline.pause());
    }
    throw new JcclTimeoutException(
        ("Joining failed: no job at %s took this process in within JCCL_CONNECT_TIMEOUT. It must be"
                + " running, have the same JCCL_SECRET, and call grow.")
            .formatted(settings.rendezvous().orElseThrow()));
  }

  /** Returns whether all old ranks have taken the new communicator. */
  public boolean awaitConfirmation() {
    return awaitLeader() != null;
  }

  @Override
  public void close() {
    hangUp();
    listener.close();
  }

  /** Gives up the present attempt, which tells the job not to wait. */
  public void hangUp() {
    if (leader != null) {
      leader.close();
      leader = null;
    }
  }

  private boolean answerCall(String secret) {
    hangUp();
    List<ControlConnection> callers = new ArrayList<>();
    try {
      listener.poll(secret, 0, proven -> callers.add(new ControlConnection(proven.socket())));
    } catch (IOException e) {
      throw new JcclException(
          "Joining failed: no connection can be accepted: " + e.getMessage(), e);
    }
    if (callers.isEmpty()) {
      return false;
    }
    leader = callers.removeLast();
    callers.forEach(ControlConnection::close);
    leader.send(SettingsDifferences.encode(traitsOf(settings)));
    return true;
  }

  /** Returns null if the leader hangs up, or falls silent. */
  private Message.@Nullable Reader awaitLeader() {
    ControlConnection connection = Objects.requireNonNull(leader);
    // The old ranks may take so long to find that one of them is lost.
    var patience = new Deadline(settings.livenessTimeout().multipliedBy(2));
    try {
      do {
        connection.flush();
        byte[] message = connection.poll();
        if (message != null) {
          return new Message.Reader(message);
        }
        lobby.serve();
      } while (patience.pause());
    } catch (IOException _) {
      // The job will come back if it can.
    }
    return null;
  }

  private static Map<String, String> traitsOf(Settings settings) {
    Map<String, String> traits = new TreeMap<>(settings.agreed());
    traits.put("JCCL's version", Hello.thisVersion());
    return traits;
  }
}
