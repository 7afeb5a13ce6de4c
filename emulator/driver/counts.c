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

// Writes the lines so far into a buffer, for a test that compares two moments.
void cuemuCounts(char *text, size_t size) {
  pthread_mutex_lock(&driver_lock);
  size_t used = 0;
  *text = '\0';
  for (const struct Count *it = counts; it->calls > 0 && used < size; it++) {
    used += snprintf(text + used, size - used, "cuemu-count %s %lu\n", it->name, it->calls);
  }
  pthread_mutex_unlock(&driver_lock);
}

__attribute__((destructor)) static void print_counts(void) {
  static char text[MAX_NAMES * 96];
  cuemuCounts(text, sizeof text);
  fputs(text, stderr);
}
