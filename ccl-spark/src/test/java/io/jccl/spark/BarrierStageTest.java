package io.jccl.spark;

import static io.jccl.spark.Cluster.SLOTS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assumptions.assumeThat;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.Config;
import io.jccl.ReduceOp;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaFutureAction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Four tasks in one JVM, and then two in each of two executors. */
@ParameterizedClass
@ValueSource(strings = {"local[4]", "local-cluster[2,2,512]"})
class BarrierStageTest {
  private static Cluster cluster;

  @Parameter String master;
  @TempDir File marks;

  @BeforeParameterizedClassInvocation
  static void start(String master) throws IOException {
    cluster = new Cluster(master);
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    cluster.close();
  }

  @AfterEach
  void nothingIsLeft() throws Exception {
    cluster.assertNothingIsLeft();
  }

  @Test
  void twoJobsInARowEachGetACommunicatorThoughPartitionsAreEmpty() {
    assertThat(cluster.stage(List.of(1, 2, 3, 4, 5), BarrierStageTest::sum).collect())
        .containsExactly("0/4 15", "1/4 15", "2/4 15", "3/4 15");
    assertThat(cluster.stage(List.of(7), BarrierStageTest::sum).collect())
        .containsExactly("0/4 7", "1/4 7", "2/4 7", "3/4 7");
  }

  @Test
  void theCommunicatorLivesAsLongAsTheTasksIterator() {
    Cluster.Task lazy =
        _ -> {
          Communicator comm = BarrierStage.connect();
          assertThat(Cluster.leftovers())
              .anyMatch(thing -> thing.startsWith("thread"))
              .anyMatch(thing -> thing.contains("/dev/shm"));
          return Stream.of(1, 10).map(term -> "" + total(comm, term)).iterator();
        };
    assertThat(cluster.stage(List.of(), lazy).collect())
        .containsExactly("4", "40", "4", "40", "4", "40", "4", "40");
  }

  @Test
  @Tag("full")
  void settingsApplyButCannotMisplaceATask() {
    Cluster.Task onTwoNodes =
        _ -> {
          String node = "node" + TaskContext.getPartitionId() % 2;
          Config config = Config.builder().nodeId(node).rank(9).size(1).build();
          try (Communicator comm = BarrierStage.connect(config)) {
            return List.of(comm.nodeOf(comm.rank()) + " " + total(comm, comm.rank())).iterator();
          }
        };
    assertThat(cluster.stage(List.of(), onTwoNodes).collect())
        .containsExactly("0 6", "1 6", "0 6", "1 6");
  }

  @Test
  void aRetryStartsAfresh() {
    Cluster.Task failsOnce =
        _ -> {
          Communicator comm = BarrierStage.connect();
          int attempt = TaskContext.get().stageAttemptNumber();
          if (attempt == 0 && comm.rank() == 2) {
            throw new IllegalStateException("bad luck");
          }
          return List.of("attempt " + attempt + " " + total(comm, 1)).iterator();
        };
    // Spark retries a barrier stage only if another follows it.
    assertThat(cluster.stage(List.of(), failsOnce).repartition(1).collect())
        .isEqualTo(Collections.nCopies(SLOTS, "attempt 1 4"));
  }

  @Test
  @Tag("full")
  void aRetryOutlivesAnExecutorThatDied() {
    assumeThat(master).startsWith("local-cluster");
    Cluster.Task diesOnce =
        _ -> {
          Communicator comm = BarrierStage.connect();
          comm.barrier();
          if (TaskContext.get().stageAttemptNumber() == 0 && comm.rank() == 0) {
            Runtime.getRuntime().halt(1);
          }
          return List.of("" + total(comm, 1)).iterator();
        };
    assertThat(cluster.stage(List.of(), diesOnce).repartition(1).collect())
        .isEqualTo(Collections.nCopies(SLOTS, "4"));
  }

  @Test
  void whicheverTaskIsReportedNamesTheFirstCause() {
    Cluster.Task fails =
        _ -> {
          Communicator comm = BarrierStage.connect();
          comm.barrier();
          if (comm.rank() == 0) {
            throw new IllegalStateException("bad row 17");
          }
          return List.of("" + total(comm, 1)).iterator();
        };
    assertThatThrownBy(cluster.stage(List.of(), fails)::collect).hasMessageContaining("bad row 17");
  }

  @Test
  void cancellingEndsCallsEvenOnADerivedCommunicator() throws Exception {
    File started = marks;
    cancelOnceStarted(
        _ -> {
          Communicator world = BarrierStage.connect();
          try (Communicator pair = world.split(world.rank() / 2, 0).orElseThrow()) {
            mark(started);
            pair.receive(Buffer.of(new int[1]), 1 - pair.rank(), 0);
          }
          return Collections.emptyIterator();
        });
  }

  @Test
  void cancellingEndsTheWaitForATaskThatNeverConnects() throws Exception {
    File started = marks;
    cancelOnceStarted(
        _ -> {
          BarrierTaskContext task = BarrierTaskContext.get();
          if (task.partitionId() != 1) {
            mark(started);
            BarrierStage.connect(Config.builder().connectTimeout(Duration.ofHours(1)).build());
          } else {
            task.allGather("");
            // The others leave Spark's allGather up to a second later.
            LockSupport.parkNanos(Duration.ofMillis(1200).toNanos());
            mark(started);
          }
          return Collections.emptyIterator();
        });
  }

  @Test
  void anOrdinaryTaskIsToldToUseABarrierStage() {
    assertThatThrownBy(
            () -> cluster.spark.parallelize(List.of(1)).foreach(_ -> BarrierStage.connect()))
        .hasMessageContaining("Connect inside rdd.barrier().mapPartitions");
  }

  private void cancelOnceStarted(Cluster.Task task) throws Exception {
    JavaFutureAction<List<String>> job = cluster.stage(List.of(), task).collectAsync();
    Cluster.eventually(() -> marks.list().length, SLOTS);
    assertThat(job.cancel(false)).isTrue();
  }

  private static Iterator<String> sum(Iterator<Integer> partition) {
    Communicator comm = BarrierStage.connect();
    int[] own = {0};
    partition.forEachRemaining(term -> own[0] += term);
    int sum = total(comm, own[0]);
    return List.of(comm.rank() + "/" + comm.size() + " " + sum).iterator();
  }

  private static int total(Communicator comm, int term) {
    int[] sum = {term};
    comm.allReduce(Buffer.of(sum), ReduceOp.SUM);
    return sum[0];
  }

  private static void mark(File directory) throws IOException {
    Files.createFile(directory.toPath().resolve("" + TaskContext.getPartitionId()));
  }
}
