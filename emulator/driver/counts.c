// CUEMU_COUNTS: how often each entry point was called.
#include <stdio.h>
#include <string.h>

#include "driver.h"

enum { MAX_NAMES = 256 };

static struct Count {
  char name[64];
  unsigned long calls;
} counts[MAX_NAMES];

// Names are without a suffix like _v2. Returns a free entry for a new one.
static struct Count *find(const char *call) {
  size_t length = strcspn(call, "_");
  struct Count *it = counts;
  while (it->calls > 0 && (strncmp(it->name, call, length) != 0 || it->name[length])) it++;
  if (it->calls == 0) snprintf(it->name, sizeof it->name, "%.*s", (int)length, call);
  return it;
}

void count_call(const char *call) { find(call)->calls++; }

__attribute__((destructor)) static void print_counts(void) {
  for (const struct Count *it = counts; it->calls > 0; it++) {
    fprintf(stderr, "cuemu-count %s %lu\n", it->name, it->calls);
  }
}
