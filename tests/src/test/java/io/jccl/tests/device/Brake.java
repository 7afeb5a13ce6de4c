package io.jccl.tests.device;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.jccl.DeviceStream;
import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.PinnedMemory;
import io.jccl.cuda.driver.Releases;
import io.jccl.cuda.driver.Stream;
import java.lang.invoke.MethodHandles;
import jcuda.NativePointerObject;

/** Holds a stream back, as a long kernel of the program's would. */
final class Brake implements AutoCloseable {
  private final Context context;
  private final PinnedMemory word;
  private int turn;

  Brake(Context user) {
    this.context = user.gpu().retainContext();
    this.word = new PinnedMemory(context, Integer.BYTES);
    word.segment().fill((byte) 0);
  }

  static long handleOf(NativePointerObject object) throws ReflectiveOperationException {
    return (long)
        MethodHandles.privateLookupIn(NativePointerObject.class, MethodHandles.lookup())
            .findVarHandle(NativePointerObject.class, "nativePointer", long.class)
            .get(object);
  }

  void hold(DeviceStream stream) {
    Stream.wrap(context, stream.handle()).waitValue(word.deviceAddress(), ++turn);
  }

  void release() {
    JAVA_INT.varHandle().setVolatile(word.segment(), 0L, turn);
  }

  @Override
  public void close() {
    release();
    Releases.defer(word::close);
    Releases.defer(context::close);
  }
}
