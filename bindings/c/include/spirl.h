/* spirl for C and C++. docs/c.md is its manual. Generated from bindings/c/src by the test `header`.
 *
 * - A call returns a SpirlResult, never null, which the caller frees with spirl_result_free.
 * - A null where data is needed, or a length that can't be right, gives SPIRL_STATUS_MISUSE or _REFUSED.
 * - Any other pointer must be valid for the length given with it. No call keeps one after it returns.
 * - Any thread with 512 KiB of stack may call.
 * - Threads may share options, variants and results while none changes or frees them.
 */

#ifndef SPIRL_H
#define SPIRL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How a call ended. The first three are the exit statuses of the command.
typedef enum SpirlStatus {
  // It worked. There may be warnings.
  SPIRL_STATUS_OK = 0,
  // The input is at fault.
  SPIRL_STATUS_REFUSED = 1,
  // An argument or an option is at fault.
  SPIRL_STATUS_MISUSE = 2,
  // spirl is at fault. Please report it, with the input.
  SPIRL_STATUS_BUG = 3,
} SpirlStatus;

// The options of a call. Wherever they are taken, null stands for the defaults.
typedef struct SpirlOptions SpirlOptions;

// The status, the output and the messages of a call. What it lends lives until it is freed.
typedef struct SpirlResult SpirlResult;

// A module that has been optimised as far as it can be with its specialisation constants open.
typedef struct SpirlVariants SpirlVariants;

// A SPIR-V binary, SPIR-V assembly or IR text. Its content says which, and it needs no alignment.
typedef struct SpirlInput {
  const void *data;
  // In bytes. A text may end in a zero, but need not.
  size_t size;
  // What messages call it. May be null.
  const char *name;
} SpirlInput;

// A value for a specialisation constant.
typedef struct SpirlConstant {
  // Its name, or its id in decimal.
  const char *key;
  // Such as "64", "0.5" or "true".
  const char *value;
} SpirlConstant;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.2.0". Don't free it.
const char *spirl_version(void);

// Optimises a module and makes it legal for its target, as `spirl compile` does. Gives words.
struct SpirlResult *spirl_compile(struct SpirlInput input, const struct SpirlOptions *options);

// Judges SPIR-V or its assembly, as `spirl val` does. It is valid if the status is SPIRL_STATUS_OK.
struct SpirlResult *spirl_validate(struct SpirlInput input, const struct SpirlOptions *options);

// Describes a module's entry points, bindings and layouts, as `spirl reflect` does. Gives JSON text.
struct SpirlResult *spirl_reflect(struct SpirlInput input, const struct SpirlOptions *options);

// Joins `count` modules by their imports and exports, as `spirl link` does. Gives words.
struct SpirlResult *spirl_link(const struct SpirlInput *inputs,
                               size_t count,
                               const struct SpirlOptions *options);

// Assembles SPIR-V text, as `spirl as` does. Gives words.
struct SpirlResult *spirl_assemble(struct SpirlInput input, const struct SpirlOptions *options);

// Prints a SPIR-V binary as assembly, as `spirl dis` does. Gives text.
struct SpirlResult *spirl_disassemble(struct SpirlInput input, const struct SpirlOptions *options);

// Makes options with nothing set. Free them with spirl_options_free.
struct SpirlOptions *spirl_options_new(void);

// Sets an option, which has the name and the values of the command's flag: "level" and "speed", or
// "target-env" and "vulkan1.2". A switch takes "true" or "false". Setting an option again replaces its
// value, or adds one if its flag may be repeated.
//
// Returns false if an argument is null. Every fault, that one too, fails the call that takes these options.
bool spirl_options_set(struct SpirlOptions *options, const char *name, const char *value);

// Frees options. Null is ignored.
void spirl_options_free(struct SpirlOptions *options);

// How the call ended. A null result gives SPIRL_STATUS_MISUSE.
enum SpirlStatus spirl_result_status(const struct SpirlResult *result);

// The SPIR-V that the call made, in this machine's byte order, or null if it made none.
const uint32_t *spirl_result_words(const struct SpirlResult *result);

// The text that the call made, in UTF-8 and ended by a zero. It is empty if the call made none.
const char *spirl_result_text(const struct SpirlResult *result);

// The size in bytes of the words, or of the text without its zero.
size_t spirl_result_size(const struct SpirlResult *result);

// The errors and warnings, as the command shows them. It is empty if there are none.
const char *spirl_result_messages(const struct SpirlResult *result);

// The same, as a JSON array of the objects that `--message-format json` writes.
const char *spirl_result_messages_json(const struct SpirlResult *result);

// Frees a result. Null is ignored.
void spirl_result_free(struct SpirlResult *result);

// Does the work that all variants of a module share, and sets `*variants`, to null if it fails. Free them with
// spirl_variants_free. It takes the options of spirl_compile, but for those that adjust a level.
struct SpirlResult *spirl_variants_prepare(struct SpirlInput input,
                                           const struct SpirlOptions *options,
                                           struct SpirlVariants **variants);

// Compiles the variant with these `count` constants. The others stay open. Gives words.
struct SpirlResult *spirl_variants_compile(const struct SpirlVariants *variants,
                                           const struct SpirlConstant *constants,
                                           size_t count);

// Frees variants. Null is ignored.
void spirl_variants_free(struct SpirlVariants *variants);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SPIRL_H */
