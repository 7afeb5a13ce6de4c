package io.jccl.runtime.transport.tcp;

import io.jccl.spi.Network;
import io.jccl.spi.NetworkProvider;

/** Plain sockets: the network of last resort, which needs no native library. */
public final class TcpProvider implements NetworkProvider {
  @Override
  public String name() {
    return "tcp";
  }

  @Override
  public int priority() {
    return 0;
  }

  @Override
  public int maxPayload() {
    return TcpLink.MAX_PAYLOAD;
  }

  @Override
  public String describe() {
    return "the JDK's sockets";
  }

  @Override
  public Network open(Member member) {
    return new TcpNetwork(member);
  }
}
