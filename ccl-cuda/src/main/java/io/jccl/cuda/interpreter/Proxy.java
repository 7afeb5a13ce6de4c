package io.jccl.cuda.interpreter;

import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.Driver;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.control.Uninterruptibly;
import io.jccl.runtime.device.Accelerator.Host;
import io.jccl.runtime.transport.IdleStrategy;
import io.jccl.spi.DeviceNetwork;
import io.jccl.spi.LinkBrokenException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;

/**
 * The thread that stands at the other end of a kernel's FIFOs to other nodes. It knows no schedule
 * and is told of no call, so a graph needs no host node. With slots in pinned memory it makes no
 * call of the driver either.
 */
final class Proxy {
  /** A kernel may start long after its launch, and a sleeping proxy would hold it up. */
  private static final long AWAKE_NANOS = 1_000_000_000;

  private final long awakeNanos;
  private final ProxyFifos fifos;
  private final Supervisor supervisor;
  private final IdleStrategy idleStrategy;
  private final Thread thread;
  private final BitSet requested = new BitSet();
  private final Queue<Integer> newPeers = new ConcurrentLinkedQueue<>();
  private final List<ProxyConnection> connections = new ArrayList<>();
  private volatile boolean expectsWork;
  private volatile boolean stopped;

  Proxy(Context context, Host host, ProxyFifos fifos, int ranksOnNode) {
    // A rank's caller and its progress thread come first.
    boolean hasCore = Runtime.getRuntime().availableProcessors() >= 3 * ranksOnNode;
    this.awakeNanos = hasCore ? AWAKE_NANOS : 0;
    this.fifos = fifos;
    this.supervisor = host.supervisor();
    this.idleStrategy = host.idleStrategy().forAnotherThread();
    this.thread = supervisor.startThread("proxy", () -> run(context));
  }

  /** Connects to a rank of another node, unless it has. */
  synchronized void connect(int peer) {
    if (!requested.get(peer)) {
      requested.set(peer);
      newPeers.add(peer);
    }
  }

  /** Cuts short the sleep of a proxy that has been idle. */
  void wake() {
    expectsWork = true;
    LockSupport.unpark(thread);
  }

  void stop() {
    stopped = true;
    wake();
    Uninterruptibly.await(thread::join, () -> {});
  }

  private void run(Context context) {
    // UCX wants the context of the memory that it is given.
    try (Context.Scope _ = context.enter()) {
      Driver.ignoreCaptures();
      long lastWork = System.nanoTime();
      while (!stopped && !supervisor.hasFailed()) {
        if (advance() || expectsWork) {
          expectsWork = false;
          lastWork = System.nanoTime();
          idleStrategy.reset();
        } else if (System.nanoTime() - lastWork < awakeNanos) {
          Thread.onSpinWait();
        } else {
          idleStrategy.idle(IdleStrategy.NOBODY);
        }
      }
    } catch (RuntimeException | Error e) {
      supervisor.giveUp("its GPU's proxy stopped with " + e, e);
    }
  }

  private boolean advance() {
    try {
      for (Integer peer = newPeers.poll(); peer != null; peer = newPeers.poll()) {
        connections.add(new ProxyConnection(fifos, peer));
      }
      boolean moved = false;
      for (int i = 0; i < connections.size(); i++) {
        moved |= connections.get(i).advance();
      }
      DeviceNetwork gpuDirect = fifos.gpuDirect();
      if (gpuDirect != null) {
        gpuDirect.progress();
      }
      fifos.network().progress();
      return moved;
    } catch (LinkBrokenException broken) {
      // A peer that has closed explains it; if none has, the supervisor fails the communicator.
      supervisor.suspectLink(broken);
      connections.removeIf(connection -> connection.peer() == broken.peer());
      fifos.network().forget(broken.peer());
      return true;
    }
  }
}
