package io.jccl.parallel;

import static java.util.Objects.requireNonNull;

import io.jccl.Buffer;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.JcclException;
import io.jccl.Messages;
import io.jccl.Options;
import io.jccl.Status;
import io.jccl.spi.HelperSupport;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The messages behind remote calls. One thread receives them all, and hands functions and futures
 * to others, so that those may make calls of their own and wait for them.
 */
final class RpcDispatcher {
  // Tags. A call or its answer starts with the caller's number for it.
  private static final int CALL = 0;
  private static final int RESULT = 1;
  private static final int THROWN = 2;
  private static final int DONE = 3;
  private static final int STOP = 4;

  private static final int LEAST_PARALLELISM = 64;

  private final Communicator comm;
  private final Map<String, RemoteFunction<?, ?>> functions;
  private final Map<Long, Pending<?>> pending = new ConcurrentHashMap<>();
  private final AtomicLong calls = new AtomicLong();
  private final ExecutorService callees = newPool("jccl-remote-call");

  /** A separate pool, so that an answer does not wait behind slow functions. */
  private final ExecutorService answers = newPool("jccl-remote-answer");

  private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();

  /** Whether a call has told of the communicator's failure, so that closing need not. */
  private volatile boolean reported;

  /** A call whose answer is pending. Its future is private, so that nobody can cancel the wait. */
  private record Pending<R>(RemoteFunction<?, R> function, CompletableFuture<R> future) {}

  /** Unlike the default one, it keeps its creator's context class loader. */
  private static final class Worker extends ForkJoinWorkerThread {
    Worker(ForkJoinPool pool, String name) {
      super(pool);
      setName(name);
    }
  }

  RpcDispatcher(Communicator comm, Map<String, RemoteFunction<?, ?>> functions) {
    this.comm = comm;
    this.functions = functions;
    Thread.ofPlatform().daemon().name("jccl-remote").start(this::serve);
  }

  <A, R> CompletableFuture<R> call(int rank, RemoteFunction<A, R> function, A argument) {
    long number = calls.incrementAndGet();
    Buffer message =
        encode(
            number,
            (value, out) -> {
              out.writeUTF(function.toString());
              function.argument().write(value, out);
            },
            argument);
    var future = new CompletableFuture<R>();
    pending.put(number, new Pending<>(function, future));
    try {
      comm.send(message, rank, CALL);
    } catch (JcclException e) {
      fail(number, e);
    }
    return future.copy();
  }

  /** Waits for this rank's calls, and serves others' until all ranks have come here. */
  void close() {
    try (comm;
        HelperSupport.Scope _ = HelperSupport.of(comm).closing("remote calls")) {
      while (!pending.isEmpty()) {
        List.copyOf(pending.values()).forEach(call -> Futures.settle(call.future, comm));
      }
      sayDone();
      Futures.settle(stopped, comm);
      if (!reported && !HelperSupport.of(comm).isFailureKnown()) {
        Futures.await(stopped, comm);
      }
    } finally {
      callees.shutdownNow();
      answers.shutdownNow();
    }
  }

  private void sayDone() {
    try {
      if (!stopped.isDone()) {
        comm.send(Buffer.of(new byte[0]), 0, DONE);
      }
    } catch (JcclException e) {
      // A failure stops the serving thread too, perhaps later, and is then told only if it is news.
      if (comm.failure().isEmpty()) {
        throw e;
      }
    }
  }

  private void serve() {
    // Functions, and the program between its calls, may take any time.
    Collectives patient = comm.with(Options.builder().timeout(Duration.ZERO).build());
    try {
      for (int done = 0; ; ) {
        Status status = patient.probe(Messages.ANY_SOURCE, Messages.ANY_TAG);
        byte[] bytes = new byte[(int) status.count()];
        comm.receive(Buffer.of(bytes), status.source(), status.tag());
        if (status.tag() == STOP) {
          break;
        } else if (status.tag() != DONE) {
          var in = new DataInputStream(new ByteArrayInputStream(bytes));
          (status.tag() == CALL ? callees : answers).execute(() -> handle(status, in));
        } else if (++done == comm.size()) {
          stopAll();
          break;
        }
      }
      stopped.complete(true);
    } catch (RuntimeException | Error e) {
      comm.abort("its remote calls stopped with " + e);
      pending.keySet().forEach(number -> fail(number, e));
      stopped.completeExceptionally(e);
    }
  }

  private void stopAll() {
    for (int rank = 1; rank < comm.size(); rank++) {
      comm.send(Buffer.of(new byte[0]), rank, STOP);
    }
  }

  private void handle(Status status, DataInput in) {
    try (HelperSupport.Scope _ = HelperSupport.of(comm).working()) {
      long number = in.readLong();
      Pending<?> call = pending.get(number);
      if (status.tag() == CALL) {
        answer(status.source(), number, in);
      } else if (call != null) {
        complete(call, status, in);
        pending.remove(number);
      }
    } catch (IOException | RuntimeException | Error e) {
      comm.abort("a remote call could not be answered: " + e);
    }
  }

  private void answer(int caller, long number, DataInput in) {
    Buffer message;
    int tag = RESULT;
    try {
      message = run(requireNonNull(functions.get(in.readUTF())), number, in);
    } catch (Throwable e) { // A function in Kotlin or Scala can throw any checked one.
      var trace = new StringWriter();
      e.printStackTrace(new PrintWriter(trace));
      message = encode(number, Codec.STRING::write, trace.toString().strip());
      tag = THROWN;
    }
    comm.send(message, caller, tag);
  }

  private void fail(long number, Throwable cause) {
    Pending<?> call = pending.remove(number);
    if (call != null) {
      reported = true;
      call.future.completeExceptionally(cause);
    }
  }

  /** A thread that waits for a future is replaced meanwhile, so calls may nest to any depth. */
  private static ExecutorService newPool(String name) {
    return new ForkJoinPool(
        Math.max(LEAST_PARALLELISM, Runtime.getRuntime().availableProcessors()),
        pool -> new Worker(pool, name),
        null,
        true);
  }

  private static <A, R> Buffer run(RemoteFunction<A, R> function, long number, DataInput in)
      throws IOException {
    return encode(number, function.result()::write, function.apply(function.argument().read(in)));
  }

  private static <R> void complete(Pending<R> call, Status status, DataInput in) {
    try {
      if (status.tag() == THROWN) {
        throw new RemoteCallException(
            call.function.toString(), status.source(), Codec.STRING.read(in));
      }
      call.future.complete(call.function.result().read(in));
    } catch (Throwable e) {
      call.future.completeExceptionally(e);
    }
  }

  private static <T> Buffer encode(long number, Codec.Writer<T> writer, T value) {
    var bytes = new ByteArrayOutputStream();
    try (var out = new DataOutputStream(bytes)) {
      out.writeLong(number);
      writer.write(value, out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Buffer.of(bytes.toByteArray());
  }
}
