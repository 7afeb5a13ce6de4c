// What the parts of the emulated libcuda.so.1 share. One lock guards all of it: an entry point
// holds the lock except while it waits, and a queue's thread except while it performs work.
#pragma once

#include <cuda.h>

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define TRY(call)                        \
  do {                                   \
    CUresult result_ = (call);           \
    if (result_) return result_;         \
  } while (0)

#define REQUIRE(condition, error) \
  do {                            \
    if (!(condition)) return error; \
  } while (0)

// Begins an entry point: takes the lock until it returns, and fails as the settings ask.
#define ENTER()                                                            \
  __attribute__((cleanup(leave), unused)) int entered_ = lock_driver();    \
  TRY(admit(__func__))

// The same, for a call that needs a current context, which it declares.
#define ENTER_WITH(context) \
  ENTER();                  \
  CUcontext context;        \
  TRY(current_context(&context))

enum { MAX_DEVICES = 16 };

// settings.c

typedef struct {
  int devices;
  size_t memory_bytes;
  bool peer_access, one_queue, allocation_synchronizes, counts, mps;
  unsigned seed, delay_micros, queue_depth, stall_seconds;
  unsigned multiprocessors, resident_blocks, block_threads, compute_capability;
  const char *time_slice_file;
} Settings;

extern Settings settings;

void read_settings(void);
CUresult injected_error(const char *call);

// counts.c

void count_call(const char *call);

// timeslice.c

// Waits until this process has the GPU, having let others go first if its slice is used up.
void take_time_slice(int physical_device);
void end_time_slice(int physical_device);

// errors.c

// Returns the error with this name, or CUDA_SUCCESS if there is none.
CUresult error_named(const char *name);

// device.c

extern pthread_mutex_t driver_lock;

int lock_driver(void);
void leave(int *entered);
CUresult admit(const char *call);
// While a thread is between true and false, no other thread gets into the driver.
void keep_others_out(bool out);
bool is_device(CUdevice device);
// Returns the device's number in the machine, whatever CUDA_VISIBLE_DEVICES says.
int physical_device(CUdevice device);

// context.c

typedef struct Queue Queue;

// Only primary contexts exist. The last release resets one, which makes a new generation.
struct CUctx_st {
  CUdevice device;
  int references;
  unsigned generation;
  CUresult fault;  // Permanent, as after a kernel's illegal access.
  CUstream streams, legacy_stream;
  Queue *shared_queue;
  unsigned peers;  // A bit for each device whose memory it has enabled access to.
};

// The start of a stream, event, module or function. These are never freed, so that a stale handle
// is an error and not a crash.
typedef struct {
  enum { DESTROYED, STREAM = 0x57e4, EVENT, MODULE, FUNCTION, GRAPH, GRAPH_EXEC } kind;
  CUcontext context;
  unsigned generation;
} Handle;

CUresult current_context(CUcontext *context);
Handle new_handle(int kind, CUcontext context);
bool is_live(const void *handle, int kind);
// Waits for all the work that has been enqueued in the context, as a free or a load does.
CUresult synchronize_implicitly(CUcontext context);
// Likewise for every context that can reach the owner's memory; a null owner stands for the host.
void synchronize_users_of(CUcontext owner);
bool has_peers(CUcontext owner);

// queue.c

// A point in a stream: it is reached once that many of the stream's tasks are done.
typedef struct {
  CUstream stream;
  uint64_t tasks;
} Mark;

// Runs on the queue's thread, without the lock. An error becomes the context's fault.
typedef CUresult Work(CUcontext context, void *argument);

// Copies the argument, and waits while the stream's queue is full.
void submit(CUstream stream, Mark after, Work *work, const void *argument, size_t size);
Mark end_of(CUstream stream);
bool is_reached(Mark mark);
void await(Mark mark);
// Lets the thread of a destroyed stream end once its work is done.
void retire_queue(CUstream stream);

// stream.c

struct CUstream_st {
  Handle handle;
  CUstream next;
  bool is_blocking;  // Whether it takes turns with the legacy default stream.
  uint64_t submitted, done;
  Queue *queue;
  CUgraph capture;  // Null unless its work goes into a graph.
  int last_node;
};

// Turns a default stream's handle into the stream, and checks any other.
CUresult resolve_stream(CUstream *stream);
// Like submit, but in order with the legacy default stream.
void enqueue(CUstream stream, Mark after, Work *work, const void *argument, size_t size);

// capture.c

enum { NO_NODE = -1 };

// Adds work to a stream's capture, after the stream's last node and another.
void capture_work(CUstream stream, int after, Work *work, const void *argument, size_t size);
// Makes a stream wait for a node of a graph, and so join its capture.
CUresult join_capture(CUstream stream, CUgraph graph, int node);
// Spoils the graph's capture, if that is under way, and returns the error.
CUresult invalidate_capture(CUgraph graph, CUresult error);
// Refuses a call that may wait or allocate, if a capture's mode forbids this thread that.
CUresult check_unsafe_call(void);
// Refuses a call that waits for a stream, or asks about it, if that is capturing.
CUresult check_not_capturing(CUstream stream);
// Refuses work for a stream whose capture is spoilt, or that would take turns with a capturing one.
CUresult check_capture_state(CUstream stream);

// memory.c

typedef struct Region {
  struct Region *next;
  enum { DEVICE, IMPORTED, PINNED, REGISTERED } kind;
  CUcontext context;
  CUdeviceptr address;
  size_t size;
  char *bytes;  // For device memory, a second mapping that only the emulator knows.
  void *marks;  // For device memory, the interpreter's, which follow the bytes in the file.
  int file, physical_device;
  bool is_exported;
  unsigned long long id;
  uint64_t inode;
  int opens;
} Region;

Region *region_at(CUdeviceptr address);
Region *imported_region(uint64_t inode, CUcontext context);
// Maps a memory file as device memory, and takes it over. Returns NULL if that fails.
Region *map_device_memory(int kind, CUcontext context, int file, size_t size, int physical_device);
void remove_region(Region *region);
void remove_regions_of(CUcontext context);

static inline bool is_on_device(const Region *region) {
  return region->kind == DEVICE || region->kind == IMPORTED;
}
