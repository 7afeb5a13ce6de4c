package io.jccl.djl;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.util.Pair;
import ai.djl.util.RandomUtils;
import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DeviceStream;
import io.jccl.JcclException;
import io.jccl.djl.Manifest.Entry;
import io.jccl.parallel.Values;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** All that training needs to go on: the parameters, the optimizer's state and the position. */
final class TrainingState {
  private static final int PIECE_BYTES = 1 << 20;

  private final Model model;
  private final OptimizerState optimizer;
  private Position position = new Position(RandomUtils.RANDOM.nextLong(), 0, 0, Position.Pass.NONE);

  private record Tensor(Entry entry, NDArray array) {}

  TrainingState(Model model, Optimizer optimizer) {
    this.model = model;
    this.optimizer = OptimizerState.of(optimizer);
  }

  Position position() {
    return position;
  }

  void moveTo(Position reached) {
    position = reached;
  }

  Optimizer optimizer() {
    return optimizer.optimizer();
  }

  List<Parameter> parameters() {
    return List.copyOf(parametersByName().values());
  }

  boolean isInitialized() {
    return parameters().stream().allMatch(Parameter::isInitialized);
  }

  void requireSavable() {
    optimizer.requireWhole();
  }

  /** Collectively gives all ranks that of rank 0. */
  void spread(Communicator comm) {
    Manifest first = Values.of(comm, Manifest.CODEC).broadcast(manifestOf(tensors()), 0);
    List<Buffer> memories = new ArrayList<>();
    List<NDArray> arrays = new ArrayList<>();
    AllRanks.attempt(
        comm,
        "The model cannot be trained",
        () -> {
          if (comm.rank() != 0) {
            adopt(first, "rank 0");
          }
          tensors().forEach(tensor -> arrays.add(tensor.array));
          arrays.forEach(array -> memories.add(Tensors.bytesOf(comm, array)));
        });
    for (int i = 0; i < arrays.size(); i++) {
      Tensors.callsFor(comm, arrays.get(i)).broadcast(memories.get(i), 0);
    }
  }

  void write(Communicator comm, DataOutput out) throws IOException {
    List<Tensor> tensors = tensors();
    Manifest.CODEC.write(manifestOf(tensors), out);
    byte[] piece = new byte[PIECE_BYTES];
    for (Tensor tensor : tensors) {
      for (Buffer memory : piecesOf(comm, tensor.array)) {
        copy(comm, tensor.array, memory, Buffer.of(piece).slice(0, memory.count()));
        out.write(piece, 0, (int) memory.count());
      }
    }
  }

  /** Takes what {@link #write} wrote or, if that is of another model, changes nothing. */
  void read(Communicator comm, DataInput in, String source) throws IOException {
    adopt(Manifest.CODEC.read(in), source);
    byte[] piece = new byte[PIECE_BYTES];
    for (Tensor tensor : tensors()) {
      for (Buffer memory : piecesOf(comm, tensor.array)) {
        in.readFully(piece, 0, (int) memory.count());
        copy(comm, tensor.array, Buffer.of(piece).slice(0, memory.count()), memory);
      }
    }
  }

  /** Takes all but the bytes, after which {@link #tensors} are those of the manifest. */
  private void adopt(Manifest manifest, String source) {
    requireSameModel(manifest, source);
    Map<String, Parameter> parameters = parametersByName();
    position = manifest.position();
    optimizer.reset(manifest.updates());
    for (Entry entry : manifest.tensors()) {
      Parameter parameter = Objects.requireNonNull(parameters.get(entry.parameter()));
      if (entry.updates() >= 0) {
        optimizer.updateCounts().put(parameter.getId(), entry.updates());
      }
      if (!entry.isParameter()) {
        Device device = parameter.getArray().getDevice();
        NDArray tensor = model.getNDManager().zeros(entry.shape(), entry.type(), device);
        tensor.detach(); // As DJL's optimizers do.
        Objects.requireNonNull(optimizer.slots().get(entry.slot()))
            .put(parameter.getId(), new ConcurrentHashMap<>(Map.of(device, tensor)));
      }
    }
  }

  private void requireSameModel(Manifest theirs, String source) {
    Manifest ours = manifestOf(tensors());
    List<String> here = new ArrayList<>(ours.describeParameters());
    List<String> there = new ArrayList<>(theirs.describeParameters());
    here.addAll(List.of("no more parameters", "the optimizer " + ours.optimizer()));
    there.addAll(List.of("no more parameters", "the optimizer " + theirs.optimizer()));
    for (Entry entry : theirs.tensors()) {
      if (!entry.isParameter() && !optimizer.slots().containsKey(entry.slot())) {
        here.add("no such state");
        there.add("the optimizer's state " + entry.slot());
      }
    }
    for (int i = 0; i < Math.min(here.size(), there.size()); i++) {
      if (!here.get(i).equals(there.get(i))) {
        throw new JcclException(
            "%s has %s, where this trainer has %s.".formatted(source, there.get(i), here.get(i)));
      }
    }
  }

  private Manifest manifestOf(List<Tensor> tensors) {
    return new Manifest(
        position,
        optimizer().getClass().getSimpleName(),
        optimizer.updates(),
        tensors.stream().map(Tensor::entry).toList());
  }

  private List<Tensor> tensors() {
    List<Tensor> tensors = new ArrayList<>();
    parametersByName()
        .forEach(
            (name, parameter) -> {
              int updates = optimizer.updateCounts().getOrDefault(parameter.getId(), -1);
              NDArray weight = parameter.getArray();
              tensors.add(new Tensor(Entry.of(name, "", weight, updates), weight));
              optimizer
                  .slots()
                  .forEach(
                      (slot, byId) -> {
                        NDArray own =
                            byId.getOrDefault(parameter.getId(), Map.of()).get(weight.getDevice());
                        if (own != null) {
                          tensors.add(new Tensor(Entry.of(name, slot, own, updates), own));
                        }
                      });
            });
    return tensors;
  }

  /** Returns a parameter that several blocks share once. */
  private Map<String, Parameter> parametersByName() {
    Map<String, Parameter> byName = new LinkedHashMap<>();
    Set<String> ids = new HashSet<>();
    for (Pair<String, Parameter> pair : model.getBlock().getParameters()) {
      if (ids.add(pair.getValue().getId())) {
        // Nothing makes DJL's names unique.
        String name =
            byName.containsKey(pair.getKey()) ? pair.getKey() + "#" + ids.size() : pair.getKey();
        byName.put(name, pair.getValue());
      }
    }
    return byName;
  }

  private static List<Buffer> piecesOf(Communicator comm, NDArray tensor) {
    Buffer bytes = Tensors.bytesOf(comm, tensor);
    List<Buffer> pieces = new ArrayList<>();
    for (long at = 0; at < bytes.count(); at += PIECE_BYTES) {
      pieces.add(bytes.slice(at, Math.min(PIECE_BYTES, bytes.count() - at)));
    }
    return pieces;
  }

  private static void copy(Communicator comm, NDArray tensor, Buffer from, Buffer to) {
    DeviceStream stream = Tensors.streamOf(comm, tensor).orElse(null);
    if (stream == null) {
      to.segment().copyFrom(from.segment());
    } else {
      stream.copy(from, to);
    }
  }
}
