// Device memory and pinned host memory. A device address is mapped without any access, so the host
// crashes if it touches one; the bytes are in a memory file that is mapped elsewhere.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../ptx/ptx.h"
#include "driver.h"

// New memory is not zero on a GPU. Filling all of a huge allocation would only cost time.
enum { JUNK = 0xa5, MAX_JUNK_BYTES = 16 << 20, GUARD_BYTES = 4096 };

static Region *regions;

static Region *add_region(Region region) {
  static unsigned long long made;
  region.next = regions;
  region.id = ++made;
  regions = malloc(sizeof region);
  *regions = region;
  return regions;
}

Region *region_at(CUdeviceptr address) {
  Region *region = regions;
  while (region && address - region->address >= region->size) region = region->next;
  return region;
}

Region *imported_region(uint64_t inode, CUcontext context) {
  for (Region *region = regions; region; region = region->next) {
    if (region->kind == IMPORTED && region->inode == inode && region->context == context) {
      return region;
    }
  }
  return NULL;
}

static size_t marks_offset(size_t size) { return (size + BYTES_PER_MARK - 1) & -BYTES_PER_MARK; }

static size_t file_bytes(size_t size) {
  return marks_offset(size) + marks_offset(size) / BYTES_PER_MARK * sizeof(ReadMark);
}

Region *map_device_memory(int kind, CUcontext context, int file, size_t size, int physical_device) {
  char *bytes = mmap(NULL, file_bytes(size), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  void *address = mmap(NULL, size + GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (bytes == MAP_FAILED || address == MAP_FAILED) {
    if (bytes != MAP_FAILED) munmap(bytes, file_bytes(size));
    if (address != MAP_FAILED) munmap(address, size + GUARD_BYTES);
    close(file);
    return NULL;
  }
  return add_region((Region){.kind = kind, .context = context, .address = (CUdeviceptr)address,
                             .size = size, .bytes = bytes, .marks = bytes + marks_offset(size),
                             .file = file, .physical_device = physical_device});
}

// An importer holds a lock on the file, which its death ends too.
static bool is_open_elsewhere(const Region *region) {
  if (!region->is_exported) return false;
  if (flock(region->file, LOCK_EX | LOCK_NB) == 0) return flock(region->file, LOCK_UN);
  fprintf(stderr, "cuda emulator: 0x%llx is freed while another process has it open\n",
          region->address);
  return true;
}

void remove_region(Region *region) {
  Region **link = &regions;
  while (*link != region) link = &(*link)->next;
  *link = region->next;
  // UCX hooks munmap, and may call the driver from there.
  pthread_mutex_unlock(&driver_lock);
  if (region->kind == PINNED) munmap(region->bytes, region->size);
  if (is_on_device(region)) {
    munmap(region->bytes, file_bytes(region->size));
    munmap((void *)region->address, region->size + GUARD_BYTES);
    close(region->file);
  }
  free(region);
  pthread_mutex_lock(&driver_lock);
}

void remove_regions_of(CUcontext context) {
  for (Region *region = regions; region;) {
    if (region->context == context) {
      is_open_elsewhere(region);
      remove_region(region);
      region = regions;
    } else {
      region = region->next;
    }
  }
}

static size_t free_bytes(CUcontext context) {
  size_t bytes = settings.memory_bytes;
  for (Region *region = regions; region; region = region->next) {
    if (region->kind == DEVICE && region->context == context) bytes -= region->size;
  }
  return bytes;
}

static void fill_with_junk(Region *region) {
  memset(region->bytes, JUNK, region->size < MAX_JUNK_BYTES ? region->size : MAX_JUNK_BYTES);
}

static bool starts_region(CUdeviceptr address, int kind) {
  Region *region = region_at(address);
  return region && region->address == address && (int)region->kind == kind;
}

// Any device may be using host memory, but only its own device and its peers use device memory.
static CUresult release(CUdeviceptr address, int kind, CUresult refusal) {
  REQUIRE(starts_region(address, kind), refusal);
  CUcontext owner = region_at(address)->context;
  TRY(check_unsafe_call());
  synchronize_users_of(kind == DEVICE ? owner : NULL);
  TRY(owner->fault);
  REQUIRE(starts_region(address, kind) && !is_open_elsewhere(region_at(address)), refusal);
  remove_region(region_at(address));
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *available, size_t *total) {
  ENTER_WITH(context);
  *available = free_bytes(context);
  *total = settings.memory_bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
  ENTER_WITH(context);
  REQUIRE(size > 0, CUDA_ERROR_INVALID_VALUE);
  TRY(check_unsafe_call());
  if (settings.allocation_synchronizes) TRY(synchronize_implicitly(context));
  REQUIRE(size <= free_bytes(context), CUDA_ERROR_OUT_OF_MEMORY);
  int file = memfd_create("emulated-gpu", MFD_CLOEXEC);
  REQUIRE(file >= 0, CUDA_ERROR_OUT_OF_MEMORY);
  if (ftruncate(file, file_bytes(size)) != 0) {
    close(file);
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  Region *region = map_device_memory(DEVICE, context, file, size, physical_device(context->device));
  REQUIRE(region, CUDA_ERROR_OUT_OF_MEMORY);
  fill_with_junk(region);
  *address = region->address;
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  ENTER();
  return address ? release(address, DEVICE, CUDA_ERROR_INVALID_VALUE) : CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **pointer, size_t size, unsigned flags) {
  ENTER_WITH(context);
  REQUIRE(size > 0, CUDA_ERROR_INVALID_VALUE);
  TRY(check_unsafe_call());
  if (settings.allocation_synchronizes) TRY(synchronize_implicitly(context));
  char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(bytes != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
  fill_with_junk(add_region((Region){.kind = PINNED, .context = context,
                                     .address = (CUdeviceptr)bytes, .size = size, .bytes = bytes}));
  *pointer = bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *pointer) {
  ENTER();
  return release((CUdeviceptr)pointer, PINNED, CUDA_ERROR_INVALID_VALUE);
}

CUresult cuMemHostRegister(void *pointer, size_t size, unsigned flags) {
  ENTER_WITH(context);
  CUdeviceptr address = (CUdeviceptr)pointer;
  REQUIRE(pointer && size > 0, CUDA_ERROR_INVALID_VALUE);
  TRY(check_unsafe_call());
  if (settings.allocation_synchronizes) TRY(synchronize_implicitly(context));
  for (Region *region = regions; region; region = region->next) {
    if (address < region->address + region->size && region->address < address + size) {
      return region->kind == REGISTERED ? CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
                                        : CUDA_ERROR_INVALID_VALUE;
    }
  }
  add_region((Region){
      .kind = REGISTERED, .context = context, .address = address, .size = size, .bytes = pointer});
  return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *pointer) {
  ENTER();
  return release((CUdeviceptr)pointer, REGISTERED, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
}
