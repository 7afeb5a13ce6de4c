package io.jccl.runtime.bootstrap;

import io.jccl.JcclException;
import io.jccl.runtime.bootstrap.BootstrapClient.Target;
import io.jccl.runtime.transport.socket.Sockets;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.function.Supplier;

/** Requests and meetings as {@link AddressRecord}s, beside that of rank 0. */
abstract sealed class RecordLobby extends Lobby permits DirectoryLobby, StoreLobby {
  private final Supplier<InetAddress> ownAddress;

  RecordLobby(Supplier<InetAddress> ownAddress) {
    this.ownAddress = ownAddress;
  }

  /** Returns the record whose name is that of rank 0's, with a suffix. */
  abstract AddressRecord beside(String suffix);

  @Override
  final InetAddress ownAddress() {
    return ownAddress.get();
  }

  @Override
  final Meeting announce(InetSocketAddress leader) {
    String ticket = Sockets.newSecret();
    AddressRecord record = beside("grow-" + ticket);
    try {
      Target written = record.write(leader);
      return new Meeting(ticket, written.secret(), () -> record.deleteIfStill(written));
    } catch (IOException e) {
      throw new JcclException("Rank 0 cannot write " + record + ": " + e, e);
    }
  }

  @Override
  final Target find(String ticket) throws IOException {
    return beside("grow-" + ticket).read();
  }
}
