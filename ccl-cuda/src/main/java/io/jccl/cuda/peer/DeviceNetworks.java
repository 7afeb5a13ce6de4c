package io.jccl.cuda.peer;

import static java.util.Objects.requireNonNull;

import io.jccl.JcclException;
import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.Resources;
import io.jccl.cuda.driver.Stream;
import io.jccl.runtime.control.Uninterruptibly;
import io.jccl.runtime.device.DeviceGroup;
import io.jccl.spi.DeviceNetwork;
import io.jccl.spi.Transfer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Opens a network on device memory, on all ranks together, and proves it with a test word. */
public final class DeviceNetworks {
  /** So much of the range's start is overwritten by the proof. */
  public static final int TEST_BYTES = 2 * Long.BYTES;

  private static final long TEST_WORD = 0x6a63636c_00000000L;
  private static final int PROOF_SECONDS = 30;
  private static final long PAUSE_NANOS = 50_000;

  private final Context context;
  private final DeviceGroup group;
  private final DeviceNetwork.Range range;
  private @Nullable DeviceNetwork network;
  private volatile boolean allHaveRead;

  private DeviceNetworks(Context context, DeviceGroup group, DeviceNetwork.Range range) {
    this.context = context;
    this.group = group;
    this.range = range;
  }

  /**
   * Returns a network, whose close it has added to the resources.
   *
   * @param provedOnly whether it must have GPUDirect, and have fetched a word from another node
   * @throws io.jccl.runtime.device.SetupException on all ranks, if there is none on one
   */
  public static DeviceNetwork open(
      Context context,
      DeviceGroup group,
      DeviceNetwork.Range range,
      boolean provedOnly,
      Resources resources) {
    var opener = new DeviceNetworks(context, group, range);
    List<byte[]> addresses = group.everywhere(() -> opener.openOwnEnd(provedOnly, resources));
    DeviceNetwork network = requireNonNull(opener.network);
    network.introduce(addresses);
    if (provedOnly) {
      opener.prove(network);
    }
    return network;
  }

  private byte[] openOwnEnd(boolean provedOnly, Resources resources) {
    try (Stream stream = Stream.create(context);
        Context.Scope _ = context.enter()) {
      stream.writeLong(range.address(), TEST_WORD + group.rank());
      network = resources.add(group.openDeviceNetwork(range, provedOnly), this::close);
      return network.address();
    }
  }

  /**
   * Throws after a fault of the GPU, and leaves the network open: UCX aborts the process if it
   * closes an endpoint then with a copy under way.
   */
  private void close(DeviceNetwork opened) {
    try (Stream probe = Stream.create(context);
        Context.Scope _ = context.enter()) {
      probe.synchronize();
      opened.close();
    }
  }

  /** A thread makes progress meanwhile, which a peer may need even after this rank has its word. */
  private void prove(DeviceNetwork opened) {
    List<Integer> remote = group.remoteRanks();
    int peer = remote.get(group.rank() % remote.size());
    var fetched = new CompletableFuture<Boolean>();
    Thread thread =
        Thread.ofPlatform()
            .daemon()
            .name("jccl-gpudirect-proof")
            .start(() -> fetch(opened, peer, fetched));
    try {
      group.doEverywhere(() -> check(peer, fetched));
    } finally {
      allHaveRead = true;
      Uninterruptibly.await(thread::join, () -> {});
    }
  }

  private void fetch(DeviceNetwork opened, int peer, CompletableFuture<Boolean> fetched) {
    try (Context.Scope _ = context.enter()) {
      Transfer get = opened.target(peer).get(Long.BYTES, 0, Long.BYTES);
      while (!allHaveRead) {
        opened.progress();
        if (!fetched.isDone() && get.isDone()) {
          fetched.complete(true);
        }
        LockSupport.parkNanos(PAUSE_NANOS);
      }
    } catch (RuntimeException | Error e) {
      fetched.completeExceptionally(e);
    }
  }

  private void check(int peer, CompletableFuture<Boolean> fetched) {
    String failure = "GPUDirect did not fetch the test word of rank " + peer;
    try (Stream stream = Stream.create(context)) {
      if (!fetched.completeOnTimeout(false, PROOF_SECONDS, TimeUnit.SECONDS).join()
          || stream.readLong(range.address() + Long.BYTES) != TEST_WORD + peer) {
        throw new JcclException(failure + ".");
      }
    } catch (CompletionException e) {
      throw new JcclException(failure + ": " + e.getCause(), e);
    }
  }
}
