// Device memory shared between processes: the importer opens the exporter's memory file.
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "driver.h"

typedef struct {
  pid_t process;
  int file, physical_device;
  size_t size;
  uint64_t inode;  // Tells the allocation from a later one with the same file number.
} Export;

_Static_assert(sizeof(Export) <= sizeof(CUipcMemHandle), "an export must fit in a handle");

CUresult cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr address) {
  ENTER_WITH(context);
  Region *region = region_at(address);
  struct stat status;
  REQUIRE(region && region->kind == DEVICE, CUDA_ERROR_INVALID_VALUE);
  REQUIRE(fstat(region->file, &status) == 0, CUDA_ERROR_MAP_FAILED);
  Export export;
  memset(&export, 0, sizeof export);  // UCX compares handles, padding and all.
  export.process = getpid();
  export.file = region->file;
  export.physical_device = physical_device(region->context->device);
  export.size = region->size;
  export.inode = status.st_ino;
  region->is_exported = true;
  memset(handle, 0, sizeof *handle);
  memcpy(handle, &export, sizeof export);
  return CUDA_SUCCESS;
}

static CUresult import(const Export *export, CUcontext context, Region **region) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/fd/%d", export->process, export->file);
  struct stat status;
  REQUIRE(stat(path, &status) == 0 && status.st_ino == export->inode, CUDA_ERROR_INVALID_HANDLE);
  int file = open(path, O_RDWR | O_CLOEXEC);
  REQUIRE(file >= 0, CUDA_ERROR_INVALID_HANDLE);
  flock(file, LOCK_SH);
  *region = map_device_memory(IMPORTED, context, file, export->size, export->physical_device);
  REQUIRE(*region, CUDA_ERROR_MAP_FAILED);
  (*region)->inode = export->inode;
  return CUDA_SUCCESS;
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *address, CUipcMemHandle handle, unsigned flags) {
  ENTER_WITH(context);
  Export export;
  memcpy(&export, &handle, sizeof export);
  REQUIRE(flags == CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS, CUDA_ERROR_INVALID_VALUE);
  REQUIRE(export.process != getpid(), CUDA_ERROR_INVALID_CONTEXT);
  REQUIRE(settings.peer_access || export.physical_device == physical_device(context->device),
          CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
  if (settings.allocation_synchronizes) TRY(synchronize_implicitly(context));
  Region *region = imported_region(export.inode, context);
  if (!region) TRY(import(&export, context, &region));
  region->opens++;
  *address = region->address;
  return CUDA_SUCCESS;
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
  ENTER_WITH(context);
  TRY(synchronize_implicitly(context));
  Region *region = region_at(address);
  REQUIRE(region && region->kind == IMPORTED && region->address == address,
          CUDA_ERROR_INVALID_VALUE);
  if (--region->opens == 0) remove_region(region);
  return CUDA_SUCCESS;
}
