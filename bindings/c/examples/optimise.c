/* optimise IN OUT: what `spirl compile IN -O -o OUT` does. */
#include <spirl.h>
#include <stdio.h>
#include <stdlib.h>

static int fail(const char *path) {
  perror(path);
  return 1;
}

int main(int argc, char **argv) {
  if (argc != 3) return fputs("usage: optimise IN OUT\n", stderr), 2;
  FILE *in = fopen(argv[1], "rb");
  long size = in && fseek(in, 0, SEEK_END) == 0 ? ftell(in) : -1;
  void *data = size >= 0 ? malloc((size_t)size + 1) : NULL;
  if (!data || fseek(in, 0, SEEK_SET) || fread(data, 1, size, in) != (size_t)size) return fail(argv[1]);
  fclose(in);

  SpirlOptions *options = spirl_options_new();
  spirl_options_set(options, "level", "speed");
  SpirlInput input = {data, (size_t)size, argv[1]};
  SpirlResult *result = spirl_compile(input, options);
  spirl_options_free(options);
  free(data);

  fputs(spirl_result_messages(result), stderr);
  int status = spirl_result_status(result);
  if (status == SPIRL_STATUS_OK) {
    FILE *out = fopen(argv[2], "wb");
    size_t written = out ? fwrite(spirl_result_words(result), spirl_result_size(result), 1, out) : 0;
    if (!out || fclose(out) || !written) status = fail(argv[2]);
  }
  spirl_result_free(result);
  return status;
}
