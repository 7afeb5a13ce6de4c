// Initialisation, and what there is to know about a device.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver.h"
#include "identity.h"

pthread_mutex_t driver_lock = PTHREAD_MUTEX_INITIALIZER;

static bool initialized;
static int visible[MAX_DEVICES], visible_count;

static pthread_cond_t reopened = PTHREAD_COND_INITIALIZER;
static int waiting_threads;

int lock_driver(void) {
  pthread_mutex_lock(&driver_lock);
  while (waiting_threads > 0) pthread_cond_wait(&reopened, &driver_lock);
  return 0;
}

void keep_others_out(bool out) {
  waiting_threads += out ? 1 : -1;
  if (waiting_threads == 0) pthread_cond_broadcast(&reopened);
}

void leave(int *entered) { pthread_mutex_unlock(&driver_lock); }

CUresult admit(const char *call) {
  if (strcmp(call, "cuInit") == 0) {
    read_settings();
  } else {
    REQUIRE(initialized, CUDA_ERROR_NOT_INITIALIZED);
  }
  if (settings.counts) count_call(call);
  return injected_error(call);
}

bool is_device(CUdevice device) { return device >= 0 && device < visible_count; }

int physical_device(CUdevice device) { return visible[device]; }

// Returns the device that an index or the start of a UUID names, or -1.
static int device_named(const char *entry, size_t length) {
  for (int device = 0; device < settings.devices; device++) {
    char index[16], uuid[48];
    snprintf(index, sizeof index, "%d", device);
    snprintf(uuid, sizeof uuid, UUID_TEXT, device);
    bool is_uuid = length > strlen("GPU-") && strncmp(entry, uuid, length) == 0;
    if (is_uuid || (length == strlen(index) && strncmp(entry, index, length) == 0)) return device;
  }
  return -1;
}

// An entry that names no device ends the list, and a repeated one spoils it.
static CUresult find_visible_devices(void) {
  const char *list = getenv("CUDA_VISIBLE_DEVICES");
  visible_count = 0;
  for (; !list && visible_count < settings.devices; visible_count++) {
    visible[visible_count] = visible_count;
  }
  for (unsigned seen = 0; list && *list; list += *list == ',') {
    size_t length = strcspn(list, ",");
    int device = device_named(list, length);
    if (device < 0) break;
    REQUIRE(!(seen >> device & 1), CUDA_ERROR_INVALID_DEVICE);
    seen |= 1u << device;
    visible[visible_count++] = device;
    list += length;
  }
  return visible_count > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuInit(unsigned flags) {
  ENTER();
  REQUIRE(flags == 0, CUDA_ERROR_INVALID_VALUE);
  if (!initialized) TRY(find_visible_devices());
  initialized = true;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
  *version = CUDA_VERSION;
  return CUDA_SUCCESS;
}

// Of the functions that UCX asks for in this way, the emulator has one.
CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *status) {
  *function = strcmp(name, "cuCtxSetFlags") == 0 ? cuCtxSetFlags : NULL;
  if (status) {
    *status = *function ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  }
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
  ENTER();
  *count = visible_count;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  ENTER();
  REQUIRE(is_device(ordinal), CUDA_ERROR_INVALID_DEVICE);
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  ENTER();
  REQUIRE(is_device(device), CUDA_ERROR_INVALID_DEVICE);
  snprintf(name, size, "Emulated GPU");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) {
  ENTER();
  REQUIRE(is_device(device), CUDA_ERROR_INVALID_DEVICE);
  memset(uuid->bytes, UUID_FILLER, sizeof uuid->bytes);
  uuid->bytes[0] = visible[device];
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char *id, int size, CUdevice device) {
  ENTER();
  REQUIRE(is_device(device), CUDA_ERROR_INVALID_DEVICE);
  snprintf(id, size, "0000:%02X:00.0", FIRST_PCI_BUS + visible[device]);
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
  ENTER();
  REQUIRE(is_device(device), CUDA_ERROR_INVALID_DEVICE);
  *bytes = settings.memory_bytes;
  return CUDA_SUCCESS;
}

static int attribute_of(CUdevice device, CUdevice_attribute attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return settings.compute_capability / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return settings.compute_capability % 10;
    case CU_DEVICE_ATTRIBUTE_MPS_ENABLED: return settings.mps;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return 1024;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return 32;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: return FIRST_PCI_BUS + visible[device];
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return settings.multiprocessors;
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY: return 1;
    default: return 0;
  }
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  ENTER();
  REQUIRE(is_device(device), CUDA_ERROR_INVALID_DEVICE);
  *value = attribute_of(device, attribute);
  return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer) {
  ENTER();
  REQUIRE(is_device(device) && is_device(peer), CUDA_ERROR_INVALID_DEVICE);
  *can = device != peer && settings.peer_access;
  return CUDA_SUCCESS;
}

// JCuda was built for CUDA 12, where this name had no suffix.
#undef cuDeviceGetUuid
CUresult cuDeviceGetUuid(CUuuid *, CUdevice) __attribute__((alias("cuDeviceGetUuid_v2")));
