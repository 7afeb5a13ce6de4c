package io.jccl.tests.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.parallel.DistributedArray;
import io.jccl.tests.job.ProcessJob;
import io.jccl.train.Gradients;
import org.junit.jupiter.api.Test;

/** A job in which one rank's locale has digits of its own. */
class LocaleTest {
  @Test
  void layoutsMatchAndMessagesHaveTheSameDigits() throws Exception {
    ProcessJob job =
        new ProcessJob("1+1")
            .environment("JCCL_NET", "tcp")
            .environment(1, "JDK_JAVA_OPTIONS", "-Duser.language=fa");
    assertThat(job.run(0, Rank.class))
        .containsExactlyInAnyOrder(
            "rank 0 of 2 on communicator \"world\"", "rank 1 of 2 on communicator \"world\"");
  }

  static final class Rank {
    static void main() {
      try (Communicator comm = Communicator.connect();
          Gradients _ = Gradients.builder(comm, DataType.FLOAT32).add(100).build();
          DistributedArray _ = DistributedArray.create(comm, DataType.INT64, 3, 5)) {
        IO.println(comm);
      }
    }
  }
}
