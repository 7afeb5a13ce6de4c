package io.jccl.djl;

import io.jccl.Communicator;
import io.jccl.train.Elastic;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Supplier;

/** A {@link TrainingState} as an elastic job commits it. */
record CommittedState(TrainingState state, Supplier<Communicator> comm) implements Elastic.State {
  @Override
  public byte[] save() {
    var bytes = new ByteArrayOutputStream();
    try {
      state.write(comm.get(), new DataOutputStream(bytes));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  @Override
  public void restore(byte[] saved) {
    try {
      state.read(comm.get(), new DataInputStream(new ByteArrayInputStream(saved)), "The job");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
