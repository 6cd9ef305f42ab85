/* Unloading the shared runtime, whose path is the argument, leaves no worker behind. */
#include "probe.h"

#include <dirent.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

static void *library;

#define LOADED(function) ((__typeof__(function) *)dlsym(library, #function))

kc_status kc_launch(kc_stream *stream, const kc_kernel_info *kernel, const void *const *arguments) {
  return LOADED(kc_launch)(stream, kernel, arguments);
}

static int count_threads(void) {
  DIR *folder = opendir("/proc/self/task");
  int count = 0;
  for (struct dirent *entry; folder && (entry = readdir(folder));)
    count += entry->d_name[0] != '.';
  if (folder)
    closedir(folder);
  return count;
}

static bool launch_on_three_threads(void) {
  static float input[1000], output[1000];
  int64_t shape[] = {1, 1000};
  kc_stream *stream;
  setenv("KERNELC_THREADS", "3", 1);
  probe_reset();
  probe.kernel.cost = 1000;
  if (LOADED(kc_stream_create)(&stream, "cpu") != KC_OK)
    return false;
  kc_status status =
      probe_launch(stream, LOADED(kc_array_of)(input, KC_F32, 2, shape), LOADED(kc_array_of)(output, KC_F32, 2, shape));
  LOADED(kc_stream_destroy)(stream);
  return status == KC_OK && count_threads() == 3;
}

int main(int argc, char **argv) {
  for (int round = 0; round < 20; ++round) {
    library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!library || !launch_on_three_threads() || dlclose(library) != 0)
      return EXIT_FAILURE;
    /* A thread leaves the list a moment after it is joined. One that never does makes the test time out. */
    while (count_threads() != 1)
      usleep(1000);
  }
}
