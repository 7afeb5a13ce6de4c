package io.jccl.tests.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.code_intelligence.jazzer.api.BugDetectors;
import io.jccl.runtime.control.ControlMessageTarget;
import io.jccl.runtime.p2p.FrameTarget;
import io.jccl.runtime.transport.tcp.SocketTarget;
import io.jccl.selector.Overrides;
import io.jccl.selector.ProfileReader;
import io.jccl.topology.Hardware;
import io.jccl.topology.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/**
 * Our parsers, each fed any bytes. A target returns if they are taken, or refused in the proper
 * way; anything that it throws is a finding. See scripts/fuzz.
 */
public enum Targets {
  HANDSHAKE(SocketTarget::handshake),
  TCP_FRAMES(SocketTarget::frames),
  MESSAGE_FRAMES(FrameTarget::feed),
  CONTROL_MESSAGES(ControlMessageTarget::feed),
  ALGO(
      bytes ->
          refusing(() -> Overrides.parseSetting(new String(bytes, UTF_8), "JCCL_ALGO").toString())),
  TOPOLOGY(bytes -> inFile(bytes, file -> Site.of(Hardware.read(file), 0, "").encode())),
  PROFILE(bytes -> inFile(bytes, ProfileReader::read));

  private final Feeder<byte[]> feeder;

  private interface Feeder<T> {
    void feed(T input) throws IOException;
  }

  Targets(Feeder<byte[]> feeder) {
    this.feeder = feeder;
  }

  /** Tells Jazzer that the targets dial a port of their own, on loopback. */
  public static void fuzzerInitialize() throws IOException {
    int own = SocketTarget.address().getPort();
    var _ = BugDetectors.allowNetworkConnections((_, port) -> port == own);
  }

  /** Jazzer's way in. */
  public static void fuzzerTestOneInput(byte[] input) throws IOException {
    valueOf(System.getenv("TARGET").toUpperCase(Locale.ROOT)).feed(input);
  }

  void feed(byte[] input) throws IOException {
    feeder.feed(input);
  }

  private static void inFile(byte[] bytes, Feeder<Path> reader) throws IOException {
    Path file = Files.write(Files.createTempFile("jccl-fuzz", ""), bytes);
    try {
      reader.feed(file);
    } catch (IllegalArgumentException e) {
      requireNaming(e, file.toString());
    } finally {
      Files.delete(file);
    }
  }

  private static void refusing(Runnable parser) {
    try {
      parser.run();
    } catch (IllegalArgumentException e) {
      requireNaming(e, "JCCL_ALGO");
    }
  }

  private static void requireNaming(IllegalArgumentException refusal, String source) {
    if (!refusal.getMessage().contains(source)) {
      throw refusal;
    }
  }
}
