package io.jccl.tests.collective;

import io.jccl.Communicator;
import io.jccl.DeviceStream;
import io.jccl.runtime.call.CallKind;
import java.util.Random;

/** Collective calls for tests in other packages. */
public final class RandomCalls {
  private RandomCalls() {}

  /** Makes the call that comes next by chance, and throws an AssertionError if it is wrong. */
  public static void next(Communicator comm, Random random) {
    CallKind kind = Trial.KINDS.get(random.nextInt(Trial.KINDS.size()));
    Performance.of(Trial.random(kind, comm.size(), Trial.DEFAULTS, random), comm);
  }

  /** Likewise on the GPU, which has been set up; one call in three is replayed from a graph. */
  public static void next(Communicator comm, DeviceStream stream, Random random) {
    CallKind kind = Trial.KINDS.get(random.nextInt(Trial.KINDS.size()));
    Trial trial = Trial.random(kind, comm.size(), Trial.DEFAULTS, random);
    if (random.nextInt(3) == 0) {
      Performance.replaying(trial, comm, stream);
    } else {
      Performance.of(trial, comm, stream);
    }
  }
}
