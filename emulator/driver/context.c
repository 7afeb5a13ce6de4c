// Primary contexts, and each thread's stack of current ones.
#include "driver.h"

enum { MAX_DEPTH = 64 };

static struct CUctx_st contexts[MAX_DEVICES];
static _Thread_local CUcontext stack[MAX_DEPTH];
static _Thread_local int depth;

static bool is_context(CUcontext context) {
  return context >= contexts && context < contexts + MAX_DEVICES;
}

CUresult current_context(CUcontext *context) {
  REQUIRE(depth > 0, CUDA_ERROR_INVALID_CONTEXT);
  *context = stack[depth - 1];
  REQUIRE((*context)->references > 0, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return (*context)->fault;
}

Handle new_handle(int kind, CUcontext context) {
  return (Handle){kind, context, context->generation};
}

bool is_live(const void *object, int kind) {
  const Handle *handle = object;
  return handle && (int)handle->kind == kind && handle->generation == handle->context->generation;
}

static CUresult synchronize_context(CUcontext context) {
  // Waiting lets other threads in, and what they enqueue meanwhile must not be waited for.
  int count = 0;
  for (CUstream stream = context->streams; stream; stream = stream->next) count++;
  Mark ends[count + 1], *end = ends;
  for (CUstream stream = context->streams; stream; stream = stream->next) *end++ = end_of(stream);
  while (end > ends) await(*--end);
  return context->fault;
}

CUresult synchronize_implicitly(CUcontext context) {
  keep_others_out(true);
  CUresult fault = synchronize_context(context);
  keep_others_out(false);
  return fault;
}

void synchronize_users_of(CUcontext owner) {
  for (CUcontext it = contexts; it < contexts + MAX_DEVICES; it++) {
    if (!owner || it == owner || it->peers >> owner->device & 1) synchronize_implicitly(it);
  }
}

bool has_peers(CUcontext owner) {
  for (CUcontext it = contexts; it < contexts + MAX_DEVICES; it++) {
    if (it->peers >> owner->device & 1) return true;
  }
  return false;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  ENTER();
  REQUIRE(is_device(device), CUDA_ERROR_INVALID_DEVICE);
  *context = &contexts[device];
  contexts[device].device = device;
  contexts[device].references++;
  return CUDA_SUCCESS;
}

static void reset(CUcontext context) {
  for (CUstream stream = context->streams; stream; stream = stream->next) retire_queue(stream);
  remove_regions_of(context);
  context->streams = context->legacy_stream = NULL;
  context->fault = CUDA_SUCCESS;
  context->peers = 0;
  for (CUcontext it = contexts; it < contexts + MAX_DEVICES; it++) it->peers &= ~(1u << context->device);
  context->generation++;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  ENTER();
  REQUIRE(is_device(device), CUDA_ERROR_INVALID_DEVICE);
  CUcontext context = &contexts[device];
  if (context->references == 1) synchronize_users_of(context);
  REQUIRE(context->references > 0, CUDA_ERROR_INVALID_CONTEXT);
  if (--context->references == 0) reset(context);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active) {
  ENTER();
  REQUIRE(is_device(device), CUDA_ERROR_INVALID_DEVICE);
  *flags = 0;
  *active = contexts[device].references > 0;
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  ENTER();
  REQUIRE(is_context(context), CUDA_ERROR_INVALID_CONTEXT);
  REQUIRE(depth < MAX_DEPTH, CUDA_ERROR_OUT_OF_MEMORY);
  stack[depth++] = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
  ENTER();
  REQUIRE(depth > 0, CUDA_ERROR_INVALID_CONTEXT);
  depth--;
  if (context) *context = stack[depth];
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  ENTER();
  REQUIRE(!context || is_context(context), CUDA_ERROR_INVALID_CONTEXT);
  if (depth > 0) depth--;
  if (context) stack[depth++] = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
  ENTER();
  *context = depth > 0 ? stack[depth - 1] : NULL;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
  ENTER_WITH(context);
  *device = context->device;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id) {
  ENTER();
  if (!context) TRY(current_context(&context));
  REQUIRE(is_context(context), CUDA_ERROR_INVALID_CONTEXT);
  REQUIRE(context->references > 0, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  *id = 1 + context->device + (unsigned long long)context->generation * MAX_DEVICES;
  return CUDA_SUCCESS;
}

// The flags choose how to wait, and make synchronous copies wait for their end, as all do here.
CUresult cuCtxSetFlags(unsigned flags) {
  ENTER_WITH(context);
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
  ENTER_WITH(context);
  for (CUstream stream = context->streams; stream; stream = stream->next) {
    TRY(check_not_capturing(stream));
  }
  return synchronize_context(context);
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  ENTER_WITH(context);
  REQUIRE(is_context(peer) && peer->references > 0, CUDA_ERROR_INVALID_CONTEXT);
  REQUIRE(flags == 0, CUDA_ERROR_INVALID_VALUE);
  REQUIRE(peer != context && settings.peer_access, CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
  REQUIRE(!(context->peers >> peer->device & 1), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
  context->peers |= 1u << peer->device;
  return CUDA_SUCCESS;
}
