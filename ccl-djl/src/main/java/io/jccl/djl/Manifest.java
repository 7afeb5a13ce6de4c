package io.jccl.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import io.jccl.parallel.Codec;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/**
 * All of a {@link TrainingState} but its tensors' bytes. Checkpoints store it, so a change of its
 * codec needs a new version of them.
 *
 * @param optimizer the simple name of its class
 * @param updates the most that any parameter has had
 */
record Manifest(Position position, String optimizer, int updates, List<Entry> tensors) {
  static final Codec<Manifest> CODEC = Codec.of(Manifest::write, Manifest::read);

  private static final Codec<List<Entry>> ENTRIES = Codec.of(Entry::write, Entry::read).list();

  /**
   * A tensor.
   *
   * @param slot the optimizer's field, or nothing for the parameter itself
   * @param updates the parameter's, or -1 if it has had none
   */
  record Entry(String parameter, String slot, DataType type, Shape shape, int updates) {
    static Entry of(String parameter, String slot, NDArray tensor, int updates) {
      return new Entry(parameter, slot, tensor.getDataType(), tensor.getShape(), updates);
    }

    static Entry read(DataInput in) throws IOException {
      return new Entry(
          in.readUTF(),
          in.readUTF(),
          DataType.valueOf(in.readUTF()),
          new Shape(Codec.LONG.list().read(in)),
          in.readInt());
    }

    void write(DataOutput out) throws IOException {
      out.writeUTF(parameter);
      out.writeUTF(slot);
      out.writeUTF(type.name());
      Codec.LONG.list().write(Arrays.stream(shape.getShape()).boxed().toList(), out);
      out.writeInt(updates);
    }

    boolean isParameter() {
      return slot.isEmpty();
    }

    @Override
    public String toString() {
      return "%s, %s of %s".formatted(parameter, shape, type);
    }
  }

  List<String> describeParameters() {
    return tensors.stream().filter(Entry::isParameter).map(Entry::toString).toList();
  }

  private static Manifest read(DataInput in) throws IOException {
    return new Manifest(Position.read(in), in.readUTF(), in.readInt(), ENTRIES.read(in));
  }

  private void write(DataOutput out) throws IOException {
    position.write(out);
    out.writeUTF(optimizer);
    out.writeInt(updates);
    ENTRIES.write(tensors, out);
  }
}
