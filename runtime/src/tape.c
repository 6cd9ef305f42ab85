/* A tape's life. */
#include "tape.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HOST_ALIGNMENT = 16, DEVICE_ALIGNMENT = 64 };

static kc_status read_check_variable(bool *checks) {
  const char *value = getenv("KERNELC_CHECK_TAPE");
  *checks = value && strcmp(value, "1") == 0;
  if (*checks || !value || !*value || strcmp(value, "0") == 0)
    return KC_OK;
  return kci_fail(KC_ERROR_INVALID_ARGUMENT, "KERNELC_CHECK_TAPE is '%s'; use 0 or 1", value);
}

kc_status kc_tape_create(kc_tape **tape, kc_stream *stream) {
  KCI_TRY(kci_require(tape, __func__, "tape"));
  *tape = NULL;
  KCI_TRY(kci_require(stream, __func__, "stream"));
  bool checks;
  KCI_TRY(read_check_variable(&checks));
  *tape = malloc(sizeof **tape);
  if (!*tape)
    return kci_fail_no_memory("a tape");
  **tape = (kc_tape){.stream = stream,
                     .host_memory = {.alignment = HOST_ALIGNMENT},
                     .device_memory = {.stream = stream, .alignment = DEVICE_ALIGNMENT},
                     .scratch_memory = {.stream = stream, .alignment = DEVICE_ALIGNMENT},
                     .checks_writes = checks};
  return KC_OK;
}

void kc_tape_destroy(kc_tape *tape) {
  if (!tape)
    return;
  if (tape->stream->tape == tape)
    tape->stream->tape = NULL;
  kci_set_clear(&tape->watched);
  kci_set_clear(&tape->checked);
  kci_arena_free(&tape->host_memory);
  kci_arena_free(&tape->device_memory);
  kci_arena_free(&tape->scratch_memory);
  free(tape);
}

kc_status kci_tape_check_idle(const kc_tape *tape, const char *function) {
  KCI_TRY(kci_require(tape, function, "tape"));
  if (tape->busy)
    return kci_fail(KC_ERROR_INVALID_ARGUMENT, "%s: the tape is in the middle of a custom step", function);
  return KC_OK;
}

kc_status kc_tape_begin(kc_tape *tape) {
  KCI_TRY(kci_tape_check_idle(tape, __func__));
  if (tape->stream->tape)
    return kci_fail(KC_ERROR_INVALID_ARGUMENT, "%s: a tape is already recording on this stream", __func__);
  tape->stream->tape = tape;
  return KC_OK;
}

kc_status kc_tape_end(kc_tape *tape) {
  KCI_TRY(kci_tape_check_idle(tape, __func__));
  if (tape->stream->tape != tape)
    return kci_fail(KC_ERROR_INVALID_ARGUMENT, "%s: the tape is not recording", __func__);
  tape->stream->tape = NULL;
  return KC_OK;
}

kc_status kc_tape_reset(kc_tape *tape) {
  KCI_TRY(kci_tape_check_idle(tape, __func__));
  tape->first = tape->last = NULL;
  tape->damage[0] = '\0';
  kci_set_clear(&tape->watched);
  kci_set_clear(&tape->checked);
  kci_arena_reset(&tape->host_memory);
  kci_arena_reset(&tape->device_memory);
  return KC_OK;
}

void kci_tape_damage(kc_tape *tape, const char *format, ...) {
  if (tape->damage[0])
    return;
  va_list values;
  va_start(values, format);
  vsnprintf(tape->damage, sizeof tape->damage, format, values);
  va_end(values);
}
