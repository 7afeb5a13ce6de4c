package io.jccl.runtime.transport.tcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jccl.JcclException;
import io.jccl.runtime.transport.socket.Handshake;
import io.jccl.runtime.transport.socket.Listener;
import io.jccl.runtime.transport.socket.Sockets;
import io.jccl.spi.LinkBrokenException;
import io.jccl.spi.Network;
import io.jccl.spi.NetworkProvider.Member;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One socket for each pair of ranks that talk, which the lower rank dials on first use. */
final class TcpNetwork implements Network {
  private final Member member;
  private final Listener listener;
  private final Arena arena = Arena.ofShared();
  private final @Nullable TcpLink[] links;
  private final @Nullable SocketChannel[] sockets;
  private final @Nullable Handshake[] dialling;
  private final List<TcpLink> inUse = new ArrayList<>();
  private final byte[][] addresses;

  TcpNetwork(Member member) {
    this.member = member;
    this.addresses = new byte[member.size()][];
    this.links = new TcpLink[member.size()];
    this.sockets = new SocketChannel[member.size()];
    this.dialling = new Handshake[member.size()];
    try {
      this.listener = Listener.bind(member.address(), member.ports());
    } catch (IOException e) {
      throw new JcclException("TCP cannot listen as " + member + ": " + e.getMessage(), e);
    }
  }

  @Override
  public byte[] address() {
    return Sockets.format(listener.address()).getBytes(UTF_8);
  }

  @Override
  public void introduce(int peer, byte[] address) {
    addresses[peer] = address;
  }

  @Override
  public void forget(int peer) {
    inUse.remove(links[peer]);
  }

  @Override
  public TcpLink link(int peer) {
    TcpLink link = links[peer];
    if (link == null) {
      link = new TcpLink(peer, () -> socketTo(peer), arena);
      links[peer] = link;
      inUse.add(link);
    }
    return link;
  }

  @Override
  public boolean progress() {
    boolean flushed = true;
    for (int i = 0; i < inUse.size(); i++) {
      flushed &= inUse.get(i).flush();
    }
    return flushed;
  }

  @Override
  public boolean takeActivity() {
    boolean wasActive = false;
    for (int i = 0; i < inUse.size(); i++) {
      wasActive |= inUse.get(i).takeActivity();
    }
    return wasActive;
  }

  @Override
  public void revokeZeroCopy() {
    for (TcpLink link : links) {
      if (link != null) {
        link.revoke();
      }
    }
  }

  @Override
  public void close() {
    listener.close();
    for (int peer = 0; peer < sockets.length; peer++) {
      SocketChannel socket = dialling[peer] == null ? sockets[peer] : dialling[peer].socket();
      if (socket != null) {
        Sockets.closeQuietly(socket);
      }
    }
    arena.close();
  }

  /** Works on the connection to a peer, and returns it once it stands. */
  private @Nullable SocketChannel socketTo(int peer) {
    try {
      if (peer > member.rank()) {
        dial(peer);
      } else if (sockets[peer] == null) {
        listener.poll(member.secret(), member.rank(), this::admit);
      }
      return sockets[peer];
    } catch (IOException e) {
      String reason = "no TCP connection to %s: %s".formatted(addressOf(peer), e.getMessage());
      throw new LinkBrokenException(peer, reason, e);
    }
  }

  private void dial(int peer) throws IOException {
    Handshake handshake = dialling[peer];
    if (handshake == null) {
      handshake = Handshake.dial(addressOf(peer), member.secret(), member.rank());
      dialling[peer] = handshake;
    }
    try {
      if (handshake.advance()) {
        sockets[peer] = handshake.socket();
        dialling[peer] = null;
      }
    } catch (IOException e) {
      boolean crowdedOut =
          handshake.socket().isConnected()
              && (e instanceof EOFException || e instanceof SocketException);
      Sockets.closeQuietly(handshake.socket());
      dialling[peer] = null;
      if (!crowdedOut) {
        throw e;
      }
    }
  }

  private void admit(Handshake proven) {
    if (proven.peer() < member.rank() && sockets[proven.peer()] == null) {
      sockets[proven.peer()] = proven.socket();
    } else {
      Sockets.closeQuietly(proven.socket());
    }
  }

  private InetSocketAddress addressOf(int peer) {
    return Sockets.parse(new String(addresses[peer], UTF_8));
  }
}
