// Events. Waiting for one means waiting for its latest record at the time of the call.
#include <stdlib.h>
#include <time.h>

#include "driver.h"

struct CUevent_st {
  Handle handle;
  bool is_timed;
  Mark recorded;
  CUgraph captured_in;  // Null unless its latest record was captured.
  int node;
  _Atomic double millis;
};

static CUresult check_event(CUevent event) {
  REQUIRE(is_live(event, EVENT), CUDA_ERROR_INVALID_HANDLE);
  return event->handle.context->fault;
}

static CUresult check_awaitable(CUevent event) {
  TRY(check_event(event));
  if (event->captured_in) return invalidate_capture(event->captured_in, CUDA_ERROR_CAPTURED_EVENT);
  return check_unsafe_call();
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  ENTER_WITH(context);
  *event = calloc(1, sizeof **event);
  (*event)->handle = new_handle(EVENT, context);
  (*event)->is_timed = !(flags & CU_EVENT_DISABLE_TIMING);
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  ENTER();
  REQUIRE(is_live(event, EVENT), CUDA_ERROR_INVALID_HANDLE);
  event->handle.kind = DESTROYED;
  return event->handle.context->fault;
}

static CUresult stamp(CUcontext context, void *argument) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  (*(CUevent *)argument)->millis = now.tv_sec * 1e3 + now.tv_nsec / 1e6;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  ENTER();
  TRY(check_event(event));
  TRY(resolve_stream(&stream));
  REQUIRE(event->handle.context == stream->handle.context, CUDA_ERROR_INVALID_HANDLE);
  TRY(check_capture_state(stream));
  event->captured_in = stream->capture;
  event->node = stream->last_node;
  if (stream->capture) return CUDA_SUCCESS;
  enqueue(stream, (Mark){0}, stamp, &event, sizeof event);
  event->recorded = end_of(stream);
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
  ENTER();
  TRY(check_awaitable(event));
  return is_reached(event->recorded) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event) {
  ENTER();
  TRY(check_awaitable(event));
  await(event->recorded);
  return event->handle.context->fault;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  ENTER();
  TRY(check_event(event));
  TRY(resolve_stream(&stream));
  TRY(check_capture_state(stream));
  if (event->captured_in) return join_capture(stream, event->captured_in, event->node);
  if (stream->capture && event->recorded.stream) {
    return invalidate_capture(stream->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
  }
  enqueue(stream, event->recorded, NULL, NULL, 0);
  return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *millis, CUevent start, CUevent end) {
  ENTER();
  TRY(check_event(start));
  TRY(check_event(end));
  REQUIRE(start->is_timed && end->is_timed, CUDA_ERROR_INVALID_HANDLE);
  REQUIRE(start->recorded.stream && end->recorded.stream, CUDA_ERROR_INVALID_HANDLE);
  REQUIRE(is_reached(start->recorded) && is_reached(end->recorded), CUDA_ERROR_NOT_READY);
  *millis = end->millis - start->millis;
  return CUDA_SUCCESS;
}

// JCuda was built for CUDA 12.6, where this name had no suffix.
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *, CUevent, CUevent)
    __attribute__((alias("cuEventElapsedTime_v2")));
