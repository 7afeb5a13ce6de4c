package io.jccl.runtime.bootstrap;

import io.jccl.JcclException;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.transport.socket.Message;
import java.io.IOException;
import java.nio.file.Path;

/**
 * What the old ranks and the new need to meet. A job grows by becoming a new one, with a
 * rendezvous, a secret and a context of its own, so nothing that runs has to take in a stranger.
 */
public record Invitation(String ticket, Roster roster) {
  public static Invitation decode(byte[] bytes) {
    return read(new Message.Reader(bytes));
  }

  static Invitation read(Message.Reader in) {
    return new Invitation(in.text(), Roster.read(in));
  }

  public byte[] encode() {
    return writeTo(new Message()).toBytes();
  }

  /** Returns a process's settings in the new job. */
  public Settings settingsOf(int rank, Settings before) {
    String ending = "." + roster.generation();
    return before.movedTo(
        rank,
        roster.members().size(),
        before
            .traceFile()
            .map(file -> Path.of(file.toString().replaceFirst("(\\.\\d+)?$", ending))));
  }

  /** Meets the others, as any rank but 0, which is there already. */
  public Contact follow(Settings settings, Lobby lobby) {
    try {
      return new BootstrapClient(settings, new Deadline(settings.connectTimeout()))
          .enter(lobby.find(ticket));
    } catch (IOException e) {
      throw new JcclException("Growing failed: rank 0 has given up (" + e.getMessage() + ").", e);
    }
  }

  Message writeTo(Message out) {
    roster.writeTo(out.text(ticket));
    return out;
  }
}
