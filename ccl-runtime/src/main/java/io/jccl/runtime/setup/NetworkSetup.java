package io.jccl.runtime.setup;

import io.jccl.JcclException;
import io.jccl.runtime.setup.Exchange.Outcomes;
import io.jccl.runtime.transport.tcp.TcpProvider;
import io.jccl.spi.Network;
import io.jccl.spi.NetworkProvider;
import io.jccl.spi.NetworkProvider.Member;
import java.lang.System.Logger.Level;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Opens the network that was asked for, or else the best that works on all ranks. */
public final class NetworkSetup {
  private static final String AUTOMATIC = "auto";

  private final List<NetworkProvider> providers = providers();
  private final String wanted;
  private @Nullable Network network;
  private String chosen = "";
  private String passedOver = "";

  public NetworkSetup(String wanted) {
    this.wanted = wanted;
  }

  /** Returns the networks that this JVM has the code for, best first. */
  public static List<NetworkProvider> providers() {
    // TCP is no service: a fat jar keeps only one of two service files with the same name.
    return Stream.concat(
            ServiceLoader.load(NetworkProvider.class, NetworkSetup.class.getClassLoader()).stream()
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

  /** Tries the candidates in turn, on all ranks together. */
  void run(Exchange exchange, List<String> candidates, Member member) {
    String reasons = "";
    for (String name : candidates) {
      Outcomes opened = exchange.attempt(() -> open(name, member));
      Optional<String> trouble = opened.firstTrouble(IntStream.range(0, member.size()));
      if (trouble.isEmpty() && network != null) {
        network.introduce(opened.values());
        chosen = name;
        passedOver = reasons;
        return;
      }
      close();
      reasons += " " + name + " does not work: " + trouble.orElse("");
    }
    throw new JcclException("Connecting failed." + reasons);
  }

  /** Returns null if there is one node. */
  @Nullable Network network() {
    return network;
  }

  /** Returns the network's name and why better ones were passed over; nothing if there is none. */
  String describe() {
    return passedOver.isEmpty() ? chosen : chosen + " (" + passedOver.strip() + ")";
  }

  /** Opens a second network of the same kind, which concerns no other rank. */
  Network openForMessages(Member member) {
    return provider(chosen).openOneSided(member);
  }

  /** Likewise for a GPU's proxy. */
  Network openForProxy(Member member) {
    return provider(chosen).open(member);
  }

  void close() {
    if (network != null) {
      network.close();
      network = null;
    }
  }

  private byte[] open(String name, Member member) {
    network = provider(name).open(member);
    return network.address();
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
