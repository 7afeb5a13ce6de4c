package io.jccl.train;

import io.jccl.DeviceEvent;
import io.jccl.DeviceStream;
import java.util.Optional;

/**
 * A step that goes into a graph. Whoever completes a bucket enqueues its reduction, which forks
 * from the capture there and joins it again at the end.
 */
final class CapturedStep implements Step {
  private final Reducer reducer;
  private final Reducer.Pass pass;
  private final Readiness readiness;
  private final DeviceStream stream;
  private int enqueued;

  CapturedStep(Reducer reducer, Reducer.Pass pass, Readiness readiness, DeviceStream stream) {
    this.reducer = reducer;
    this.pass = pass;
    this.readiness = readiness;
    this.stream = stream;
  }

  @Override
  public synchronized boolean mark(int parameter) {
    boolean isNew = readiness.mark(parameter);
    while (readiness.isReady(enqueued)) {
      Optional<DeviceEvent> computed = readiness.eventOf(enqueued);
      reducer.reduce(pass, enqueued++, computed);
    }
    return isNew;
  }

  @Override
  public synchronized boolean await(int bucket) {
    readiness.requireReadyThrough(bucket);
    reducer.lead(stream);
    return true;
  }

  @Override
  public synchronized Reducer.Outcome await() {
    if (enqueued > 0) {
      reducer.joinInto(stream);
    }
    return reducer.end(pass);
  }

  @Override
  public void abandon() {
    // Nothing runs until the graph is launched.
  }
}
