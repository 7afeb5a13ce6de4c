// libnvidia-ml.so.1, as far as UCX and JCCL use it: the machine's GPUs and their NVLinks.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../driver/identity.h"

enum { SUCCESS, INVALID_ARGUMENT = 2, NOT_SUPPORTED = 3, NOT_FOUND = 6 };
enum { REMOTE_GPU = 0, REMOTE_SWITCH = 2 };
enum { LINKS = 12, SWITCH = -1, UNCONNECTED = -2 };

// A handle is the device's number plus one.
typedef uintptr_t Device;

typedef struct {
  char legacy_bus_id[16];
  unsigned domain, bus, device, device_id, subsystem_id;
  char bus_id[32];
} PciInfo;

static unsigned device_count(void) {
  const char *count = getenv("CUEMU_DEVICES");
  return count && *count ? atoi(count) : DEFAULT_DEVICES;
}

const char *nvmlErrorString(int error) {
  if (error == SUCCESS) return "Success";
  return error == NOT_SUPPORTED ? "Not Supported" : "Invalid Argument";
}

int nvmlInit_v2(void) { return SUCCESS; }

int nvmlShutdown(void) { return SUCCESS; }

int nvmlDeviceGetCount_v2(unsigned *count) {
  *count = device_count();
  return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Device *device) {
  *device = index + 1;
  return index < device_count() ? SUCCESS : INVALID_ARGUMENT;
}

int nvmlDeviceGetPciInfo_v3(Device device, PciInfo *pci) {
  *pci = (PciInfo){.bus = FIRST_PCI_BUS + device - 1};
  snprintf(pci->legacy_bus_id, sizeof pci->legacy_bus_id, "0000:%02X:00.0", pci->bus & 0xff);
  snprintf(pci->bus_id, sizeof pci->bus_id, "00000000:%02X:00.0", pci->bus & 0xff);
  return SUCCESS;
}

int nvmlDeviceGetFieldValues(Device device, int count, void *values) { return NOT_SUPPORTED; }

int nvmlDeviceGetHandleByPciBusId_v2(const char *bus_id, Device *device) {
  unsigned bus;
  if (sscanf(bus_id, "%*x:%x:", &bus) != 1) return INVALID_ARGUMENT;
  return nvmlDeviceGetHandleByIndex_v2(bus - FIRST_PCI_BUS, device) ? NOT_FOUND : SUCCESS;
}

// Returns the number of the GPU at the far end of a link, SWITCH or UNCONNECTED.
static int far_end(Device device, unsigned link) {
  const char *wiring = getenv("CUEMU_NVLINK") ?: "";
  unsigned own = device - 1, others = device_count() - 1;
  if (strcmp(wiring, "switch") == 0) return SWITCH;
  if (strcmp(wiring, "pairs") == 0 && (own ^ 1) <= others) return own ^ 1;
  if (strcmp(wiring, "mesh") == 0 && others > 0 && link < LINKS / others * others) {
    return (own + 1 + link % others) % device_count();
  }
  return UNCONNECTED;
}

int nvmlDeviceGetNvLinkState(Device device, unsigned link, int *is_active) {
  *is_active = far_end(device, link) != UNCONNECTED;
  return link < LINKS ? SUCCESS : INVALID_ARGUMENT;
}

int nvmlDeviceGetNvLinkRemoteDeviceType(Device device, unsigned link, int *type) {
  *type = far_end(device, link) == SWITCH ? REMOTE_SWITCH : REMOTE_GPU;
  return far_end(device, link) == UNCONNECTED ? NOT_SUPPORTED : SUCCESS;
}

// As in a virtual machine, a switch is not among the PCI devices.
int nvmlDeviceGetNvLinkRemotePciInfo_v2(Device device, unsigned link, PciInfo *pci) {
  int far = far_end(device, link);
  return far < 0 ? NOT_SUPPORTED : nvmlDeviceGetPciInfo_v3(far + 1, pci);
}

int nvmlDeviceGetGpuFabricInfo(Device device, void *info) { return NOT_SUPPORTED; }

int nvmlDeviceGetGpuFabricInfoV(Device device, void *info) { return NOT_SUPPORTED; }
