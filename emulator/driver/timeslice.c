// CUEMU_TIME_SLICES: processes take turns on a GPU, as they do without MPS. The one whose turn it
// is has locked that GPU's byte of a file.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../ptx/machine.h"
#include "driver.h"

enum { SLICE_NANOS = 2000000, HANDOVER_MICROS = 50 };

static _Thread_local uint64_t slice_start;
static int file;

static void open_file(void) {
  file = open(settings.time_slice_file, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0) {
    perror("cuda emulator: CUEMU_TIME_SLICES");
    _Exit(2);
  }
}

static void lock(int physical_device, short type) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, open_file);
  fcntl(file, F_SETLKW, &(struct flock){.l_type = type, .l_start = physical_device, .l_len = 1});
}

void take_time_slice(int physical_device) {
  if (!settings.time_slice_file || (slice_start && now_nanos() - slice_start < SLICE_NANOS)) return;
  if (slice_start) {
    end_time_slice(physical_device);
    usleep(HANDOVER_MICROS);
  }
  lock(physical_device, F_WRLCK);
  slice_start = now_nanos();
}

void end_time_slice(int physical_device) {
  if (slice_start) lock(physical_device, F_UNLCK);
  slice_start = 0;
}
