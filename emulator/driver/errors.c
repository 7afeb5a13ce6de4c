// The names of the errors that the emulator returns or can be asked to inject.
#include <string.h>

#include "driver.h"

#define ERROR(name, text) {CUDA_ERROR_##name, "CUDA_ERROR_" #name, text}

static const struct Error {
  CUresult code;
  const char *name, *text;
} ERRORS[] = {
    {CUDA_SUCCESS, "CUDA_SUCCESS", "no error"},
    ERROR(INVALID_VALUE, "invalid argument"),
    ERROR(OUT_OF_MEMORY, "out of memory"),
    ERROR(NOT_INITIALIZED, "initialization error"),
    ERROR(STUB_LIBRARY, "the driver is a stub library"),
    ERROR(DEVICE_UNAVAILABLE, "the device is busy or unavailable"),
    ERROR(NO_DEVICE, "no CUDA-capable device is detected"),
    ERROR(INVALID_DEVICE, "invalid device ordinal"),
    ERROR(INVALID_CONTEXT, "invalid device context"),
    ERROR(MAP_FAILED, "mapping failed"),
    ERROR(ECC_UNCORRECTABLE, "uncorrectable ECC error"),
    ERROR(PEER_ACCESS_UNSUPPORTED, "peer access is not supported between these devices"),
    ERROR(INVALID_PTX, "a PTX JIT compilation failed"),
    ERROR(UNSUPPORTED_PTX_VERSION, "the PTX is too new for this driver"),
    ERROR(INVALID_HANDLE, "invalid resource handle"),
    ERROR(ILLEGAL_STATE, "the operation cannot be performed in the present state"),
    ERROR(NOT_FOUND, "named symbol not found"),
    ERROR(NOT_READY, "device not ready"),
    ERROR(ILLEGAL_ADDRESS, "an illegal memory access was encountered"),
    ERROR(LAUNCH_OUT_OF_RESOURCES, "too many resources requested for launch"),
    ERROR(PEER_ACCESS_ALREADY_ENABLED, "peer access is already enabled"),
    ERROR(CONTEXT_IS_DESTROYED, "context is destroyed"),
    ERROR(HOST_MEMORY_ALREADY_REGISTERED, "the memory range is already mapped"),
    ERROR(HOST_MEMORY_NOT_REGISTERED, "the pointer is not to registered memory"),
    ERROR(MISALIGNED_ADDRESS, "misaligned address"),
    ERROR(LAUNCH_FAILED, "unspecified launch failure"),
    ERROR(NOT_PERMITTED, "operation not permitted"),
    ERROR(NOT_SUPPORTED, "operation not supported"),
    ERROR(SYSTEM_DRIVER_MISMATCH, "the driver and its kernel module do not match"),
    ERROR(STREAM_CAPTURE_UNSUPPORTED, "operation not permitted when stream is capturing"),
    ERROR(STREAM_CAPTURE_INVALIDATED, "operation failed due to a previous error during capture"),
    ERROR(STREAM_CAPTURE_MERGE, "operation would merge separate capture sequences"),
    ERROR(STREAM_CAPTURE_UNMATCHED, "capture was not ended in the stream that began it"),
    ERROR(STREAM_CAPTURE_UNJOINED, "capturing stream has unjoined work"),
    ERROR(STREAM_CAPTURE_ISOLATION, "dependency created on uncaptured work in another stream"),
    ERROR(STREAM_CAPTURE_IMPLICIT, "the legacy stream would depend on a capturing stream"),
    ERROR(CAPTURED_EVENT, "operation not permitted on an event recorded in a capturing stream"),
    ERROR(STREAM_CAPTURE_WRONG_THREAD, "capture was not ended in the thread that began it"),
    ERROR(UNKNOWN, "unknown error"),
};

static const struct Error *const END = ERRORS + sizeof ERRORS / sizeof *ERRORS;

static const struct Error *find(CUresult code) {
  for (const struct Error *error = ERRORS; error < END; error++) {
    if (error->code == code) return error;
  }
  return NULL;
}

CUresult error_named(const char *name) {
  for (const struct Error *error = ERRORS; error < END; error++) {
    if (strcmp(error->name, name) == 0) return error->code;
  }
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult code, const char **name) {
  *name = find(code) ? find(code)->name : NULL;
  return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult code, const char **text) {
  *text = find(code) ? find(code)->text : NULL;
  return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
