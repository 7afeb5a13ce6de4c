package io.jccl.cuda.interpreter;

import static io.jccl.cuda.interpreter.MessageCells.ANSWERED;
import static io.jccl.cuda.interpreter.MessageCells.BOUNCE_BYTES;
import static io.jccl.cuda.interpreter.MessageCells.BYTES;
import static io.jccl.cuda.interpreter.MessageCells.COMMAND;
import static io.jccl.cuda.interpreter.MessageCells.ENDED;
import static io.jccl.cuda.interpreter.MessageCells.FAILED;
import static io.jccl.cuda.interpreter.MessageCells.FIRST;
import static io.jccl.cuda.interpreter.MessageCells.PEER;
import static io.jccl.cuda.interpreter.MessageCells.STARTED;

import io.jccl.DeviceStream;
import io.jccl.JcclException;
import io.jccl.Request;
import io.jccl.cuda.driver.PtxModule;
import io.jccl.cuda.driver.Releases;
import io.jccl.cuda.execute.CallerStream;
import io.jccl.cuda.interpreter.KernelArguments.Addresses;
import io.jccl.cuda.interpreter.KernelArguments.Turn;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.device.MessageKernels;
import io.jccl.spi.Backoff;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The kernel of messages.cu: its arguments, and the host's commands to it. */
final class MessageLauncher implements MessageKernels {
  // The verbs of a command.
  private static final int COPY = 1;
  private static final int TRANSFER = 2;
  private static final int END = 3;

  /** Graphs keep their cells for good, and must leave some for eager launches. */
  private static final int MOST_CAPTURED = MessageCells.COUNT - 8 * MOST_MESSAGES;

  private static final Duration ABORT_TIME = Duration.ofSeconds(1);

  private final KernelSite site;
  private final Supervisor supervisor;
  private final Runnable afterTransfer;
  private final Runnable replaysAwaiter;
  private final PtxModule.Kernel kernel;
  private final Addresses addresses;
  private final MessageCells cells;
  private final Runnable replayCheck = this::checkReplays;

  /** By peer, the number of the next chunk from it, and then to it. */
  private final long[] nextChunks;

  private final Set<Kernel> pending = ConcurrentHashMap.newKeySet();
  private final Queue<Kernel> abandoned = new ConcurrentLinkedQueue<>();
  private final Queue<Kernel> captured = new ConcurrentLinkedQueue<>();
  private final AtomicInteger capturedCells = new AtomicInteger();
  private final Queue<Runnable> failedReplays = new ConcurrentLinkedQueue<>();
  private final AtomicLong abortsAtLastThrow = new AtomicLong();
  private int commands;

  MessageLauncher(
      KernelSite site,
      KernelMemory memory,
      Supervisor supervisor,
      Runnable afterTransfer,
      Runnable replaysAwaiter) {
    int ranks = site.group().size();
    Addresses ofCalls = site.addresses();
    long fifos = memory.fifosOf(site.layout().channels(), ranks);
    this.site = site;
    this.supervisor = supervisor;
    this.afterTransfer = afterTransfer;
    this.replaysAwaiter = replaysAwaiter;
    this.kernel = site.load("messages");
    this.addresses = new Addresses(ofCalls.state(), fifos, ofCalls.status(), ranks);
    this.cells = new MessageCells(site);
    this.nextChunks = new long[2 * ranks];
    Arrays.fill(nextChunks, FifoLayout.FIRST_MESSAGE * site.layout().messageChannels());
  }

  @Override
  public boolean suits(DeviceStream stream) {
    return !site.calls().isShared(CallerStream.require(stream, site.context()).stream());
  }

  @Override
  public @Nullable Launch prepare(List<Message> messages, DeviceStream stream) {
    CallerStream caller = CallerStream.require(stream, site.context());
    boolean isCaptured = caller.stream().isCapturing();
    if (isCaptured && capturedCells.get() + messages.size() > MOST_CAPTURED) {
      throw new IllegalArgumentException(
          "A communicator's graphs can hold %s messages. Capture further ones on a duplicate."
              .formatted(MOST_CAPTURED));
    }
    int[] own = cells.take(messages.size());
    if (own.length == 0) {
      return null;
    }
    var launch = new Kernel(messages, own, caller, isCaptured);
    if (isCaptured) {
      capturedCells.addAndGet(own.length);
      captured.add(launch);
    } else {
      pending.add(launch);
    }
    return launch;
  }

  @Override
  public void noteFailedReplay(Runnable thrower) {
    if (failedReplays.isEmpty()) {
      failedReplays.add(thrower);
    }
  }

  @Override
  public void finishReplays() {
    if (!captured.isEmpty()) {
      replaysAwaiter.run();
      checkReplays();
    }
  }

  /** Throws if a replay has failed since it last did. The replays must have ended. */
  void checkReplays() {
    Runnable thrower = failedReplays.poll();
    if (thrower != null) {
      thrower.run();
    }
    if (!captured.isEmpty() && supervisor.hasFailed()) {
      long aborts = captured.stream().mapToLong(each -> each.word(FAILED)).sum();
      if (abortsAtLastThrow.getAndSet(aborts) != aborts) {
        throw supervisor.exceptionFor("a replay of a graph");
      }
    }
  }

  boolean isAnyPending() {
    return !pending.isEmpty() || (!supervisor.hasFailed() && isAnyReplaying());
  }

  /** Waits until the kernels of a communicator that has failed have let go of the peers' memory. */
  void awaitAborted() {
    Releases.await(
        () ->
            !isAnyReplaying()
                && pending.stream().allMatch(Kernel::isOver)
                && abandoned.stream().allMatch(Kernel::isOver),
        ABORT_TIME);
  }

  private boolean isAnyReplaying() {
    return captured.stream().anyMatch(each -> each.word(STARTED) > each.word(ENDED));
  }

  private final class Kernel implements Launch {
    private final List<Message> messages;
    private final int[] own;
    private final CallerStream caller;
    private final Releases.@Nullable Hold hold;
    private final long runsBefore;
    private long run;

    Kernel(List<Message> messages, int[] own, CallerStream caller, boolean isCaptured) {
      this.messages = messages;
      this.own = own;
      this.caller = caller;
      this.hold = isCaptured ? null : Releases.hold(site.context().gpu());
      this.runsBefore = word(ENDED);
      this.run = runsBefore;
    }

    @Override
    public boolean isCaptured() {
      return hold == null;
    }

    @Override
    public void follow(Request request) {
      caller.follow(this, request);
    }

    @Override
    public void enqueue() {
      if (isCaptured()) {
        caller.followReplays(replayCheck);
      }
      // Any number of threads may be here at once.
      KernelArguments arguments = new KernelArguments(addresses).begin(Turn.NONE);
      cells.addTo(arguments);
      arguments.addInt(own.length).addInt(site.layout().slotBytes());
      for (int i = 0; i < own.length; i++) {
        Message message = messages.get(i);
        arguments.add(message.extent().address()).addInt(own[i]).addInt(message.isSent() ? 1 : 0);
      }
      arguments.launch(kernel, caller.stream(), site.layout().messageChannels());
    }

    @Override
    public boolean takeStart() {
      long before = run;
      run = Math.max(run, word(STARTED));
      return run != before;
    }

    @Override
    public boolean hasEnded() {
      return word(ENDED) >= run;
    }

    @Override
    public boolean hasSucceeded() {
      return word(FAILED) <= runsBefore;
    }

    @Override
    public void read(int index, long first, MemorySegment to, long at, long bytes) {
      for (long done = 0; done < bytes; done += BOUNCE_BYTES) {
        long piece = Math.min(BOUNCE_BYTES, bytes - done);
        copy(own[index], first + done, piece);
        MemorySegment.copy(cells.bounce(), 0, to, at + done, piece);
      }
    }

    @Override
    public void write(int index, long first, MemorySegment from, long at, long bytes) {
      for (long done = 0; done < bytes; done += BOUNCE_BYTES) {
        long piece = Math.min(BOUNCE_BYTES, bytes - done);
        MemorySegment.copy(from, at + done, cells.bounce(), 0, piece);
        // Copies may use non-temporal stores, which a release alone does not order.
        VarHandle.fullFence();
        copy(own[index], first + done, piece);
      }
    }

    @Override
    public void transfer(int index, int peer, long bytes) {
      int direction = 2 * peer + (messages.get(index).isSent() ? 1 : 0);
      site.connector().accept(peer);
      cells.set(own[index], PEER, peer);
      var _ = command(own[index], TRANSFER, nextChunks[direction], bytes);
      nextChunks[direction] += Math.ceilDiv(bytes, site.layout().slotBytes());
      afterTransfer.run();
    }

    @Override
    public void end(int index) {
      cells.set(own[index], COMMAND, run << Integer.SIZE | END);
    }

    @Override
    public void free(boolean keepsRequest) {
      if (hold != null) {
        hold.end();
      }
      pending.remove(this);
      if (!keepsRequest) {
        caller.stopFollowing(this);
      }
      if (isOver()) {
        cells.free(own);
      } else {
        abandoned.add(this);
      }
    }

    boolean isOver() {
      return word(ENDED) > runsBefore;
    }

    long word(int word) {
      return cells.get(own[0], word);
    }

    /** The kernel is running, and waits for nothing else, so its answer is not far off. */
    private void copy(int cell, long first, long bytes) {
      long command = command(cell, COPY, first, bytes);
      Backoff.until(() -> cells.get(cell, ANSWERED) == command || supervisor.hasFailed());
      if (cells.get(cell, ANSWERED) != command) {
        throw new JcclException("its kernel was aborted.");
      }
    }

    private long command(int cell, int verb, long first, long bytes) {
      long command = run << Integer.SIZE | Integer.toUnsignedLong(++commands << 2 | verb);
      cells.set(cell, FIRST, first);
      cells.set(cell, BYTES, bytes);
      cells.set(cell, COMMAND, command);
      return command;
    }
  }
}
