package io.jccl.runtime;

import io.jccl.runtime.rendezvous.Approach;
import io.jccl.runtime.rendezvous.Approach.Door;
import io.jccl.runtime.rendezvous.Deadline;
import io.jccl.runtime.rendezvous.Meeting;
import io.jccl.runtime.rendezvous.Reception;
import io.jccl.runtime.rendezvous.Rendezvous;
import io.jccl.runtime.rendezvous.Star;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.setup.Setup;
import io.jccl.runtime.transport.socket.Listener;
import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A communicator to be, of some ranks of another. The parent only tells them where to meet; from
 * there on the two share nothing, and so neither can hold up the other.
 *
 * @param suffix tells it from the parent's other offspring
 * @param members the parent's ranks, in their new order
 */
record Offspring(Parts parent, String suffix, List<Integer> members) {
  /** Opens the port at which a new rank 0 lets the others in. */
  static Listener listen(Parts parent) {
    return Rendezvous.listen(new InetSocketAddress(parent.wiring().meeting().address(), 0));
  }

  /**
   * Connects this rank.
   *
   * @param listener at that address, on the new rank 0
   * @param guard may end a wait for other ranks, by throwing
   */
  CommunicatorImpl connect(InetSocketAddress address, @Nullable Listener listener, Runnable guard) {
    Settings settings = parent.wiring().settings();
    Meeting meeting = parent.wiring().meeting();
    int rank = members.indexOf(settings.rank());
    var door = new Door(address, meeting.secret() + suffix, false);
    var deadline = new Deadline(settings.connectTimeout(), guard);
    Star star =
        rank == 0 && listener != null
            ? Reception.hold(listener, door.secret(), members.size(), deadline, () -> {})
            : new Approach(rank, members.size(), deadline).enterOpen(door);
    var met = new Meeting(star, door.secret(), meeting.address());
    return new CommunicatorImpl(
        Parts.assemble(
            parent.lineage().child(suffix, members),
            Setup.run(settings.as(rank, members.size()), met, guard)));
  }
}
