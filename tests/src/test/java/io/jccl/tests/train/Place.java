package io.jccl.tests.train;

import io.jccl.Communicator;
import io.jccl.DeviceStream;
import io.jccl.tests.job.ThreadJob;
import io.jccl.tests.job.ThreadJob.Action;

/** Where the buffers of a job of threads lie. */
enum Place {
  HOST,
  KERNEL,
  DIRECT,
  STAGED;

  /** Has the ranks of a layout, as {@link ThreadJob#of} takes it, do something. */
  void run(String layout, Action<Site> action) {
    try (ThreadJob job = connect(layout)) {
      job.run(comm -> visit(comm, action));
    }
  }

  ThreadJob connect(String layout) {
    if (this == KERNEL) {
      return ThreadJob.of(layout, config -> config.cudaMode("kernel").bufferMegabytes(1));
    }
    String mode = this == DIRECT ? "direct" : "staged";
    return this == HOST
        ? ThreadJob.of(layout)
        : ThreadJob.of(
            layout,
            config -> config.cudaDevice(0).cudaMode(mode).network("ucx").bufferMegabytes(1));
  }

  void visit(Communicator comm, Action<Site> action) throws Exception {
    try (DeviceStream stream = this == HOST ? null : comm.device().newStream()) {
      action.run(new Site(comm, stream));
    }
  }
}
