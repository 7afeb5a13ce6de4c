package io.jccl.runtime.settings;

import io.jccl.JcclException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Chooses the address at which peers reach this rank.
 *
 * @param address {@code JCCL_IF_IP}
 * @param filter {@code JCCL_SOCKET_IFNAME}
 */
public record Interfaces(Optional<InetAddress> address, Optional<String> filter) {
  private static final List<String> HOST_ONLY = List.of("docker", "veth", "virbr", "br-", "cni");

  private record Candidate(String name, int index, InetAddress address) {
    /** Lower is likelier to be reachable from another host. */
    int handicap() {
      boolean isHostOnly =
          address.isLinkLocalAddress() || HOST_ONLY.stream().anyMatch(name::startsWith);
      return (address.isLoopbackAddress() ? 4 : 0)
          + (isHostOnly ? 2 : 0)
          + (address instanceof Inet4Address ? 0 : 1);
    }

    @Override
    public String toString() {
      return name + " (" + address.getHostAddress() + ")";
    }
  }

  /**
   * Returns the address that the user asked for; failing that, one that has carried traffic to
   * another host; failing that, the likeliest.
   */
  public InetAddress choose(Stream<InetAddress> proven) {
    List<Candidate> candidates = candidates();
    if (address.isPresent()) {
      InetAddress asked = address.get();
      if (asked.isLoopbackAddress() || candidates.stream().anyMatch(c -> c.address.equals(asked))) {
        return asked;
      }
      throw noMatch("JCCL_IF_IP=" + asked.getHostAddress(), candidates);
    }
    List<InetAddress> routed = proven.filter(local -> !local.isLoopbackAddress()).toList();
    Predicate<String> allowed = filter.map(Interfaces::parseFilter).orElse(_ -> true);
    return candidates.stream()
        .filter(candidate -> allowed.test(candidate.name))
        .min(
            Comparator.comparing((Candidate candidate) -> !routed.contains(candidate.address))
                .thenComparingInt(Candidate::handicap)
                .thenComparingInt(Candidate::index))
        .map(Candidate::address)
        .orElseThrow(() -> noMatch("JCCL_SOCKET_IFNAME=" + filter.orElse(""), candidates));
  }

  /** Returns whether the user has left the choice open. */
  public boolean isFree() {
    return address.isEmpty() && filter.isEmpty();
  }

  /** Returns the addresses at which another host may try this one, the likeliest first. */
  public List<InetAddress> worthTrying() {
    Stream<InetAddress> others =
        candidates().stream()
            .filter(candidate -> isFree() && !candidate.address.isLoopbackAddress())
            .sorted(Comparator.comparingInt(Candidate::handicap).thenComparingInt(Candidate::index))
            .map(Candidate::address);
    return Stream.concat(Stream.of(choose(Stream.empty())), others).distinct().toList();
  }

  static boolean matchesAny(String filter) {
    return candidates().stream().map(Candidate::name).anyMatch(parseFilter(filter));
  }

  /** A list of prefixes. A leading {@code ^} excludes them, and {@code =} makes them exact. */
  static Predicate<String> parseFilter(String filter) {
    if (filter.startsWith("^")) {
      return parseFilter(filter.substring(1)).negate();
    }
    boolean exact = filter.startsWith("=");
    List<String> words =
        Arrays.stream(filter.substring(exact ? 1 : 0).split(","))
            .map(String::strip)
            .filter(word -> !word.isEmpty())
            .toList();
    return name -> exact ? words.contains(name) : words.stream().anyMatch(name::startsWith);
  }

  private static List<Candidate> candidates() {
    List<Candidate> candidates = new ArrayList<>();
    try {
      for (NetworkInterface nic : NetworkInterface.networkInterfaces().toList()) {
        if (nic.isUp()) {
          nic.inetAddresses()
              .filter(ip -> ip instanceof Inet4Address || !ip.isLinkLocalAddress())
              .forEach(ip -> candidates.add(new Candidate(nic.getName(), nic.getIndex(), ip)));
        }
      }
    } catch (SocketException e) {
      throw new JcclException("The network interfaces cannot be listed: " + e.getMessage(), e);
    }
    return candidates;
  }

  private static IllegalArgumentException noMatch(String setting, List<Candidate> candidates) {
    return new IllegalArgumentException(
        "%s matches no interface that is up. The candidates are: %s."
            .formatted(
                setting,
                candidates.stream().map(Candidate::toString).collect(Collectors.joining(", "))));
  }
}
