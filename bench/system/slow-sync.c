/* Preloaded into a server, makes every flush 1 ms slower and counts it in the file SLOW_SYNC_COUNTER. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static uint64_t *delayed_syncs;

__attribute__((constructor)) static void map_counter(void) {
  const char *path = getenv("SLOW_SYNC_COUNTER");
  int file = path ? open(path, O_RDWR) : -1;
  delayed_syncs = mmap(NULL, sizeof *delayed_syncs, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (delayed_syncs == MAP_FAILED) abort();
  close(file);
}

static int sync_slowly(long call, int file) {
  struct timespec left = {.tv_nsec = 1000000};
  while (nanosleep(&left, &left) == -1 && errno == EINTR) {
  }
  __atomic_add_fetch(delayed_syncs, 1, __ATOMIC_RELAXED);
  return (int)syscall(call, file);
}

int fsync(int file) { return sync_slowly(SYS_fsync, file); }

int fdatasync(int file) { return sync_slowly(SYS_fdatasync, file); }
