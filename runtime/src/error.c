#include "error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[2048];

const char *kc_last_error(void) { return message; }

const char *kc_status_name(kc_status status) {
#define NAME(status) [status] = #status
  static const char *const names[] = {
      NAME(KC_OK),
      NAME(KC_ERROR_FAULT),
      NAME(KC_ERROR_INVALID_ARGUMENT),
      NAME(KC_ERROR_NULL_POINTER),
      NAME(KC_ERROR_TYPE),
      NAME(KC_ERROR_RANK),
      NAME(KC_ERROR_SHAPE),
      NAME(KC_ERROR_ALIGNMENT),
      NAME(KC_ERROR_DEVICE),
      NAME(KC_ERROR_NO_TARGET),
      NAME(KC_ERROR_NO_DRIVER),
      NAME(KC_ERROR_NO_DEVICE),
      NAME(KC_ERROR_ABI),
      NAME(KC_ERROR_OUT_OF_MEMORY),
      NAME(KC_ERROR_CUDA),
      NAME(KC_ERROR_OVERLAP),
      NAME(KC_ERROR_GRADIENT),
  };
#undef NAME
  return (size_t)status < sizeof names / sizeof *names ? names[status] : "an unknown status";
}

__attribute__((format(printf, 1, 0))) static void append_list(const char *format, va_list values) {
  size_t length = strlen(message);
  vsnprintf(message + length, sizeof message - length, format, values);
}

__attribute__((format(printf, 1, 2))) static void append(const char *format, ...) {
  va_list values;
  va_start(values, format);
  append_list(format, values);
  va_end(values);
}

kc_status kci_fail(kc_status status, const char *format, ...) {
  message[0] = '\0';
  va_list values;
  va_start(values, format);
  append_list(format, values);
  va_end(values);
  return status;
}

kc_status kci_refuse(kc_status status, kci_subject subject, const char *format, ...) {
  kci_fail(status, "%s: '%s' ", subject.function, subject.name);
  va_list values;
  va_start(values, format);
  append_list(format, values);
  va_end(values);
  return status;
}

kc_status kci_fail_with_fault(kc_status status, const kc_fault_record *fault) {
  const kc_kernel_info *kernel = (const kc_kernel_info *)(uintptr_t)fault->tag;
  const kc_fault_site *site = &kernel->fault_sites[fault->site];
  kci_fail(status, "%s: ", site->position);

  /* Braces beyond the site's values are the user's own text. */
  const char *text = site->message;
  for (uint32_t used = 0; *text && used < site->value_count;) {
    if (strncmp(text, "{}", 2) == 0) {
      append("%" PRId64, fault->values[used++]);
      text += 2;
    } else if (strncmp(text, "{u}", 3) == 0) {
      append("%" PRIu64, (uint64_t)fault->values[used++]);
      text += 3;
    } else {
      append("%c", *text++);
    }
  }
  append("%s", text);
  return status;
}
