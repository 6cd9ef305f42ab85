/* Failures: a status for the caller, and a message for kc_last_error. Internal names start with kci_. */
#pragma once

#include <kernelc/abi.h>

#define KCI_TRY(call)                                                                                                  \
  do {                                                                                                                 \
    kc_status status_ = (call);                                                                                        \
    if (__builtin_expect(status_ != KC_OK, 0))                                                                         \
      return status_;                                                                                                  \
  } while (0)

/* What a message is about: argument `name` of the kernel or runtime function `function`. */
typedef struct kci_subject {
  const char *function;
  const char *name;
} kci_subject;

/* Sets this thread's message and returns `status`. */
__attribute__((cold, format(printf, 2, 3))) kc_status kci_fail(kc_status status, const char *format, ...);

/* The same, with a message that starts "function: 'name' ". */
__attribute__((cold, format(printf, 3, 4))) kc_status kci_refuse(kc_status status, kci_subject subject,
                                                                 const char *format, ...);

/* The same, with the message of a claimed fault. */
__attribute__((cold)) kc_status kci_fail_with_fault(kc_status status, const kc_fault_record *fault);

static inline kc_status kci_fail_no_memory(const char *purpose) {
  kci_fail(KC_ERROR_OUT_OF_MEMORY, "there is no memory for %s", purpose);
  return KC_ERROR_OUT_OF_MEMORY;
}

static inline kc_status kci_require(const void *pointer, const char *function, const char *name) {
  if (pointer)
    return KC_OK;
  kci_refuse(KC_ERROR_NULL_POINTER, (kci_subject){function, name}, "is null");
  return KC_ERROR_NULL_POINTER;
}
