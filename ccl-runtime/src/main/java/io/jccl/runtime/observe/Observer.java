package io.jccl.runtime.observe;

import io.jccl.runtime.call.Call;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import jdk.jfr.FlightRecorder;

/** Shows one rank's collective calls to whoever is looking. */
public record Observer(Supplier<String> communicator, Timeline timeline) {
  private static final boolean HAS_RECORDER = canUse("jdk.jfr");

  /**
   * How a call runs.
   *
   * @param modelSeconds 0 if the model cannot say
   */
  public record Way(String algorithm, boolean isOnDevice, double modelSeconds) {}

  /** Returns whether this JVM has one of the JDK's modules that JCCL can do without. */
  static boolean canUse(String module) {
    return ModuleLayer.boot()
        .findModule(module)
        .filter(Observer.class.getModule()::canRead)
        .isPresent();
  }

  public boolean isOn() {
    return timeline.isOn() || isRecording();
  }

  /** Runs a call, and returns whether it succeeded. */
  public boolean observe(Call call, Way way, long sequence, BooleanSupplier run) {
    long start = System.nanoTime();
    boolean succeeded =
        isRecording()
            ? Recording.around(this, call, way.algorithm, sequence, run)
            : run.getAsBoolean();
    if (timeline.isOn()) {
      timeline.addCall(
          call.kind(),
          "\"call\":"
              + sequence
              + ",\"bytes\":"
              + call.bytes()
              + ",\"algorithm\":\""
              + way.algorithm
              + "\",\"succeeded\":"
              + succeeded
              + ",\"device\":"
              + way.isOnDevice
              + ",\"modelNanos\":"
              + (long) (1e9 * way.modelSeconds),
          start);
    }
    return succeeded;
  }

  private static boolean isRecording() {
    return HAS_RECORDER && Recording.isOn();
  }

  /** A separate class, so that the JVM loads it only if it has the recorder's module. */
  private static final class Recording {
    /** Loading an event's class takes long, and can wait until there is a recorder. */
    static boolean isOn() {
      return FlightRecorder.isInitialized() && CollectiveEvent.isWanted();
    }

    static boolean around(
        Observer observer, Call call, String algorithm, long sequence, BooleanSupplier run) {
      var event = new CollectiveEvent();
      event.begin();
      event.succeeded = run.getAsBoolean();
      event.communicator = observer.communicator.get();
      event.rank = call.rank();
      event.sequence = sequence;
      event.collective = call.kind().toString();
      event.algorithm = algorithm;
      event.bytes = call.bytes();
      event.commit();
      return event.succeeded;
    }
  }
}
