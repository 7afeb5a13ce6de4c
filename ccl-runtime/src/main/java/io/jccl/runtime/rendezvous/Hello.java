package io.jccl.runtime.rendezvous;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.jccl.runtime.transport.socket.Message;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/**
 * What a rank says first. Its fields never change, so that any two versions can tell that they
 * differ.
 *
 * @param process the host and pid, for messages
 * @param timeout how much longer the rank will wait for the others
 */
public record Hello(String version, int rank, int size, String process, Duration timeout) {
  /** Returns the hello of a rank in this process. */
  static Hello of(int rank, int size, Duration timeout) {
    String process = hostName() + ", pid " + ProcessHandle.current().pid();
    return new Hello(thisVersion(), rank, size, process, timeout);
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
    return new Hello(
        in.text(), in.smallNumber(), in.smallNumber(), in.text(), Duration.ofMillis(in.number()));
  }

  byte[] encode() {
    return new Message()
        .text(version)
        .number(rank)
        .number(size)
        .text(process)
        .number(timeout.toMillis())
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
