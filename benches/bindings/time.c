/* time-c ROUNDS FILE...: prints the seconds that -O takes on all files, ROUNDS times over, after one round to warm up. */
#include <assert.h>
#include <spirl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

static SpirlInput read_file(const char *path) {
  FILE *file = fopen(path, "rb");
  assert(file && !fseek(file, 0, SEEK_END));
  size_t size = ftell(file);
  void *data = malloc(size);
  rewind(file);
  assert(fread(data, 1, size, file) == size && !fclose(file));
  return (SpirlInput){data, size, path};
}

int main(int argc, char **argv) {
  int rounds = atoi(argv[1]), count = argc - 2;
  SpirlInput *inputs = calloc(count, sizeof *inputs);
  for (int i = 0; i < count; i++) inputs[i] = read_file(argv[i + 2]);
  SpirlOptions *options = spirl_options_new();
  spirl_options_set(options, "level", "speed");
  double start = 0;
  for (int round = 0; round <= rounds; round++) {
    if (round == 1) start = now();
    for (int i = 0; i < count; i++) {
      SpirlResult *result = spirl_compile(inputs[i], options);
      assert(spirl_result_status(result) == SPIRL_STATUS_OK);
      spirl_result_free(result);
    }
  }
  printf("%.9f\n", now() - start);
}
