package io.jccl.runtime.setup;

import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.p2p.Directory;
import io.jccl.runtime.rendezvous.Meeting;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.transport.Links;
import io.jccl.runtime.transport.socket.Listener;
import io.jccl.spi.Network;
import io.jccl.topology.Hardware;
import io.jccl.topology.Site;
import io.jccl.topology.Topology;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.Supplier;

/**
 * What one rank has once it is connected.
 *
 * @param identity the same on all ranks, and on no other communicator
 * @param links for collective calls
 * @param directory of the links for messages
 * @param network its name; empty if there is one node
 * @param proxyNetwork opens one more of that kind, for a GPU's proxy
 * @param door at which this rank can be found after a failure
 * @param doors where each rank's door listens
 * @param liveness the shortest that any rank asked for
 */
public record Wiring(
    Settings settings,
    Meeting meeting,
    String identity,
    Links links,
    Directory directory,
    String network,
    Supplier<Network> proxyNetwork,
    Listener door,
    List<InetSocketAddress> doors,
    IntPredicate sharesProcess,
    Topology topology,
    Supplier<Hardware> hardware,
    Site site,
    int localRank,
    Duration liveness) {

  public String doorSecret() {
    return meeting.secret() + identity + " door";
  }

  public Supervisor.Terms terms() {
    return new Supervisor.Terms(meeting.star(), sharesProcess, liveness, settings.callTimeout());
  }

  /** Returns this rank's place and transports, for the log. */
  public String describe() {
    int node = topology.nodeOf(settings.rank());
    return "%s of %s is on node %s, with %s within it and %s beyond it. %s"
        .formatted(
            meeting,
            settings.size(),
            node,
            links.node() == null ? "no peer" : "shared memory",
            network.isEmpty() ? "no peer" : network,
            settings.rank() == 0 ? "The topology has " + topology + "." : "")
        .strip();
  }
}
