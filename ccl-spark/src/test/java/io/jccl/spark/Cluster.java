package io.jccl.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FlatMapFunction;

/** A real Spark with four slots. */
final class Cluster implements AutoCloseable {
  static final int SLOTS = 4;

  final JavaSparkContext spark;

  /** What a barrier task does with its partition. */
  interface Task extends FlatMapFunction<Iterator<Integer>, String> {}

  Cluster(String master) throws IOException {
    this(master, Map.of());
  }

  Cluster(String master, Map<String, String> settings) throws IOException {
    var conf = new SparkConf();
    settings.forEach(conf::set);
    // Spark insists on this directory, but the executors get their jars from our class path.
    Files.createDirectories(Path.of(System.getenv("SPARK_HOME"), "jars"));
    spark =
        new JavaSparkContext(
            conf.setMaster(master)
                .setAppName("test")
                .set("spark.ui.enabled", "false")
                .set("spark.log.level", "OFF")
                .set("spark.executor.memory", "512m")
                .set("spark.executor.extraClassPath", System.getProperty("java.class.path"))
                .set("spark.executor.extraJavaOptions", "-XX:TieredStopAtLevel=1")
                .set("spark.scheduler.barrier.maxConcurrentTasksCheck.interval", "1s")
                .set("spark.scheduler.barrier.maxConcurrentTasksCheck.maxFailures", "120"));
  }

  /** Returns a barrier stage with a task in every slot. */
  JavaRDD<String> stage(List<Integer> data, Task task) {
    return BarrierStage.mapPartitions(spark.parallelize(data, SLOTS), task);
  }

  /** Checks that every slot is free again, and that no executor holds anything of JCCL's. */
  void assertNothingIsLeft() throws Exception {
    JavaRDD<String> leftovers = stage(List.of(), _ -> leftovers().iterator());
    eventually(leftovers::collect, List.of());
  }

  static <T> void eventually(Callable<T> actual, T expected) throws Exception {
    Instant deadline = Instant.now().plus(Duration.ofSeconds(60));
    T seen = actual.call();
    while (!seen.equals(expected) && Instant.now().isBefore(deadline)) {
      Thread.sleep(50);
      seen = actual.call();
    }
    assertThat(seen).isEqualTo(expected);
  }

  /** Returns the threads, mappings and open files of this process that are JCCL's. */
  static List<String> leftovers() {
    List<String> all = new ArrayList<>();
    Thread.getAllStackTraces().keySet().forEach(thread -> all.add("thread " + thread.getName()));
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
      all.addAll(Files.readAllLines(Path.of("/proc/self/maps")));
      for (Path descriptor : descriptors.toList()) {
        all.addAll(targetOf(descriptor));
      }
    } catch (IOException e) {
      throw new AssertionError(e);
    }
    all.removeIf(thing -> !thing.startsWith("thread jccl") && !thing.contains("/dev/shm/jccl"));
    return all;
  }

  @Override
  public void close() {
    spark.close();
  }

  private static List<String> targetOf(Path descriptor) throws IOException {
    try {
      return List.of(Files.readSymbolicLink(descriptor).toString());
    } catch (NoSuchFileException _) {
      return List.of();
    }
  }
}
