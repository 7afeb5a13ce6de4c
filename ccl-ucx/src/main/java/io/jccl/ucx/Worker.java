package io.jccl.ucx;

import static io.jccl.ucx.Calls.check;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.spi.Backoff;
import io.jccl.ucx.Context.Region;
import io.jccl.ucx.generated.Ucp;
import io.jccl.ucx.generated.ucp_ep_params;
import io.jccl.ucx.generated.ucp_err_handler;
import io.jccl.ucx.generated.ucp_request_param_t;
import io.jccl.ucx.generated.ucp_worker_params;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** A UCP worker and its endpoints: where one rank's messages are sent, matched and received. */
@SuppressWarnings("restricted")
final class Worker {
  /** Long enough for a peer that is idle, and so polls seldom, to answer. */
  private static final Duration LINGER = Duration.ofSeconds(1);

  private static final long WHOLE_TAG = -1;
  private static final long ANY_TAG = 0;

  /** UCX logs an error unless an endpoint has a handler, but failed requests tell us enough. */
  private static final MemorySegment IGNORE_FAILURE =
      SymbolLookup.libraryLookup("libucs.so.0", Arena.global()).findOrThrow("ucs_empty_function");

  private final MemorySegment handle;
  private final long pointer;
  private final List<MemorySegment> endpoints = new ArrayList<>();
  private boolean isHalted;

  Worker(Context context) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment params = ucp_worker_params.allocate(arena);
      ucp_worker_params.field_mask(params, Ucp.UCP_WORKER_PARAM_FIELD_THREAD_MODE());
      ucp_worker_params.thread_mode(params, Ucp.UCS_THREAD_MODE_SERIALIZED());
      MemorySegment result = arena.allocate(ADDRESS);
      check(Ucp.ucp_worker_create(context.handle(), params, result), "create a worker");
      handle = result.get(ADDRESS, 0);
      pointer = handle.address();
    }
  }

  byte[] address() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment result = arena.allocate(ADDRESS);
      MemorySegment length = arena.allocate(JAVA_LONG);
      check(Ucp.ucp_worker_get_address(handle, result, length), "give its address");
      MemorySegment address = result.get(ADDRESS, 0);
      byte[] copy = address.reinterpret(length.get(JAVA_LONG, 0)).toArray(JAVA_BYTE);
      Ucp.ucp_worker_release_address(handle, address);
      return copy;
    }
  }

  /** Starts connecting, and returns the endpoint or a negative status. */
  long connect(byte[] address) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment params = ucp_ep_params.allocate(arena);
      ucp_ep_params.field_mask(
          params,
          Ucp.UCP_EP_PARAM_FIELD_REMOTE_ADDRESS()
              | Ucp.UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE()
              | Ucp.UCP_EP_PARAM_FIELD_ERR_HANDLER());
      ucp_ep_params.address(params, arena.allocateFrom(JAVA_BYTE, address));
      ucp_ep_params.err_mode(params, Ucp.UCP_ERR_HANDLING_MODE_PEER());
      ucp_err_handler.cb(ucp_ep_params.err_handler(params), IGNORE_FAILURE);
      MemorySegment result = arena.allocate(ADDRESS);
      byte status = Ucp.ucp_ep_create(handle, params, result);
      if (status != Ucp.UCS_OK()) {
        return status;
      }
      endpoints.add(result.get(ADDRESS, 0));
      return endpoints.getLast().address();
    }
  }

  long receive(Region region, long offset, int bytes, long tag) {
    long address = region.segment().address() + offset;
    return Calls.receive(pointer, address, bytes, tag, WHOLE_TAG, region.options());
  }

  long receive(long address, int bytes, long tag, long options) {
    return Calls.receive(pointer, address, bytes, tag, WHOLE_TAG, options);
  }

  void cancel(long request) {
    if (Calls.isPending(request)) {
      Ucp.ucp_request_cancel(handle, MemorySegment.ofAddress(request));
      Calls.abandon(request);
    }
  }

  /** Returns whether UCX had work to do. */
  boolean progress() {
    return !isHalted && Calls.progress(pointer);
  }

  /** Closes one endpoint with no flush, and waits a while for some requests on it to end. */
  void disconnect(long endpoint, long... requests) {
    for (long request : requests) {
      if (Calls.isPending(request)) {
        Ucp.ucp_request_cancel(handle, MemorySegment.ofAddress(request));
      }
    }
    if (endpoints.remove(MemorySegment.ofAddress(endpoint))) {
      try (Arena arena = Arena.ofConfined()) {
        await(Ucp.ucp_ep_close_nbx(MemorySegment.ofAddress(endpoint), forcing(arena)).address());
      }
    }
    // Only progress could still move their data.
    isHalted |= !await(requests);
  }

  /** Lets go of all peers, in bounded time. Sends that are still pending fail. */
  void disconnect() {
    try (Arena arena = Arena.ofConfined()) {
      // Closing a socket can reset it, which destroys what the peer has not read yet.
      MemorySegment options = ucp_request_param_t.allocate(arena);
      onEndpoints(endpoint -> Ucp.ucp_ep_flush_nbx(endpoint, options));
      onEndpoints(endpoint -> Ucp.ucp_ep_close_nbx(endpoint, forcing(arena)));
      endpoints.clear();
    }
    progress();
  }

  /** Must follow {@link #disconnect} and the cancelling of all receives. */
  void destroy() {
    // UCX warns about messages that nobody received, so receive them into nothing.
    try (Arena arena = Arena.ofConfined()) {
      long options = ucp_request_param_t.allocate(arena).address();
      long request;
      do {
        request = Calls.poll(Calls.receive(pointer, 0, 0, 0, ANY_TAG, options));
      } while (!Calls.isPending(request));
      cancel(request);
    }
    Ucp.ucp_worker_destroy(handle);
  }

  /** Starts an operation on each endpoint, and waits a while for them all to end. */
  private void onEndpoints(UnaryOperator<MemorySegment> operation) {
    await(endpoints.stream().map(operation).mapToLong(MemorySegment::address).toArray());
  }

  /** Gives requests a while to end, frees them, and returns whether all have ended. */
  private boolean await(long... requests) {
    long start = System.nanoTime();
    boolean haveEnded = true;
    for (long request : requests) {
      long state = Calls.poll(request);
      while (Calls.isPending(state) && !isHalted && System.nanoTime() - start < LINGER.toNanos()) {
        if (!progress()) {
          Backoff.pause(System.nanoTime() - start);
        }
        state = Calls.poll(state);
      }
      haveEnded &= !Calls.isPending(state);
      Calls.abandon(state);
    }
    return haveEnded;
  }

  private static MemorySegment forcing(Arena arena) {
    MemorySegment options = ucp_request_param_t.allocate(arena);
    ucp_request_param_t.op_attr_mask(options, Ucp.UCP_OP_ATTR_FIELD_FLAGS());
    ucp_request_param_t.flags(options, Ucp.UCP_EP_CLOSE_FLAG_FORCE());
    return options;
  }
}
