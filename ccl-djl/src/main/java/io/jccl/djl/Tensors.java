package io.jccl.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.pytorch.engine.PtNDArray;
import io.jccl.Buffer;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.DeviceStream;
import java.util.Optional;

/** PyTorch's tensors as buffers, for calls of your own. Nothing here copies one. */
public final class Tensors {
  private Tensors() {}

  /**
   * Views a tensor's own memory, on the host or on this rank's GPU. The view must not outlive the
   * tensor, or be used after its {@code set}, which gives it other memory.
   *
   * @throws IllegalArgumentException if it is another engine's, sparse, not contiguous, on another
   *     device, or of a type that JCCL lacks
   */
  public static Buffer memoryOf(Communicator comm, NDArray tensor) {
    DataType type = typeOf(tensor);
    return view(comm, tensor, type, tensor.size());
  }

  /** Returns the calls that take a tensor's memory: for a GPU, those on PyTorch's stream. */
  public static Collectives callsFor(Communicator comm, NDArray tensor) {
    return streamOf(comm, tensor).map(comm::on).orElse(comm);
  }

  static Buffer bytesOf(Communicator comm, NDArray tensor) {
    return view(comm, tensor, DataType.INT8, tensor.size() * tensor.getDataType().getNumOfBytes());
  }

  static Optional<DeviceStream> streamOf(Communicator comm, NDArray tensor) {
    return tensor.getDevice().isGpu()
        ? Optional.of(comm.device().wrapStream(Libtorch.currentStream(gpuOf(comm, tensor))))
        : Optional.empty();
  }

  static long addressOf(NDArray tensor) {
    long handle = ofPyTorch(tensor).getHandle();
    if (tensor.isSparse()) {
      throw refusal(tensor, "it is sparse");
    }
    long[] sizes = tensor.getShape().getShape();
    long[] strides = Libtorch.stridesOf(handle, sizes.length);
    long expected = 1;
    for (int axis = sizes.length - 1; axis >= 0 && tensor.size() > 0; axis--) {
      if (sizes[axis] > 1 && strides[axis] != expected) {
        throw refusal(tensor, "its elements do not lie in order, as after a transpose or a slice");
      }
      expected *= sizes[axis];
    }
    return Libtorch.addressOf(handle);
  }

  static PtNDArray ofPyTorch(NDArray tensor) {
    if (tensor instanceof PtNDArray own) {
      return own;
    }
    throw refusal(tensor, "it is a " + tensor.getClass().getName() + ", and not PyTorch's");
  }

  private static Buffer view(Communicator comm, NDArray tensor, DataType type, long count) {
    long address = addressOf(tensor);
    if (tensor.getDevice().isGpu()) {
      var _ = gpuOf(comm, tensor);
      return comm.device().wrap(address, type, count);
    }
    if (!tensor.getDevice().equals(ai.djl.Device.cpu())) {
      throw refusal(tensor, "it is on " + tensor.getDevice());
    }
    return Buffer.of(Libtorch.hostMemory(address, count * type.byteSize()), type);
  }

  private static int gpuOf(Communicator comm, NDArray tensor) {
    int own = comm.device().ordinal();
    if (tensor.getDevice().getDeviceId() != own) {
      throw refusal(
          tensor,
          "it is on %s, and this rank has GPU %s. Make the model on Device.gpu(comm.device().ordinal())"
              .formatted(tensor.getDevice(), own));
    }
    return own;
  }

  private static DataType typeOf(NDArray tensor) {
    return switch (tensor.getDataType()) {
      case FLOAT16 -> DataType.FLOAT16;
      case BFLOAT16 -> DataType.BFLOAT16;
      case FLOAT32 -> DataType.FLOAT32;
      case FLOAT64 -> DataType.FLOAT64;
      case INT8 -> DataType.INT8;
      case UINT8, BOOLEAN -> DataType.UINT8;
      case INT16 -> DataType.INT16;
      case INT32 -> DataType.INT32;
      case INT64 -> DataType.INT64;
      default -> throw refusal(tensor, "it holds " + tensor.getDataType());
    };
  }

  private static IllegalArgumentException refusal(NDArray tensor, String reason) {
    String name = tensor.getName() == null ? "" : tensor.getName() + " ";
    return new IllegalArgumentException(
        "The memory of the tensor %s%s cannot be used: %s."
            .formatted(name, tensor.getShape(), reason));
  }
}
