// Copies, memsets, and the writing and awaiting of words. An address is checked when the work is
// enqueued, and again when it runs, which catches memory that was freed in between.
#include <string.h>
#include <unistd.h>

#include "driver.h"

// Pageable host memory is whatever lies in no region.
typedef struct {
  CUdeviceptr address;
  bool is_pageable;
} Place;

typedef struct {
  Place to, from;
  size_t size;
  uint32_t value;
  unsigned flags;
} Transfer;

static char *find_bytes(Place place, size_t size) {
  if (place.is_pageable) return (char *)place.address;
  Region *region = region_at(place.address);
  if (!region || size > region->size - (place.address - region->address)) return NULL;
  return region->bytes + (place.address - region->address);
}

// For work, which runs without the lock. After a fault nothing can be found, which ends a wait.
static char *bytes_at(CUcontext context, Place place, size_t size) {
  pthread_mutex_lock(&driver_lock);
  char *bytes = context->fault ? NULL : find_bytes(place, size);
  pthread_mutex_unlock(&driver_lock);
  return bytes;
}

static CUresult copy(CUcontext context, void *argument) {
  Transfer *t = argument;
  char *to = bytes_at(context, t->to, t->size), *from = bytes_at(context, t->from, t->size);
  REQUIRE(to && from, CUDA_ERROR_ILLEGAL_ADDRESS);
  memmove(to, from, t->size);
  return CUDA_SUCCESS;
}

static CUresult fill(CUcontext context, void *argument) {
  Transfer *t = argument;
  char *to = bytes_at(context, t->to, t->size);
  REQUIRE(to, CUDA_ERROR_ILLEGAL_ADDRESS);
  memset(to, t->value, t->size);
  return CUDA_SUCCESS;
}

static CUresult write_word(CUcontext context, void *argument) {
  Transfer *t = argument;
  _Atomic uint32_t *word = (void *)bytes_at(context, t->to, t->size);
  REQUIRE(word, CUDA_ERROR_ILLEGAL_ADDRESS);
  *word = t->value;
  return CUDA_SUCCESS;
}

static bool satisfies(uint32_t word, const Transfer *t) {
  switch (t->flags) {
    case CU_STREAM_WAIT_VALUE_GEQ: return (int32_t)(word - t->value) >= 0;
    case CU_STREAM_WAIT_VALUE_EQ: return word == t->value;
    case CU_STREAM_WAIT_VALUE_AND: return (word & t->value) != 0;
    default: return ~(word | t->value) != 0;
  }
}

static CUresult await_word(CUcontext context, void *argument) {
  Transfer *t = argument;
  for (unsigned micros = 1;; micros += micros < 500) {
    _Atomic uint32_t *word = (void *)bytes_at(context, t->to, t->size);
    REQUIRE(word, CUDA_ERROR_ILLEGAL_ADDRESS);
    if (satisfies(*word, t)) return CUDA_SUCCESS;
    usleep(micros);
  }
}

static Place anywhere(CUdeviceptr address) { return (Place){address, !region_at(address)}; }

static Place mapped(CUdeviceptr address) { return (Place){address, false}; }

// Even an asynchronous copy waits for its stream if it is from host to host, or of pageable memory.
static bool is_done_by_host(const Transfer *t) {
  return t->to.is_pageable || t->from.is_pageable ||
         !(is_on_device(region_at(t->to.address)) || is_on_device(region_at(t->from.address)));
}

static CUresult start(CUstream stream, Work *work, Transfer t, bool waits) {
  TRY(resolve_stream(&stream));
  TRY(check_capture_state(stream));
  if (t.size == 0) return CUDA_SUCCESS;
  REQUIRE(find_bytes(t.to, t.size), CUDA_ERROR_INVALID_VALUE);
  REQUIRE(work != copy || find_bytes(t.from, t.size), CUDA_ERROR_INVALID_VALUE);
  waits = waits || (work == copy && is_done_by_host(&t));
  if (waits) TRY(check_not_capturing(stream));
  enqueue(stream, (Mark){0}, work, &t, sizeof t);
  if (!waits) return CUDA_SUCCESS;
  await(end_of(stream));
  return stream->handle.context->fault;
}

static CUresult start_copy(CUstream stream, Place to, Place from, size_t size, bool waits) {
  return start(stream, copy, (Transfer){.to = to, .from = from, .size = size}, waits);
}

static CUresult start_fill(CUstream stream, CUdeviceptr to, unsigned char value, size_t size) {
  return start(stream, fill, (Transfer){.to = mapped(to), .size = size, .value = value}, false);
}

static CUresult start_on_word(CUstream stream, Work *work, CUdeviceptr address, uint32_t value,
                              unsigned flags) {
  REQUIRE(address % sizeof value == 0, CUDA_ERROR_INVALID_VALUE);
  Transfer t = {.to = mapped(address), .size = sizeof value, .value = value, .flags = flags};
  return start(stream, work, t, false);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  ENTER_WITH(context);
  return start_copy(stream, anywhere(to), anywhere(from), size, false);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  ENTER_WITH(context);
  return start_copy(stream, mapped(to), mapped(from), size, false);
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
  ENTER_WITH(context);
  return start_copy(CU_STREAM_LEGACY, anywhere(to), anywhere(from), size, true);
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size) {
  ENTER_WITH(context);
  return start_copy(CU_STREAM_LEGACY, mapped(to), anywhere((CUdeviceptr)from), size, true);
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size) {
  ENTER_WITH(context);
  return start_copy(CU_STREAM_LEGACY, anywhere((CUdeviceptr)to), mapped(from), size, true);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) {
  ENTER_WITH(context);
  return start_fill(stream, to, value, size);
}

// Despite its name, this does not wait either.
CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t size) {
  ENTER_WITH(context);
  return start_fill(CU_STREAM_LEGACY, to, value, size);
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr address, cuuint32_t value,
                              unsigned flags) {
  ENTER_WITH(context);
  return start_on_word(stream, write_word, address, value, flags);
}

CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr address, cuuint32_t value,
                             unsigned flags) {
  ENTER_WITH(context);
  REQUIRE(flags <= CU_STREAM_WAIT_VALUE_NOR, CUDA_ERROR_NOT_SUPPORTED);
  return start_on_word(stream, await_word, address, value, flags);
}
