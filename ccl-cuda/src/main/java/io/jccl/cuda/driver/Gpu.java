package io.jccl.cuda.driver;

import static io.jccl.cuda.driver.Calls.check;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
import static jcuda.driver.CUresult.CUDA_SUCCESS;
import static jcuda.driver.JCudaDriver.cuDeviceCanAccessPeer;
import static jcuda.driver.JCudaDriver.cuDeviceGet;
import static jcuda.driver.JCudaDriver.cuDeviceGetAttribute;
import static jcuda.driver.JCudaDriver.cuDeviceGetName;
import static jcuda.driver.JCudaDriver.cuDeviceGetPCIBusId;
import static jcuda.driver.JCudaDriver.cuDeviceGetUuid;

import java.nio.ByteBuffer;
import java.util.Locale;
import java.util.UUID;
import jcuda.driver.CUdevice;
import jcuda.driver.CUuuid;

/** A GPU. Asking about it makes no context. */
public final class Gpu {
  /** An attribute that JCuda has no name for. */
  private static final int MPS_ENABLED = 133;

  private final int ordinal;
  final CUdevice device = new CUdevice();

  Gpu(int ordinal) {
    this.ordinal = ordinal;
    check("cuDeviceGet", () -> cuDeviceGet(device, ordinal));
  }

  /** Returns its number in this process, after {@code CUDA_VISIBLE_DEVICES}. */
  public int ordinal() {
    return ordinal;
  }

  /** Returns the model's name. */
  public String name() {
    byte[] name = new byte[256];
    check("cuDeviceGetName", () -> cuDeviceGetName(name, name.length - 1, device));
    String padded = new String(name, US_ASCII);
    return padded.substring(0, padded.indexOf('\0'));
  }

  /** Returns its PCI address as sysfs spells it, such as {@code 0000:3b:00.0}. */
  public String pciBusId() {
    String[] id = new String[1];
    check("cuDeviceGetPCIBusId", () -> cuDeviceGetPCIBusId(id, 32, device));
    return id[0].toLowerCase(Locale.ROOT);
  }

  /** Returns what identifies it across processes. The MIG instances of a GPU share it. */
  public UUID uuid() {
    CUuuid uuid = new CUuuid();
    check("cuDeviceGetUuid", () -> cuDeviceGetUuid(uuid, device));
    ByteBuffer bytes = ByteBuffer.wrap(uuid.bytes);
    return new UUID(bytes.getLong(0), bytes.getLong(Long.BYTES));
  }

  /** Returns whether it can reach the memory of that GPU directly, as it can its own. */
  public boolean canAccess(Gpu peer) {
    if (peer.ordinal == ordinal) {
      return true;
    }
    int[] can = new int[1];
    check("cuDeviceCanAccessPeer", () -> cuDeviceCanAccessPeer(can, device, peer.device));
    return can[0] != 0;
  }

  /** Returns its compute capability, such as 90. */
  public int computeCapability() {
    return 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
        + attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  }

  /** Returns the number of its multiprocessors. */
  public int multiprocessors() {
    return attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  }

  /** Returns whether MPS runs its processes' kernels at once. An old driver cannot tell. */
  public boolean hasMps() {
    int[] value = new int[1];
    int result = Calls.resultOf(() -> cuDeviceGetAttribute(value, MPS_ENABLED, device));
    return result == CUDA_SUCCESS && value[0] != 0;
  }

  /** Takes a reference to its primary context, the one that all frameworks in a process share. */
  public Context retainContext() {
    return new Context(this);
  }

  @Override
  public String toString() {
    return "GPU " + ordinal;
  }

  private int attribute(int attribute) {
    int[] value = new int[1];
    check("cuDeviceGetAttribute", () -> cuDeviceGetAttribute(value, attribute, device));
    return value[0];
  }
}
