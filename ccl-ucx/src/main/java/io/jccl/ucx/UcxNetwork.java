package io.jccl.ucx;

import io.jccl.spi.Link;
import io.jccl.spi.Network;
import io.jccl.spi.NetworkProvider.Member;
import io.jccl.spi.OneSided;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One rank's end of the network. It shares nothing with other ranks in the same JVM. */
final class UcxNetwork implements Network {
  private final Member member;
  private final Context context;
  private final Worker worker;
  private final @Nullable UcxLink[] links;

  /** The links with sends under way, so that progress need not visit the rest. */
  private final List<UcxLink> watched;

  private final @Nullable Peer[] peers;
  private final @Nullable RemoteMemory remoteMemory;
  private boolean isActive;
  private boolean closed;

  /** Takes the context over, unless it throws. */
  UcxNetwork(Member member, Context context) {
    this.member = member;
    this.context = context;
    links = new UcxLink[member.size()];
    watched = new ArrayList<>(member.size());
    peers = new Peer[member.size()];
    worker = new Worker(context);
    remoteMemory = context.isOneSided() ? new RemoteMemory(context, this::peer, null) : null;
  }

  Resources resources() {
    return Resources.of(context);
  }

  @Override
  public byte[] address() {
    checkOpen();
    return worker.address();
  }

  @Override
  public void introduce(int peer, byte[] address) {
    peers[peer] = new Peer(worker, member.rank(), peer, address);
  }

  @Override
  public void forget(int peer) {
    UcxLink link = links[peer];
    if (link != null) {
      watched.remove(link);
      link.close();
      links[peer] = null;
    }
  }

  @Override
  public Optional<OneSided> oneSided() {
    return Optional.ofNullable(remoteMemory);
  }

  @Override
  public Link link(int peer) {
    UcxLink link = links[peer];
    if (link == null) {
      link = new UcxLink(this, context, peer(peer), Window.slotsFor(member.bytesPerSecond()));
      links[peer] = link;
    }
    return link;
  }

  /** Throws {@link io.jccl.spi.LinkBrokenException}, each time, once a frame has been lost. */
  @Override
  public boolean progress() {
    checkOpen();
    isActive |= worker.progress();
    return advanceLinks();
  }

  @Override
  public boolean takeActivity() {
    boolean wasActive = isActive;
    isActive = false;
    return wasActive;
  }

  @Override
  public boolean flush() {
    checkOpen();
    advanceLinks();
    return watched.isEmpty() || progress();
  }

  private boolean advanceLinks() {
    boolean delivered = true;
    for (int i = watched.size() - 1; i >= 0; i--) {
      UcxLink link = watched.get(i);
      delivered &= link.advance();
      if (!link.isWatched()) {
        watched.set(i, watched.getLast());
        watched.removeLast();
      }
    }
    return delivered;
  }

  @Override
  public void revokeZeroCopy() {
    if (!closed) {
      used().forEach(UcxLink::revoke);
    }
  }

  @Override
  public void close() {
    if (closed) {
      return;
    }
    revokeZeroCopy();
    closed = true;
    List<UcxLink> used = used();
    used.forEach(UcxLink::sayGoodbye);
    if (remoteMemory != null) {
      remoteMemory.abandon();
    }
    worker.disconnect();
    used.forEach(UcxLink::close);
    worker.destroy();
    context.close();
  }

  private List<UcxLink> used() {
    return Arrays.stream(links).filter(Objects::nonNull).toList();
  }

  private Peer peer(int rank) {
    Peer peer = peers[rank];
    if (peer == null) {
      throw new IllegalStateException("Rank " + rank + " has not been introduced yet.");
    }
    return peer;
  }

  void watch(UcxLink link) {
    watched.add(link);
  }

  /** UCX would crash on a freed worker. */
  void checkOpen() {
    if (closed) {
      throw new IllegalStateException("The UCX network of " + member + " is closed.");
    }
  }
}
