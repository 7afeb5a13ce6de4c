// The CUEMU_ variables, which docs/cuda-emulator.md describes.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver.h"
#include "identity.h"

enum { MAX_INJECTIONS = 16 };

typedef struct {
  char call[64];
  CUresult error;
  unsigned countdown;  // Zero fails every call.
} Injection;

Settings settings;

static Injection injections[MAX_INJECTIONS];
static int injection_count;

static _Noreturn void refuse(const char *name, const char *value, const char *expected) {
  fprintf(stderr, "cuda emulator: %s is '%s', but must be %s.\n", name, value, expected);
  _Exit(2);
}

static unsigned long setting(const char *name, unsigned long fallback, unsigned long least,
                             unsigned long most) {
  const char *text = getenv(name);
  if (!text || !*text) return fallback;
  char *end, expected[64];
  unsigned long value = strtoul(text, &end, 10);
  snprintf(expected, sizeof expected, "a number from %lu to %lu", least, most);
  if (*end || value < least || value > most) refuse(name, text, expected);
  return value;
}

static void parse_injections(const char *list) {
  injection_count = 0;
  for (const char *at = list; *at; at += *at == ',') {
    Injection injection = {0};
    char error[64] = "";
    int length = 0;
    sscanf(at, "%63[^:,]:%63[^:,]%n:%u%n", injection.call, error, &length, &injection.countdown,
           &length);
    injection.error = error_named(error);
    at += length;
    if (!injection.error || (*at && *at != ',') || injection_count == MAX_INJECTIONS) {
      refuse("CUEMU_FAIL", list, "a list like cuMemAlloc:CUDA_ERROR_OUT_OF_MEMORY[:NTH],...");
    }
    injections[injection_count++] = injection;
  }
}

void read_settings(void) {
  static bool done;
  if (done) return;
  done = true;
  settings = (Settings){
      .devices = setting("CUEMU_DEVICES", DEFAULT_DEVICES, 0, MAX_DEVICES),
      .memory_bytes = setting("CUEMU_MEMORY_MB", 4096, 0, 1 << 20) << 20,
      .peer_access = setting("CUEMU_PEER_ACCESS", 1, 0, 1),
      .one_queue = setting("CUEMU_ONE_QUEUE", 0, 0, 1),
      .allocation_synchronizes = setting("CUEMU_SYNC_ALLOC", 0, 0, 1),
      .seed = setting("CUEMU_SEED", 1, 0, UINT32_MAX),
      .delay_micros = setting("CUEMU_DELAY_US", 100, 0, 10000000),
      .queue_depth = setting("CUEMU_QUEUE_DEPTH", 1024, 1, 1 << 20),
      .counts = setting("CUEMU_COUNTS", 0, 0, 1),
      .mps = setting("CUEMU_MPS", 0, 0, 1),
      .stall_seconds = setting("CUEMU_STALL_SECONDS", 30, 1, 1 << 20),
      .multiprocessors = setting("CUEMU_SMS", 8, 1, 1024),
      .block_threads = setting("CUEMU_BLOCK_THREADS", 32, 1, 1024),
      .compute_capability = setting("CUEMU_ARCH", 90, 75, 999),
      .time_slice_file = getenv("CUEMU_TIME_SLICES"),
  };
  settings.resident_blocks = setting("CUEMU_RESIDENT_BLOCKS", settings.multiprocessors, 1, 1024);
  if (getenv("CUEMU_FAIL")) parse_injections(getenv("CUEMU_FAIL"));
}

// Replaces CUEMU_FAIL from within the process, for a test that must fail one particular call.
void cuemuFail(const char *list) {
  pthread_mutex_lock(&driver_lock);
  read_settings();
  parse_injections(list);
  pthread_mutex_unlock(&driver_lock);
}

CUresult injected_error(const char *call) {
  size_t length = strcspn(call, "_");  // Without a suffix like _v2.
  for (Injection *it = injections; it < injections + injection_count; it++) {
    if (strncmp(it->call, call, length) != 0 || it->call[length]) continue;
    CUresult error = it->error;
    if (it->countdown == 0) return error;
    if (--it->countdown == 0) {
      *it = injections[--injection_count];
      return error;
    }
  }
  return CUDA_SUCCESS;
}
