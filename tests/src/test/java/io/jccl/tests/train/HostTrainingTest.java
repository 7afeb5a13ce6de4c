package io.jccl.tests.train;

import org.junit.jupiter.api.Nested;

/** The contracts of training, on host buffers. */
class HostTrainingTest {
  @Nested
  class Local extends LocalOperationsContract {
    Local() {
      super(Place.HOST);
    }
  }

  @Nested
  class Buckets extends GradientsContract {
    Buckets() {
      super(Place.HOST);
    }
  }

  @Nested
  class BucketOptions extends GradientOptionsContract {
    BucketOptions() {
      super(Place.HOST);
    }
  }

  @Nested
  class Uneven extends UnevenDataContract {
    Uneven() {
      super(Place.HOST);
    }
  }

  @Nested
  class Mixture extends ExpertsContract {
    Mixture() {
      super(Place.HOST);
    }
  }
}
