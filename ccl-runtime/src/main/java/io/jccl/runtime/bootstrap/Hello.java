package io.jccl.runtime.bootstrap;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.transport.socket.Message;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/**
 * What a rank says first. Its first five fields never change, so that any two versions can tell
 * that they differ.
 *
 * @param process the host and pid, for messages
 * @param timeLeft how much longer the rank will wait for the others
 * @param address of its control listener, or empty if it has none
 * @param trouble why it has none
 * @param followsRoot whether it listens on all interfaces, and had best be reached as rank 0 is
 */
public record Hello(
    String version,
    int rank,
    int size,
    String process,
    Duration timeLeft,
    Duration liveness,
    String address,
    String trouble,
    boolean followsRoot) {
  public static final String THIS_HOST = hostName();
  static final String THIS_PROCESS = THIS_HOST + ", pid " + ProcessHandle.current().pid();

  /** Returns the hello of a rank in this process. */
  static Hello of(Settings settings, Duration timeLeft, String address, String trouble) {
    return new Hello(
        thisVersion(),
        settings.rank(),
        settings.size(),
        THIS_PROCESS,
        timeLeft,
        settings.livenessTimeout(),
        address,
        trouble,
        false);
  }

  Hello followingRoot(boolean follows) {
    return new Hello(version, rank, size, process, timeLeft, liveness, address, trouble, follows);
  }

  /** Returns the version of this library. */
  public static String thisVersion() {
    try (InputStream text = requireNonNull(Hello.class.getResourceAsStream("version.txt"))) {
      return new String(text.readAllBytes(), UTF_8).strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Hello decode(byte[] bytes) {
    var in = new Message.Reader(bytes);
    String version = in.text();
    int rank = in.smallNumber();
    int size = in.smallNumber();
    String process = in.text();
    Duration timeLeft = Duration.ofMillis(in.number());
    try {
      return new Hello(
          version,
          rank,
          size,
          process,
          timeLeft,
          Duration.ofNanos(in.number()),
          in.text(),
          in.text(),
          in.flag());
    } catch (IllegalArgumentException _) {
      return new Hello(
          version, rank, size, process, timeLeft, timeLeft, "", "JCCL is of another build.", false);
    }
  }

  byte[] encode() {
    return new Message()
        .text(version)
        .number(rank)
        .number(size)
        .text(process)
        .number(timeLeft.toMillis())
        .number(liveness.toNanos())
        .text(address)
        .text(trouble)
        .flag(followsRoot)
        .toBytes();
  }

  @Override
  public String toString() {
    return "rank " + rank + " (" + process + ")";
  }

  /** Asks the kernel, since the JDK would ask a name server. */
  private static String hostName() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
    } catch (IOException _) {
      return "unknown host";
    }
  }
}
