package io.jccl.spark;

import io.jccl.Communicator;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;
import org.apache.spark.util.TaskFailureListener;
import org.jspecify.annotations.Nullable;

/**
 * Ties a communicator's life to its task's. Spark kills a task by setting a flag, which a thread
 * inside a collective call would never see, so a thread of ours watches it.
 */
final class TaskWatcher implements TaskCompletionListener, TaskFailureListener {
  private static final long POLL_MILLIS = 100;

  private final Thread taskThread = Thread.currentThread();
  private @Nullable Communicator communicator;
  private boolean ended;
  private boolean interrupted;

  private TaskWatcher() {}

  /** Starts to watch, on the task's thread, so that even connecting can be cancelled. */
  static TaskWatcher of(TaskContext task) {
    var watcher = new TaskWatcher();
    task.addTaskFailureListener(watcher);
    task.addTaskCompletionListener((TaskCompletionListener) watcher);
    Thread.ofPlatform()
        .daemon()
        .name("jccl-spark-task-" + task.taskAttemptId())
        .start(() -> watcher.watch(task));
    return watcher;
  }

  synchronized Communicator adopt(Communicator connected) {
    communicator = connected;
    if (interrupted) {
      abortAsKilled();
    }
    return connected;
  }

  @Override
  public void onTaskFailure(TaskContext task, Throwable error) {
    abort("its Spark task failed with " + error);
  }

  @Override
  public void onTaskCompletion(TaskContext task) {
    try {
      // Not under the lock: closing waits for the other ranks, and a kill must get through.
      Communicator open = adopted();
      if (open != null) {
        open.close();
      }
    } finally {
      stopWatching();
    }
  }

  private synchronized void watch(TaskContext task) {
    try {
      while (!ended && !task.isInterrupted()) {
        wait(POLL_MILLIS);
      }
    } catch (InterruptedException _) {
      return;
    }
    if (!ended) {
      abortAsKilled();
      interrupted = true;
      taskThread.interrupt();
    }
  }

  private synchronized void stopWatching() {
    ended = true;
    notifyAll();
    if (interrupted) {
      // The thread goes on to report the task's end to the driver.
      Thread.interrupted();
    }
  }

  private synchronized @Nullable Communicator adopted() {
    return communicator;
  }

  private void abortAsKilled() {
    abort("Spark killed its task.");
  }

  private synchronized void abort(String reason) {
    if (communicator != null) {
      communicator.abort(reason);
    }
  }
}
