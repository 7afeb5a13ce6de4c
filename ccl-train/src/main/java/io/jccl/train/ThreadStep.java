package io.jccl.train;

import io.jccl.JcclException;
import io.jccl.spi.HelperSupport;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** A reduction under way, on a thread of its own. */
final class ThreadStep implements Step {
  private final HelperSupport support;
  private final Readiness readiness;
  private final Progress progress;
  private final FutureTask<Reducer.Outcome> task;
  private final Thread thread;

  ThreadStep(
      HelperSupport support,
      Readiness readiness,
      Progress progress,
      Callable<Reducer.Outcome> work) {
    this.support = support;
    this.readiness = readiness;
    this.progress = progress;
    this.task =
        new FutureTask<>(
            () -> {
              try (HelperSupport.Scope _ = support.working()) {
                return work.call();
              } finally {
                progress.end();
              }
            });
    this.thread = Thread.ofPlatform().daemon().name("jccl-gradients").start(task);
  }

  @Override
  public boolean mark(int parameter) {
    return readiness.mark(parameter);
  }

  @Override
  public boolean await(int bucket) {
    readiness.requireReadyThrough(bucket);
    try (HelperSupport.Scope _ = support.waiting()) {
      progress.await(bucket).ifPresent(event -> readiness.stream().orElseThrow().waitFor(event));
      return true;
    } catch (InterruptedException _) {
      thread.interrupt();
      Thread.currentThread().interrupt();
      return false;
    } catch (CancellationException | ExecutionException _) {
      return false;
    }
  }

  @Override
  public Reducer.Outcome await() {
    join();
    if (task.state() == FutureTask.State.SUCCESS) {
      return task.resultNow();
    }
    Throwable thrown = task.exceptionNow();
    Throwable cause = thrown instanceof ExecutionException wrapped ? wrapped.getCause() : thrown;
    throw cause instanceof JcclException named
        ? named
        : new JcclException("The step failed: " + cause, cause);
  }

  @Override
  public void abandon() {
    thread.interrupt();
    join();
  }

  private void join() {
    boolean interrupted = false;
    while (thread.isAlive()) {
      try (HelperSupport.Scope _ = support.waiting()) {
        thread.join();
      } catch (InterruptedException _) {
        interrupted = true;
        thread.interrupt();
      }
    }
    progress.closeEvents();
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
