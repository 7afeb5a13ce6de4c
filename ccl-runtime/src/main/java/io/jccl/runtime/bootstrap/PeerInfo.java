package io.jccl.runtime.bootstrap;

import io.jccl.runtime.transport.socket.Message;
import io.jccl.runtime.transport.socket.Sockets;
import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a rank tells the others about itself before anything is set up.
 *
 * @param process its host and pid, for messages
 * @param jvm equal for the ranks of one JVM
 * @param host equal for ranks that should be able to share memory
 * @param address of its control listener; null in a job of one rank
 * @param settingsHash of the settings that must be the same on all ranks
 * @param networks the names of its network providers, best first
 */
public record PeerInfo(
    String process,
    String jvm,
    String host,
    @Nullable InetSocketAddress address,
    long settingsHash,
    List<String> networks) {
  static final String THIS_JVM = Sockets.newSecret();

  static PeerInfo decode(byte[] bytes) {
    var in = new Message.Reader(bytes);
    return new PeerInfo(
        in.text(),
        in.text(),
        in.text(),
        in.flag() ? Sockets.parse(in.text()) : null,
        in.number(),
        in.list(Message.Reader::text));
  }

  public boolean isInThisJvm() {
    return jvm.equals(THIS_JVM);
  }

  byte[] encode() {
    var out = new Message().text(process).text(jvm).text(host).flag(address != null);
    if (address != null) {
      out.text(Sockets.format(address));
    }
    return out.number(settingsHash).list(networks, Message::text).toBytes();
  }
}
