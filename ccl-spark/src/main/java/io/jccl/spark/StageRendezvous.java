package io.jccl.spark;

import io.jccl.Config;
import io.jccl.JcclException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.spark.BarrierTaskContext;
import org.jspecify.annotations.Nullable;

/**
 * Where one attempt at a stage meets, and with what secret. The first task picks both, and tells
 * the others through Spark. It holds the port until it is closed.
 */
final class StageRendezvous implements AutoCloseable {
  private static final Pattern RANGE = Pattern.compile("(\\d{1,5})\\s*-\\s*(\\d{1,5})");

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
  static StageRendezvous share(BarrierTaskContext task, Config config) {
    var rendezvous = new StageRendezvous(task);
    boolean shared = false;
    try {
      rendezvous.share(config);
      shared = true;
      return rendezvous;
    } finally {
      if (!shared) {
        rendezvous.close();
      }
    }
  }

  private void share(Config config) {
    // Spark takes a second over each allGather, so there is just the one.
    String[] words = task.allGather(task.partitionId() == 0 ? write(config) : "")[0].split(" ", 2);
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

  /** They are shuffled, since stages that start together can reserve the same. */
  private static List<Integer> portsOf(Config config) {
    Matcher range = RANGE.matcher(config.get("JCCL_PORT_RANGE").orElse(""));
    List<Integer> ports = new ArrayList<>();
    if (range.matches()) {
      int last = Math.min(Integer.parseInt(range.group(2)), 0xFFFF);
      IntStream.rangeClosed(Integer.parseInt(range.group(1)), last).forEach(ports::add);
    }
    Collections.shuffle(ports);
    // A bad range is for connect to refuse, on every task.
    return ports.isEmpty() ? List.of(0) : ports;
  }

  private void reserve(@Nullable InetAddress address, List<Integer> ports) {
    IOException last = null;
    for (int port : ports) {
      try {
        reservation.setReuseAddress(true);
        reservation.bind(new InetSocketAddress(address, port));
        return;
      } catch (IOException e) {
        last = e;
      }
    }
    throw new JcclException("The stage's first task cannot get a port: " + last, last);
  }

  private String write(Config config) {
    boolean oneHost = hosts.stream().allMatch(hosts.getFirst()::equals);
    reserve(oneHost ? InetAddress.getLoopbackAddress() : null, portsOf(config));
    byte[] random = new byte[16];
    new SecureRandom().nextBytes(random);
    return "%s:%s %s"
        .formatted(
            oneHost ? "localhost" : hosts.getFirst(),
            reservation.getLocalPort(),
            HexFormat.of().formatHex(random));
  }
}
