package io.jccl.ucx;

import static io.jccl.ucx.Calls.check;
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;

import io.jccl.JcclException;
import io.jccl.ucx.generated.Ucp;
import io.jccl.ucx.generated.ucp_context_attr;
import io.jccl.ucx.generated.ucp_mem_map_params;
import io.jccl.ucx.generated.ucp_params;
import io.jccl.ucx.generated.ucp_request_param_t;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A UCP context: the devices that one rank has opened, and the memory registered with them. */
final class Context implements AutoCloseable {
  static final int PAGE_BYTES = 4096;

  private final MemorySegment handle;
  private final List<MemorySegment> registrations = new ArrayList<>();
  private final Arena memory;
  private final boolean oneSided;
  private final boolean hasRendezvous;
  private final long hostOptions;

  /**
   * Registered memory, which lives as long as its context.
   *
   * @param options the address of the request parameters for sending or receiving in it
   */
  record Region(MemorySegment segment, MemorySegment registration, long options) {}

  Context(Map<String, String> settings, int ranks) {
    this(settings, ranks, false);
  }

  Context(Map<String, String> settings, int ranks, boolean oneSided) {
    this.oneSided = oneSided;
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment result = arena.allocate(ADDRESS);
      check(Ucp.ucp_config_read(NULL, NULL, result), "read its configuration");
      MemorySegment config = result.get(ADDRESS, 0);
      try {
        settings.forEach(
            (name, value) ->
                check(
                    Ucp.ucp_config_modify(
                        config, arena.allocateFrom(name), arena.allocateFrom(value)),
                    "set " + name + " to '" + value + "'"));
        MemorySegment params = ucp_params.allocate(arena);
        ucp_params.field_mask(
            params, Ucp.UCP_PARAM_FIELD_FEATURES() | Ucp.UCP_PARAM_FIELD_ESTIMATED_NUM_EPS());
        ucp_params.features(params, Ucp.UCP_FEATURE_TAG() | (oneSided ? Ucp.UCP_FEATURE_RMA() : 0));
        ucp_params.estimated_num_eps(params, ranks);
        check(
            Ucp.ucp_init_version(Ucp.UCP_API_MAJOR(), Ucp.UCP_API_MINOR(), params, config, result),
            "start with " + settings);
        handle = result.get(ADDRESS, 0);
      } finally {
        Ucp.ucp_config_release(config);
      }
    }
    memory = Arena.ofShared();
    MemorySegment options = ucp_request_param_t.allocate(memory);
    ucp_request_param_t.op_attr_mask(options, Ucp.UCP_OP_ATTR_FIELD_MEMORY_TYPE());
    ucp_request_param_t.memory_type(options, Ucp.UCS_MEMORY_TYPE_HOST());
    hostOptions = options.address();
    hasRendezvous =
        !"inf".equals(settings.getOrDefault("RNDV_THRESH", System.getenv("UCX_RNDV_THRESH")));
  }

  MemorySegment handle() {
    return handle;
  }

  /** Returns the request parameters for host memory that UCX has to register by itself. */
  long hostOptions() {
    return hostOptions;
  }

  /** Without it, UCX would keep a copy of a large message that comes before its receive. */
  boolean hasRendezvous() {
    return hasRendezvous;
  }

  boolean isOneSided() {
    return oneSided;
  }

  boolean supportsCudaMemory() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment attributes = ucp_context_attr.allocate(arena);
      ucp_context_attr.field_mask(attributes, Ucp.UCP_ATTR_FIELD_MEMORY_TYPES());
      check(Ucp.ucp_context_query(handle, attributes), "list its memory types");
      return (ucp_context_attr.memory_types(attributes) & 1L << Ucp.UCS_MEMORY_TYPE_CUDA()) != 0;
    }
  }

  /** A context that does not know device memory would crash on it. */
  void requireCudaMemory() {
    if (!supportsCudaMemory()) {
      throw new JcclException(
          ("UCX %s has no CUDA support here. Use a build that has, such as conda-forge's ucx,"
                  + " and do not let UCX_TLS rule out cuda_copy.")
              .formatted(Library.require()));
    }
  }

  Region allocate(long bytes) {
    return region(memory.allocate(bytes, PAGE_BYTES), bytes, Ucp.UCS_MEMORY_TYPE_HOST());
  }

  /** Registers device memory, which the host must not touch through the region's segment. */
  @SuppressWarnings("restricted")
  Region adoptCudaMemory(long address, long bytes) {
    requireCudaMemory();
    return region(
        MemorySegment.ofAddress(address).reinterpret(bytes), bytes, Ucp.UCS_MEMORY_TYPE_CUDA());
  }

  private Region region(MemorySegment segment, long bytes, int type) {
    MemorySegment options = ucp_request_param_t.allocate(memory);
    ucp_request_param_t.op_attr_mask(
        options, Ucp.UCP_OP_ATTR_FIELD_MEMH() | Ucp.UCP_OP_ATTR_FIELD_MEMORY_TYPE());
    MemorySegment registration = register(segment, bytes, type);
    ucp_request_param_t.memh(options, registration);
    ucp_request_param_t.memory_type(options, type);
    return new Region(segment, registration, options.address());
  }

  void unregister(MemorySegment registration) {
    registrations.remove(registration);
    Ucp.ucp_mem_unmap(handle, registration);
  }

  MemorySegment register(MemorySegment segment, long bytes, int type) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment params = ucp_mem_map_params.allocate(arena);
      ucp_mem_map_params.field_mask(
          params,
          Ucp.UCP_MEM_MAP_PARAM_FIELD_ADDRESS()
              | Ucp.UCP_MEM_MAP_PARAM_FIELD_LENGTH()
              | Ucp.UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE());
      ucp_mem_map_params.address(params, segment);
      ucp_mem_map_params.length(params, bytes);
      ucp_mem_map_params.memory_type(params, type);
      MemorySegment result = arena.allocate(ADDRESS);
      check(
          Ucp.ucp_mem_map(handle, params, result),
          "register " + bytes + " bytes (is 'ulimit -l' too low?)");
      registrations.add(result.get(ADDRESS, 0));
      return registrations.getLast();
    }
  }

  /** Must follow the closing of the context's worker, which may use the memory until then. */
  @Override
  public void close() {
    registrations.forEach(registration -> Ucp.ucp_mem_unmap(handle, registration));
    Ucp.ucp_cleanup(handle);
    memory.close();
  }
}
