package io.jccl.runtime.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jccl.Store;
import io.jccl.runtime.settings.Sources.Value;
import java.nio.file.Path;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Where ranks find rank 0. */
public sealed interface MeetingPoint {
  /** Rank 0 listens here. */
  record HostPort(String host, int port) implements MeetingPoint {
    @Override
    public String toString() {
      return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
  }

  /** Rank 0 leaves its address here. */
  record Directory(Path path) implements MeetingPoint {
    @Override
    public String toString() {
      return path.toString();
    }
  }

  /**
   * All ranks are on this host, and rank 0 leaves its loopback address in a temporary file.
   *
   * @param job tells it from other jobs that run at the same time
   */
  record ThisHost(String job) implements MeetingPoint {
    /** Returns the file, which is another for each user. */
    public Path file() {
      byte[] name = (System.getProperty("user.name") + " " + job).getBytes(UTF_8);
      return Path.of(
          System.getProperty("java.io.tmpdir"), "jccl-rendezvous-" + UUID.nameUUIDFromBytes(name));
    }
  }

  /** Rank 0 leaves its address in the program's own store. */
  record ProgramStore(Store store) implements MeetingPoint {
    @Override
    public String toString() {
      return "the store";
    }
  }

  /**
   * Rank 0 leaves its address in the launcher's store.
   *
   * @param descriptor {@code PMI_FD}, for the protocol that has one
   * @param alternative what to do if the store cannot be used
   */
  record LauncherStore(String launcher, Protocol protocol, int descriptor, String alternative)
      implements MeetingPoint {
    /** How the store is reached. */
    public enum Protocol {
      PMI_SOCKET,
      PMI_LIBRARY,
      PMIX
    }

    @Override
    public String toString() {
      return "the store of " + launcher;
    }
  }

  /**
   * Where PyTorch's ranks would meet.
   *
   * @param spare for joiners, and for all ranks if the master's port is of no use
   */
  record TorchMaster(HostPort master, HostPort spare) implements MeetingPoint {
    @Override
    public String toString() {
      return spare.toString();
    }
  }

  /** Parses {@code JCCL_RENDEZVOUS}. */
  static MeetingPoint of(Value value) {
    return value.parse(
        "host:port, [IPv6 address]:port, or a directory's path with a / in it",
        MeetingPoint::parse);
  }

  private static @Nullable MeetingPoint parse(String text) {
    if (text.contains("/")) {
      return new Directory(Path.of(text));
    }
    Matcher parts = Pattern.compile("(?:\\[(.+)]|([^:\\s]+)):(\\d{1,5})").matcher(text);
    if (!parts.matches()) {
      return null;
    }
    int port = Integer.parseInt(parts.group(3));
    String host = parts.group(1) == null ? parts.group(2) : parts.group(1);
    return port > 0 && port <= 0xFFFF ? new HostPort(host, port) : null;
  }
}
