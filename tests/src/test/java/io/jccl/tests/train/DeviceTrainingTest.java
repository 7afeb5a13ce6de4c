package io.jccl.tests.train;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Communicator;
import io.jccl.tests.job.ProcessJob;
import java.io.IOException;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The contracts of training, on device buffers. */
@Tag("gpu")
class DeviceTrainingTest {
  /** Only between processes does a staged call return ahead of its stream. */
  @ParameterizedTest
  @ValueSource(strings = {"kernel", "direct", "staged"})
  void processesTrainAndRoute(String mode) throws IOException {
    ProcessJob job =
        new ProcessJob("2+1").environment("JCCL_CUDA_MODE", mode).environment("JCCL_BUFFSIZE", 1);
    assertThat(job.run(0, Rank.class)).containsExactly("right", "right", "right");
  }

  @Nested
  class Local extends LocalOperationsContract {
    Local() {
      super(Place.STAGED);
    }
  }

  @Nested
  class Buckets extends GradientsContract {
    Buckets() {
      super(Place.STAGED);
    }
  }

  @Nested
  class BucketOptions extends GradientOptionsContract {
    BucketOptions() {
      super(Place.STAGED);
    }
  }

  @Nested
  class Uneven extends UnevenDataContract {
    Uneven() {
      super(Place.STAGED);
    }
  }

  @Nested
  class Mixture extends ExpertsContract {
    Mixture() {
      super(Place.DIRECT);
    }
  }

  /** One rank's program. */
  static final class Rank {
    static void main() throws Exception {
      try (Communicator comm = Communicator.connect()) {
        Place.DIRECT.visit(comm, GradientsContract::trainOnUnevenBatches);
        Place.DIRECT.visit(comm, site -> Layer.random(site.size(), 7).check(site));
      }
      IO.println("right");
    }
  }
}
