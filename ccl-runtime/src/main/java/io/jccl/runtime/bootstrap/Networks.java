package io.jccl.runtime.bootstrap;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jccl.JcclException;
import io.jccl.runtime.transport.tcp.TcpProvider;
import io.jccl.spi.CollectiveCheck;
import io.jccl.spi.CollectiveCheck.Outcomes;
import io.jccl.spi.NetworkProvider;
import io.jccl.spi.NetworkProvider.Member;
import java.lang.System.Logger.Level;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.stream.Stream;

/** The network that was asked for, or else all that this JVM has. */
public final class Networks {
  private static final String AUTOMATIC = "auto";

  private final List<NetworkProvider> providers = providers();
  private final String wanted;

  /**
   * The best network that works on all ranks.
   *
   * @param description what this rank uses of it, and why better ones were passed over
   */
  public record Chosen(NetworkProvider provider, String description) {}

  public Networks(String wanted) {
    this.wanted = wanted;
  }

  /** Returns the networks that this JVM has the code for, best first. */
  public static List<NetworkProvider> providers() {
    // TCP is no service: a fat jar keeps only one of two service files with the same name.
    return Stream.concat(
            ServiceLoader.load(NetworkProvider.class, Networks.class.getClassLoader()).stream()
                .map(ServiceLoader.Provider::get),
            Stream.of(new TcpProvider()))
        .sorted(Comparator.comparingInt(NetworkProvider::priority).reversed())
        .toList();
  }

  /** Returns the names worth trying. One that was asked for must work, needed or not. */
  List<String> candidates() {
    if (wanted.equals(AUTOMATIC)) {
      return names();
    }
    if (!names().contains(wanted)) {
      throw new IllegalArgumentException(
          "JCCL_NET is \"%s\", but must be auto or one of %s.%s"
              .formatted(
                  wanted,
                  names(),
                  wanted.equals("ucx") ? " Add the dependency io.jccl:ccl-ucx." : ""));
    }
    try {
      System.getLogger("io.jccl").log(Level.DEBUG, provider(wanted).describe());
    } catch (JcclException e) {
      throw new JcclException(
          "JCCL_NET asks for " + wanted + ", which does not work: " + e.getMessage(), e);
    }
    return List.of(wanted);
  }

  /**
   * Returns the way in which the best candidate carries device memory.
   *
   * @throws JcclException with the reason and the fix, if it has none
   */
  public NetworkProvider.ForDevices forDevices() {
    if (!names().contains("ucx")) {
      throw new JcclException("device memory needs UCX. Add the dependency io.jccl:ccl-ucx.");
    }
    return provider(wanted.equals(AUTOMATIC) ? names().getFirst() : wanted).forDevices();
  }

  /** Tries the candidates in order, on all ranks together. */
  Chosen choose(CollectiveCheck check, List<String> candidates, Member member) {
    String reasons = "";
    for (String name : candidates) {
      Outcomes outcomes = check.attempt(() -> provider(name).tryOut(member).getBytes(UTF_8));
      Optional<String> trouble = outcomes.firstTrouble(_ -> true);
      if (trouble.isEmpty()) {
        String own = new String(outcomes.values().get(member.rank()), UTF_8);
        return new Chosen(
            provider(name), reasons.isEmpty() ? own : own + " (" + reasons.strip() + ")");
      }
      reasons += " " + name + " does not work: " + trouble.get();
    }
    throw new JcclException("Connecting failed." + reasons);
  }

  private NetworkProvider provider(String name) {
    return providers.stream()
        .filter(provider -> provider.name().equals(name))
        .findFirst()
        .orElseThrow(() -> new JcclException("the jar for " + name + " is missing."));
  }

  private List<String> names() {
    return providers.stream().map(NetworkProvider::name).toList();
  }
}
