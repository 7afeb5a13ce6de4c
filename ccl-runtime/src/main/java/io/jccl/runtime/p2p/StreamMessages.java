package io.jccl.runtime.p2p;

import io.jccl.DeviceStream;
import io.jccl.Messages;
import io.jccl.Status;
import io.jccl.runtime.control.Timeout;
import io.jccl.runtime.device.MessageKernels;
import io.jccl.runtime.device.MessageKernels.Launch;
import io.jccl.runtime.device.MessageKernels.Message;
import io.jccl.runtime.p2p.MessageBatch.Entry;
import io.jccl.spi.DeviceBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** Issues checked sends and receives as one kernel on a stream. */
record StreamMessages(P2pEngine p2p, MessageKernels kernels, DeviceStream stream, Timeout timeout) {
  /** Returns the statuses of the receives. */
  List<Status> issue(List<Entry> entries) {
    p2p.requireOpen();
    List<Entry> real = entries.stream().filter(entry -> entry.peer() != Messages.NOBODY).toList();
    IntFunction<Status> statusOf = real.isEmpty() ? _ -> Envelope.OF_NOBODY : launch(real);
    List<Status> statuses = new ArrayList<>();
    int index = 0;
    for (Entry entry : entries) {
      boolean isReal = entry.peer() != Messages.NOBODY;
      if (entry.receives()) {
        statuses.add(isReal ? statusOf.apply(index) : Envelope.OF_NOBODY);
      }
      index += isReal ? 1 : 0;
    }
    return List.copyOf(statuses);
  }

  /** The engine must learn of a stream's kernels in the order in which they will run. */
  private IntFunction<Status> launch(List<Entry> entries) {
    Launch launch = prepare(entries);
    synchronized (stream) {
      return launch.isCaptured() ? capture(launch, entries) : runOnce(launch, entries);
    }
  }

  private IntFunction<Status> runOnce(Launch launch, List<Entry> entries) {
    var run = new KernelRun(p2p, launch, entries, timeout);
    long handle = stream.handle();
    launch.follow(run);
    try {
      p2p.whileRunning(
          run,
          state -> {
            state.kernels().add(run, handle);
            run.requests.forEach(state::issue);
          });
    } catch (RuntimeException e) {
      launch.free(false);
      throw e;
    }
    enqueue(launch, run);
    return run::statusOf;
  }

  private IntFunction<Status> capture(Launch launch, List<Entry> entries) {
    String name = "a captured message";
    p2p.whileRunning(
        name,
        state -> {
          state.noteUse();
          state
              .kernels()
              .addCaptured(kernels, launch, () -> new KernelRun(p2p, launch, entries, timeout));
        });
    enqueue(launch, name);
    return index -> PendingStatus.ofCaptured(entries.get(index).peer(), entries.get(index).tag());
  }

  private Launch prepare(List<Entry> entries) {
    List<Message> messages =
        entries.stream()
            .map(entry -> new Message(((DeviceBuffer) entry.buffer()).extent(), !entry.receives()))
            .toList();
    Launch launch = kernels.prepare(messages, stream);
    while (launch == null) {
      p2p.pendingRuns().stream().findFirst().ifPresent(KernelRun::settle);
      launch = kernels.prepare(messages, stream);
    }
    return launch;
  }

  private void enqueue(Launch launch, Object call) {
    try {
      launch.enqueue();
    } catch (RuntimeException e) {
      throw p2p.giveUp(call, e);
    }
  }
}
