/* calls TEXT: makes each call of the C library, rightly and wrongly. TEXT is that of scale.spirl. */
#include <assert.h>
#include <pthread.h>
#include <spirl.h>
#include <string.h>

#define THREADS 4

static SpirlInput text(const char *text, const char *name) {
  SpirlInput input = {text, strlen(text), name};
  return input;
}

static SpirlInput words(const SpirlResult *result) {
  SpirlInput input = {spirl_result_words(result), spirl_result_size(result), NULL};
  return input;
}

static SpirlOptions *option(const char *name, const char *value) {
  SpirlOptions *options = spirl_options_new();
  assert(spirl_options_set(options, name, value));
  return options;
}

static SpirlResult *worked(SpirlResult *result) {
  assert(spirl_result_status(result) == SPIRL_STATUS_OK);
  assert(!*spirl_result_messages(result) && !strcmp(spirl_result_messages_json(result), "[]"));
  return result;
}

static void says(SpirlResult *result, const char *part) {
  assert(strstr(spirl_result_text(worked(result)), part));
  assert(spirl_result_size(result) == strlen(spirl_result_text(result)));
  spirl_result_free(result);
}

static void fails(SpirlResult *result, SpirlStatus status, const char *part) {
  assert(spirl_result_status(result) == status);
  assert(strstr(spirl_result_messages(result), part) && strstr(spirl_result_messages_json(result), part));
  assert(!spirl_result_words(result) && !spirl_result_size(result) && !*spirl_result_text(result));
  spirl_result_free(result);
}

static bool same(const SpirlResult *one, const SpirlResult *other) {
  size_t size = spirl_result_size(one);
  return size == spirl_result_size(other) && !memcmp(spirl_result_words(one), spirl_result_words(other), size);
}

static struct {
  SpirlInput input;
  SpirlOptions *speed;
  SpirlVariants *variants;
  SpirlResult *expected;
} shared;

static void *work(void *bias) {
  for (int round = 0; round < 3; round++) {
    SpirlResult *whole = worked(spirl_compile(shared.input, shared.speed));
    assert(same(whole, shared.expected));
    SpirlConstant constant = {round ? "bias" : "7", bias};
    SpirlResult *variant = worked(spirl_variants_compile(shared.variants, &constant, 1));
    says(spirl_disassemble(words(variant), NULL), bias);
    spirl_result_free(whole);
    spirl_result_free(variant);
  }
  return NULL;
}

static void threads_share_options_and_variants(void) {
  char biases[THREADS][6] = {"0.25", "12.5", "7.75", "-3.5"};
  pthread_t threads[THREADS];
  spirl_result_free(worked(spirl_variants_prepare(shared.input, shared.speed, &shared.variants)));
  for (int i = 0; i < THREADS; i++) assert(!pthread_create(&threads[i], NULL, work, biases[i]));
  for (int i = 0; i < THREADS; i++) assert(!pthread_join(threads[i], NULL));
  SpirlConstant unknown = {"bais", "1"}, null = {"bias", NULL};
  fails(spirl_variants_compile(shared.variants, &unknown, 1), SPIRL_STATUS_REFUSED, "bais");
  fails(spirl_variants_compile(shared.variants, &null, 1), SPIRL_STATUS_MISUSE, "constant 0");
  fails(spirl_variants_compile(shared.variants, NULL, 1), SPIRL_STATUS_MISUSE, "null");
  spirl_variants_free(shared.variants);
}

static void each_call_works(void) {
  SpirlInput binary = words(shared.expected);
  SpirlOptions *vulkan = option("target-env", "vulkan1.1");
  spirl_result_free(worked(spirl_validate(binary, vulkan)));
  spirl_options_set(vulkan, "target_env", "vulkan1.0");
  fails(spirl_validate(binary, vulkan), SPIRL_STATUS_REFUSED, "1.3");
  spirl_options_free(vulkan);

  says(spirl_reflect(binary, NULL), "\"storage_buffer\"");
  SpirlResult *assembled = worked(spirl_assemble(text("OpCapability Shader", NULL), NULL));
  says(spirl_disassemble(words(assembled), NULL), "OpCapability Shader");
  spirl_result_free(assembled);

  SpirlInput parts[] = {
      text("spirl 1; entry GLCompute @main; func @one() -> u32 [LinkageAttributes(\"one\", Import)]\n"
           "func @main() mode LocalSize(1, 1, 1) { %x = call @one() }", "main"),
      text("spirl 1; func @one() -> u32 [LinkageAttributes(\"one\", Export)] { return 77 }", "library"),
  };
  SpirlResult *linked = worked(spirl_link(parts, 2, NULL));
  says(spirl_disassemble(words(linked), NULL), "77");
  spirl_result_free(linked);
  fails(spirl_link(parts, 1, NULL), SPIRL_STATUS_REFUSED, "`one`");
}

static void an_option_can_be_set_again(void) {
  SpirlOptions *options = option("level", "fast");
  spirl_options_set(options, "level", "speed");
  SpirlInput with_zero = {shared.input.data, shared.input.size + 1, NULL};
  for (int on = 1; on >= 0; on--) {
    spirl_options_set(options, "strip-debug", on ? "true" : "false");
    SpirlResult *result = worked(spirl_compile(with_zero, options));
    assert(same(result, shared.expected) == !on);
    spirl_result_free(result);
  }
  spirl_options_free(options);
}

static void faults_are_errors(void) {
  SpirlInput whole = words(shared.expected);
  SpirlInput null = {NULL, 8, NULL}, empty = {NULL, 0, NULL}, negative = {whole.data, (size_t)-1, NULL};
  SpirlInput odd = {whole.data, whole.size - 1, NULL}, cut = {whole.data, whole.size - 4, "cut.spv"};
  fails(spirl_compile(null, NULL), SPIRL_STATUS_MISUSE, "null");
  fails(spirl_compile(negative, NULL), SPIRL_STATUS_MISUSE, "limit");
  fails(spirl_compile(empty, NULL), SPIRL_STATUS_REFUSED, "empty");
  fails(spirl_compile(odd, NULL), SPIRL_STATUS_REFUSED, "bytes");
  fails(spirl_compile(cut, NULL), SPIRL_STATUS_REFUSED, "cut.spv");
  fails(spirl_compile(text("spirl 1\nfunc @f() { fnord }", "f.spirl"), NULL), SPIRL_STATUS_REFUSED, "f.spirl:2:13");
  fails(spirl_link(NULL, 2, NULL), SPIRL_STATUS_MISUSE, "null");
  fails(spirl_link(&whole, (size_t)-1, NULL), SPIRL_STATUS_MISUSE, "limit");

  SpirlVariants *variants = (SpirlVariants *)&whole;
  fails(spirl_variants_prepare(cut, NULL, &variants), SPIRL_STATUS_REFUSED, "cut.spv");
  assert(!variants);
  fails(spirl_variants_prepare(whole, NULL, NULL), SPIRL_STATUS_MISUSE, "null");
  fails(spirl_variants_compile(NULL, NULL, 0), SPIRL_STATUS_MISUSE, "null");

  fails(spirl_validate(whole, shared.speed), SPIRL_STATUS_MISUSE, "no option `level`");
  SpirlOptions *options = spirl_options_new();
  assert(!spirl_options_set(NULL, "level", "speed") && !spirl_options_set(options, "level", NULL));
  fails(spirl_compile(whole, options), SPIRL_STATUS_MISUSE, "null");
  spirl_options_free(options);

  fails(NULL, SPIRL_STATUS_MISUSE, "");
  spirl_options_free(NULL);
  spirl_variants_free(NULL);
}

int main(int argc, char **argv) {
  assert(argc == 2);
  shared.input = text(argv[1], "scale.spirl");
  shared.speed = option("level", "speed");
  shared.expected = worked(spirl_compile(shared.input, shared.speed));
  each_call_works();
  an_option_can_be_set_again();
  faults_are_errors();
  threads_share_options_and_variants();
  spirl_result_free(shared.expected);
  spirl_options_free(shared.speed);
  return 0;
}
