package io.jccl.spark;

import io.jccl.Config;
import io.jccl.JcclException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.apache.spark.BarrierTaskContext;

/**
 * Where one attempt at a stage meets, and with what secret. The first task picks both, and tells
 * the others through Spark. It holds the port until it is closed.
 */
final class StageRendezvous implements AutoCloseable {
  private final BarrierTaskContext task;
  private final List<String> hosts;

  /** It is bound but never listens, which keeps strangers off the port and lets rank 0 have it. */
  private final Socket reservation = new Socket();

  private String rendezvous = "";
  private String secret = "";

  private StageRendezvous(BarrierTaskContext task) {
    this.task = task;
    this.hosts =
        Arrays.stream(task.getTaskInfos())
            .map(executor -> executor.address().replaceFirst(":\\d+$", ""))
            .toList();
  }

  /** Returns once all tasks have it. */
  static StageRendezvous share(BarrierTaskContext task) {
    var rendezvous = new StageRendezvous(task);
    boolean shared = false;
    try {
      rendezvous.share();
      shared = true;
      return rendezvous;
    } finally {
      if (!shared) {
        rendezvous.close();
      }
    }
  }

  private void share() {
    // Spark takes a second over each allGather, so there is just the one.
    String[] words = task.allGather(task.partitionId() == 0 ? write() : "")[0].split(" ", 2);
    rendezvous = words[0];
    secret = words[1];
  }

  Config applyTo(Config config) {
    return config.toBuilder()
        .rank(task.partitionId())
        .size(hosts.size())
        .rendezvous(rendezvous)
        .secret(secret)
        .build();
  }

  @Override
  public void close() {
    try {
      reservation.close();
    } catch (IOException _) {
      // It never carried anything.
    }
  }

  private String write() {
    boolean oneHost = hosts.stream().allMatch(hosts.getFirst()::equals);
    try {
      reservation.setReuseAddress(true);
      reservation.bind(new InetSocketAddress(oneHost ? InetAddress.getLoopbackAddress() : null, 0));
    } catch (IOException e) {
      throw new JcclException("The stage's first task cannot get a port: " + e.getMessage(), e);
    }
    byte[] random = new byte[16];
    new SecureRandom().nextBytes(random);
    return "%s:%s %s"
        .formatted(
            oneHost ? "localhost" : hosts.getFirst(),
            reservation.getLocalPort(),
            HexFormat.of().formatHex(random));
  }
}
