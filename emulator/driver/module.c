// Modules and launches. Loading code waits for the whole context, as it may on a GPU, and under
// lazy loading a function's code is loaded when it is first looked up.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../ptx/ptx.h"
#include "driver.h"

struct CUmod_st {
  Handle handle;
  Kernel *kernels;
  CUfunction functions;
};

struct CUfunc_st {
  Handle handle;
  CUfunction next;
  const Kernel *kernel;
};

static CUresult load(CUmodule *module, CUcontext context, const char *text, char *log,
                     size_t log_size) {
  TRY(synchronize_implicitly(context));
  char error[512];
  Kernel *kernels = ptx_parse(text, error, sizeof error);
  if (!kernels) {
    if (log) snprintf(log, log_size, "%s", error);
    return CUDA_ERROR_INVALID_PTX;
  }
  *module = malloc(sizeof **module);
  **module = (struct CUmod_st){.handle = new_handle(MODULE, context), .kernels = kernels};
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  ENTER_WITH(context);
  return load(module, context, image, NULL, 0);
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
  ENTER_WITH(context);
  char *log = NULL;
  unsigned log_size = 0;
  for (unsigned i = 0; i < count; i++) {
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER) log = values[i];
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) log_size = (uintptr_t)values[i];
  }
  return load(module, context, image, log, log_size);
}

CUresult cuModuleUnload(CUmodule module) {
  ENTER_WITH(context);
  REQUIRE(is_live(module, MODULE) && module->handle.context == context, CUDA_ERROR_INVALID_HANDLE);
  module->handle.kind = DESTROYED;
  for (CUfunction it = module->functions; it; it = it->next) it->handle.kind = DESTROYED;
  CUresult fault = synchronize_implicitly(context);
  ptx_free(module->kernels);
  return fault;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  ENTER_WITH(context);
  REQUIRE(is_live(module, MODULE) && module->handle.context == context, CUDA_ERROR_INVALID_HANDLE);
  for (*function = module->functions; *function; *function = (*function)->next) {
    if (strcmp((*function)->kernel->name, name) == 0) return CUDA_SUCCESS;
  }
  const Kernel *kernel = module->kernels;
  while (kernel && strcmp(kernel->name, name) != 0) kernel = kernel->next;
  REQUIRE(kernel, CUDA_ERROR_NOT_FOUND);
  TRY(synchronize_implicitly(context));
  *function = malloc(sizeof **function);
  **function = (struct CUfunc_st){new_handle(FUNCTION, context), module->functions, kernel};
  module->functions = *function;
  return CUDA_SUCCESS;
}

// Threads that run together each need their registers, which limits a block here as on a GPU.
static unsigned max_threads(const Kernel *kernel) {
  bool is_limited = kernel->is_concurrent && settings.block_threads < kernel->max_threads;
  return is_limited ? settings.block_threads : kernel->max_threads;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
  ENTER_WITH(context);
  REQUIRE(is_live(function, FUNCTION), CUDA_ERROR_INVALID_HANDLE);
  *value = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? max_threads(function->kernel) : 0;
  return CUDA_SUCCESS;
}

static bool can_reach(CUcontext context, const Region *region) {
  return !is_on_device(region) || region->context == context ||
         (region->kind == DEVICE && context->peers >> region->context->device & 1);
}

static Window window_on(const Region *region, CUcontext context) {
  bool on_device = is_on_device(region);
  bool is_shared = region->kind != DEVICE || region->is_exported || has_peers(region->context);
  return (Window){region->address, region->size, region->bytes,
                  on_device && region->physical_device == physical_device(context->device),
                  is_shared, is_shared ? region->marks : NULL};
}

static bool find_window(void *context, uint64_t address, Window *window) {
  pthread_mutex_lock(&driver_lock);
  Region *region = region_at(address);
  bool found = region && can_reach(context, region);
  if (found) *window = window_on(region, context);
  pthread_mutex_unlock(&driver_lock);
  return found;
}

static CUresult poll_gpu(void *owner) {
  CUcontext context = owner;
  take_time_slice(physical_device(context->device));
  return __atomic_load_n(&context->fault, __ATOMIC_RELAXED);
}

static CUresult run(CUcontext context, void *launch) {
  static _Atomic int free_blocks[MAX_DEVICES];
  static unsigned launches;
  pthread_mutex_lock(&driver_lock);
  for (int i = 0; launches == 0 && i < MAX_DEVICES; i++) free_blocks[i] = settings.resident_blocks;
  Gpu gpu = {.find = find_window,
             .poll = poll_gpu,
             .owner = context,
             .number = physical_device(context->device),
             .free_blocks = &free_blocks[context->device],
             .seed = settings.seed * 7919 + launches++,
             .delay_micros = settings.delay_micros,
             .stall_seconds = settings.stall_seconds};
  CUresult fault = injected_error("kernel");
  pthread_mutex_unlock(&driver_lock);
  if (!fault) fault = ptx_run(launch, &gpu);
  end_time_slice(gpu.number);
  return fault;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z,
                        unsigned shared_bytes, CUstream stream, void **parameters, void **extra) {
  ENTER_WITH(context);
  TRY(resolve_stream(&stream));
  TRY(check_capture_state(stream));
  REQUIRE(is_live(function, FUNCTION), CUDA_ERROR_INVALID_HANDLE);
  REQUIRE(function->handle.context == context && stream->handle.context == context,
          CUDA_ERROR_INVALID_HANDLE);
  const Kernel *kernel = function->kernel;
  REQUIRE(grid_x > 0 && grid_x <= INT32_MAX, CUDA_ERROR_INVALID_VALUE);
  REQUIRE(block_x > 0 && block_x <= kernel->max_threads, CUDA_ERROR_INVALID_VALUE);
  REQUIRE(block_x <= max_threads(kernel), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  REQUIRE(grid_y == 1 && grid_z == 1 && block_y == 1 && block_z == 1 && !extra,
          CUDA_ERROR_NOT_SUPPORTED);
  REQUIRE(parameters || kernel->parameter_count == 0, CUDA_ERROR_INVALID_VALUE);

  size_t size = sizeof(Launch) + kernel->parameter_bytes;
  Launch *launch = calloc(1, size);
  *launch = (Launch){kernel, grid_x, block_x};
  for (int i = 0; i < kernel->parameter_count; i++) {
    memcpy(launch->parameters + kernel->parameters[i].offset, parameters[i],
           kernel->parameters[i].size);
  }
  enqueue(stream, (Mark){0}, run, launch, size);
  free(launch);
  return CUDA_SUCCESS;
}
