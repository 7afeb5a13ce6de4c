// Stream capture and graphs. A node keeps a copy of its work's argument, so that is frozen. A
// launch enqueues the nodes in a random order that their dependencies allow.
#include <stdlib.h>
#include <string.h>

#include "driver.h"

typedef struct {
  int after[2];
  Work *work;
  void *argument;
  size_t size;
} Node;

struct CUgraph_st {
  Handle handle;
  Node *nodes;
  int node_count;
  // While it is being captured:
  CUgraph next;
  CUstream origin;
  pthread_t thread;
  CUstreamCaptureMode mode;
  cuuint64_t id;
  bool is_invalid;
};

struct CUgraphExec_st {
  struct CUgraph_st graph;
};

static CUgraph captures;
static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

static void add_node(CUgraph graph, Node node) {
  node.argument = node.size > 0 ? memcpy(malloc(node.size), node.argument, node.size) : NULL;
  graph->nodes = realloc(graph->nodes, (graph->node_count + 1) * sizeof(Node));
  graph->nodes[graph->node_count++] = node;
}

static CUresult destroy(CUgraph graph, int kind) {
  REQUIRE(is_live(graph, kind), CUDA_ERROR_INVALID_VALUE);
  graph->handle.kind = DESTROYED;
  while (graph->node_count > 0) free(graph->nodes[--graph->node_count].argument);
  free(graph->nodes);
  return CUDA_SUCCESS;
}

void capture_work(CUstream stream, int after, Work *work, const void *argument, size_t size) {
  add_node(stream->capture, (Node){{stream->last_node, after}, work, (void *)argument, size});
  stream->last_node = stream->capture->node_count - 1;
}

CUresult invalidate_capture(CUgraph graph, CUresult error) {
  graph->is_invalid = true;
  return error;
}

CUresult join_capture(CUstream stream, CUgraph graph, int node) {
  REQUIRE(graph->origin, CUDA_ERROR_CAPTURED_EVENT);
  if (!stream->capture) {
    stream->capture = graph;
    stream->last_node = node;
  } else if (stream->capture == graph) {
    capture_work(stream, node, NULL, NULL, 0);
  } else {
    return invalidate_capture(stream->capture, CUDA_ERROR_STREAM_CAPTURE_MERGE);
  }
  return CUDA_SUCCESS;
}

CUresult check_unsafe_call(void) {
  for (CUgraph it = captures; it && thread_mode != CU_STREAM_CAPTURE_MODE_RELAXED; it = it->next) {
    bool forbids = pthread_equal(it->thread, pthread_self())
                       ? it->mode != CU_STREAM_CAPTURE_MODE_RELAXED
                       : it->mode == CU_STREAM_CAPTURE_MODE_GLOBAL && thread_mode == it->mode;
    if (forbids) return invalidate_capture(it, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  }
  return CUDA_SUCCESS;
}

CUresult check_not_capturing(CUstream stream) {
  if (!stream->capture) return CUDA_SUCCESS;
  return invalidate_capture(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

// Returns the capture of a stream that takes turns with this one, if this is the legacy stream.
static CUgraph implicit_capture(CUstream stream) {
  CUcontext context = stream->handle.context;
  for (CUstream it = context->streams; it && stream == context->legacy_stream; it = it->next) {
    if (it->is_blocking && it->capture) return it->capture;
  }
  return NULL;
}

CUresult check_capture_state(CUstream stream) {
  CUgraph implicit = captures ? implicit_capture(stream) : NULL;
  if (implicit) return invalidate_capture(implicit, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  REQUIRE(!stream->capture || !stream->capture->is_invalid, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  ENTER();
  REQUIRE(*mode <= CU_STREAM_CAPTURE_MODE_RELAXED, CUDA_ERROR_INVALID_VALUE);
  CUstreamCaptureMode before = thread_mode;
  thread_mode = *mode;
  *mode = before;
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  static cuuint64_t begun;
  ENTER();
  TRY(resolve_stream(&stream));
  REQUIRE(stream != stream->handle.context->legacy_stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  REQUIRE(!stream->capture, CUDA_ERROR_ILLEGAL_STATE);
  stream->capture = malloc(sizeof *stream->capture);
  *stream->capture = (struct CUgraph_st){.handle = new_handle(GRAPH, stream->handle.context),
                                         .next = captures, .origin = stream,
                                         .thread = pthread_self(), .mode = mode, .id = ++begun};
  captures = stream->capture;
  stream->last_node = NO_NODE;
  return CUDA_SUCCESS;
}

// Returns whether every node comes before the last one of the stream that began the capture.
static bool is_joined(CUgraph graph) {
  bool *reached = calloc(graph->node_count + 1, sizeof *reached), all = true;
  reached[graph->origin->last_node + 1] = true;
  for (int i = graph->node_count - 1; i >= 0; i--) {
    all &= reached[i + 1];
    for (int k = 0; k < 2 && reached[i + 1]; k++) reached[graph->nodes[i].after[k] + 1] = true;
  }
  free(reached);
  return all;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *result) {
  ENTER();
  TRY(resolve_stream(&stream));
  CUgraph graph = stream->capture, *link = &captures;
  REQUIRE(graph, CUDA_ERROR_ILLEGAL_STATE);
  REQUIRE(graph->origin == stream, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
  REQUIRE(graph->mode == CU_STREAM_CAPTURE_MODE_RELAXED || pthread_equal(graph->thread, pthread_self()),
          CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
  CUresult error = graph->is_invalid  ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                   : is_joined(graph) ? CUDA_SUCCESS
                                      : CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
  for (CUstream it = stream->handle.context->streams; it; it = it->next) {
    if (it->capture == graph) it->capture = NULL;
  }
  while (*link != graph) link = &(*link)->next;
  *link = graph->next;
  graph->origin = NULL;
  if (error) destroy(graph, GRAPH);
  *result = error ? NULL : graph;
  return error;
}

static CUresult capture_status(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id) {
  TRY(resolve_stream(&stream));
  REQUIRE(!captures || !implicit_capture(stream), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  *status = !stream->capture              ? CU_STREAM_CAPTURE_STATUS_NONE
            : stream->capture->is_invalid ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                          : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  if (id && stream->capture) *id = stream->capture->id;
  return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
  ENTER();
  return capture_status(stream, status, NULL);
}

// The form that drivers have had since CUDA 11.3. It has no graph or nodes to give out here.
CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **nodes, size_t *count) {
  ENTER();
  REQUIRE(!graph && !nodes && !count, CUDA_ERROR_NOT_SUPPORTED);
  return capture_status(stream, status, id);
}

CUresult cuGraphInstantiate(CUgraphExec *exec, CUgraph graph, unsigned long long flags) {
  ENTER_WITH(context);
  REQUIRE(is_live(graph, GRAPH) && flags == 0, CUDA_ERROR_INVALID_VALUE);
  *exec = calloc(1, sizeof **exec);
  (*exec)->graph.handle = new_handle(GRAPH_EXEC, context);
  for (int i = 0; i < graph->node_count; i++) add_node(&(*exec)->graph, graph->nodes[i]);
  return CUDA_SUCCESS;
}

static bool is_ready(const Node *node, const bool *enqueued) {
  return enqueued[node->after[0] + 1] && enqueued[node->after[1] + 1];
}

CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream) {
  static unsigned launches;
  ENTER();
  TRY(resolve_stream(&stream));
  REQUIRE(is_live(exec, GRAPH_EXEC), CUDA_ERROR_INVALID_VALUE);
  TRY(check_not_capturing(stream));
  const struct CUgraph_st *graph = &exec->graph;
  unsigned random = settings.seed * 7919 + launches++;
  bool *enqueued = calloc(graph->node_count + 1, sizeof *enqueued);
  enqueued[NO_NODE + 1] = true;
  for (int first = 0; first < graph->node_count;) {
    for (int i = first; i < graph->node_count; i++) {
      const Node *node = &graph->nodes[i];
      if (enqueued[i + 1] || !is_ready(node, enqueued) || rand_r(&random) % 4 == 0) continue;
      enqueue(stream, (Mark){0}, node->work, node->argument, node->size);
      enqueued[i + 1] = true;
    }
    while (first < graph->node_count && enqueued[first + 1]) first++;
  }
  free(enqueued);
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  ENTER();
  return destroy(graph, GRAPH);
}

// Launches that are pending still run.
CUresult cuGraphExecDestroy(CUgraphExec exec) {
  ENTER();
  return destroy((CUgraph)exec, GRAPH_EXEC);
}
