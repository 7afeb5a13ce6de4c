package io.jccl.runtime.control;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.runtime.transport.socket.Listener;
import io.jccl.runtime.transport.socket.Sockets;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ControlNetworkTest {
  private final List<String> events = new ArrayList<>();

  @Test
  void aRankThatACrowdedListenerDropsDialsAgain() throws IOException {
    List<SocketChannel> crowd = new ArrayList<>();
    try (Listener listener = Listener.bind(new InetSocketAddress("127.0.0.1", 0))) {
      ControlNetwork dialler = network(0, null, Map.of(1, listener.address()));
      ControlNetwork crowded = network(1, listener, Map.of());
      dialler.send(1, new byte[] {42});
      dialler.poll();
      for (int i = 0; i < 300; i++) {
        crowd.add(SocketChannel.open(listener.address()));
        step(crowded, i % 30 == 29);
      }
      // The dialler's socket was older than this one.
      assertThat(crowd.getFirst().socket().getInputStream().readAllBytes()).isNotEmpty();

      long deadline = System.nanoTime() + 30_000_000_000L;
      while (events.isEmpty() && System.nanoTime() < deadline) {
        step(dialler, true);
        step(crowded, true);
      }

      assertThat(events).containsExactly("42 from 0");
      for (ControlNetwork network : List.of(dialler, crowded)) {
        network.hangUpAll();
        network.close();
      }
    } finally {
      crowd.forEach(Sockets::closeQuietly);
    }
  }

  private static void step(ControlNetwork network, boolean isDue) throws IOException {
    if (isDue) {
      network.await(5);
      network.poll();
      network.flush();
    }
  }

  private ControlNetwork network(int rank, Listener listener, Map<Integer, InetSocketAddress> peers)
      throws IOException {
    return new ControlNetwork(
        new ControlPlane.Terms(rank, 2, listener, "secret", peers, Duration.ofMinutes(1)),
        new ControlNetwork.Events() {
          @Override
          public void receive(int peer, byte[] message) {
            if (message.length == 1) {
              events.add(message[0] + " from " + peer);
            }
          }

          @Override
          public void unreachable(int peer, Loss.Cause cause, String detail) {
            events.add(peer + " " + cause);
          }

          @Override
          public void starved(IOException cause) {
            events.add(cause.toString());
          }
        });
  }
}
