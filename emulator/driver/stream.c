// Streams, among them the default ones.
#include <stdlib.h>

#include "driver.h"

static _Thread_local CUstream per_thread_streams[MAX_DEVICES];

static CUstream new_stream(CUcontext context, bool is_blocking) {
  CUstream stream = malloc(sizeof *stream);
  *stream = (struct CUstream_st){
      .handle = new_handle(STREAM, context), .next = context->streams, .is_blocking = is_blocking};
  return context->streams = stream;
}

CUresult resolve_stream(CUstream *stream) {
  if (!*stream || *stream == CU_STREAM_LEGACY || *stream == CU_STREAM_PER_THREAD) {
    CUcontext context;
    TRY(current_context(&context));
    CUstream *kept = *stream == CU_STREAM_PER_THREAD ? &per_thread_streams[context->device]
                                                     : &context->legacy_stream;
    if (!is_live(*kept, STREAM)) *kept = new_stream(context, true);
    *stream = *kept;
  }
  REQUIRE(is_live(*stream, STREAM), CUDA_ERROR_INVALID_HANDLE);
  return (*stream)->handle.context->fault;
}

static bool take_turns(CUstream stream, CUstream other) {
  CUstream legacy = stream->handle.context->legacy_stream;
  return stream != other && stream->is_blocking && other->is_blocking &&
         (stream == legacy || other == legacy);
}

void enqueue(CUstream stream, Mark after, Work *work, const void *argument, size_t size) {
  if (stream->capture) return capture_work(stream, NO_NODE, work, argument, size);
  CUstream other = stream->is_blocking ? stream->handle.context->streams : NULL;
  for (; other; other = other->next) {
    if (take_turns(stream, other) && !is_reached(end_of(other))) {
      submit(stream, end_of(other), NULL, NULL, 0);
    }
  }
  submit(stream, after, work, argument, size);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  ENTER_WITH(context);
  REQUIRE(flags <= CU_STREAM_NON_BLOCKING, CUDA_ERROR_INVALID_VALUE);
  *stream = new_stream(context, flags != CU_STREAM_NON_BLOCKING);
  return CUDA_SUCCESS;
}

// Returns at once; the stream's work still gets done.
CUresult cuStreamDestroy(CUstream stream) {
  ENTER();
  REQUIRE(stream > CU_STREAM_PER_THREAD && is_live(stream, STREAM), CUDA_ERROR_INVALID_HANDLE);
  stream->handle.kind = DESTROYED;
  retire_queue(stream);
  return stream->handle.context->fault;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
  ENTER();
  TRY(resolve_stream(&stream));
  *context = stream->handle.context;
  return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream) {
  ENTER();
  TRY(resolve_stream(&stream));
  TRY(check_not_capturing(stream));
  TRY(check_unsafe_call());
  return is_reached(end_of(stream)) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamSynchronize(CUstream stream) {
  ENTER();
  TRY(resolve_stream(&stream));
  TRY(check_not_capturing(stream));
  TRY(check_unsafe_call());
  if (stream == stream->handle.context->legacy_stream) enqueue(stream, (Mark){0}, NULL, NULL, 0);
  await(end_of(stream));
  return stream->handle.context->fault;
}

typedef struct {
  CUstreamCallback function;
  CUstream stream;
  void *data;
} Callback;

static CUresult call_back(CUcontext context, void *argument) {
  Callback *callback = argument;
  callback->function(callback->stream, CUDA_SUCCESS, callback->data);
  return CUDA_SUCCESS;
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback function, void *data,
                             unsigned flags) {
  ENTER();
  Callback callback = {function, stream, data};
  TRY(resolve_stream(&stream));
  TRY(check_not_capturing(stream));
  enqueue(stream, (Mark){0}, call_back, &callback, sizeof callback);
  return CUDA_SUCCESS;
}
