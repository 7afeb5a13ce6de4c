package io.jccl.spark;

import io.jccl.Communicator;
import io.jccl.Config;
import io.jccl.JcclException;
import java.util.Iterator;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.FlatMapFunction;
import scala.reflect.ClassTag;

/**
 * Joins the tasks of a Spark barrier stage in a communicator, in which a task's rank is its
 * partition's number.
 *
 * <p>Every task of the stage connects, on the task's own thread, even if its partition is empty.
 * The communicator is closed when the task ends, so an iterator that the task returns may use it.
 * If the task fails, the communicator is aborted. If Spark kills the task, its thread is
 * interrupted as well, which ends the calls on any communicator made from this one.
 */
public final class BarrierStage {
  private BarrierStage() {}

  /**
   * Does {@code rdd.barrier().mapPartitions(task)}, which Spark offers to Scala alone. Like any
   * transformation it runs nothing yet.
   */
  public static <T, R> JavaRDD<R> mapPartitions(
      JavaRDD<T> rdd, FlatMapFunction<Iterator<T>, R> task) {
    ClassTag<R> anyObject = ClassTag.apply(Object.class);
    return rdd.rdd().barrier().mapPartitions(new JavaTask<>(task), false, anyObject).toJavaRDD();
  }

  /**
   * Returns this task's communicator, once all tasks have called.
   *
   * @throws IllegalStateException if this thread is not a barrier task's
   * @throws JcclException if the tasks cannot reach each other
   */
  public static Communicator connect() {
    return connect(Config.builder().build());
  }

  /**
   * Returns this task's communicator, once all tasks have called.
   *
   * @param config its rank, size, rendezvous and secret are replaced by the stage's. Unless it or
   *     {@code JCCL_CUDA_DEVICE} names a GPU, the rank uses the first that Spark has given the task
   * @throws IllegalStateException if this thread is not a barrier task's
   * @throws IllegalArgumentException if a setting has a bad value
   * @throws JcclException if the tasks cannot reach each other, or disagree on their settings
   */
  public static Communicator connect(Config config) {
    if (!(TaskContext.get() instanceof BarrierTaskContext task)) {
      throw new IllegalStateException(
          "This thread is not a barrier task's. Connect inside rdd.barrier().mapPartitions or, from Java, BarrierStage.mapPartitions.");
    }
    try (StageRendezvous rendezvous = StageRendezvous.share(task, config)) {
      TaskWatcher watcher = TaskWatcher.of(task);
      return watcher.adopt(Communicator.connect(TaskGpu.applyTo(rendezvous.applyTo(config), task)));
    }
  }
}
