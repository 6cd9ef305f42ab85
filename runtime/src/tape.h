/* What a tape holds.
 *
 * Recording (tape_record.c) notes each step's operands, and saves an array before a step overwrites what an earlier
 * gradient reads. Going backward, tape_plan.c finds the steps that the gradient passes through, tape_shadows.c gives
 * their operands gradient memory, and tape_backward.c runs them, putting the saved arrays back as it goes. */
#pragma once

#include "arena.h"
#include "texture.h"
#include "view_set.h"

/* The memory of one array, map, texture or global that a step was given. */
typedef struct kci_operand {
  kc_array view;
  const char *name;
  const kc_parameter_info *parameter; /* Null unless it is a kernel's argument. */
  void *saved;                        /* A row-major copy from before the step, or null. */
  bool empty;                         /* Then none of the following holds. */
  bool read;
  bool written;
  bool assigned; /* Written other than by `+=`. */
  bool watched;  /* The step's gradient reads its values. */
  bool may_hold_floats;
  bool differentiated; /* The step's gradient has a buffer for it... */
  bool required;       /* ...which cannot be absent. */

  /* From the plan. */
  bool varied; /* Before the step, it depends on an array that the caller wants the gradient by. */
  bool wanted; /* The backward step gets its gradient. */
} kci_operand;

typedef enum kci_step_kind { KCI_STEP_LAUNCH, KCI_STEP_ZERO, KCI_STEP_COPY, KCI_STEP_CUSTOM } kci_step_kind;

enum { KCI_DESTINATION, KCI_SOURCE }; /* The operands of a zero or a copy. */

typedef struct kci_step {
  struct kci_step *previous;
  struct kci_step *next;
  kci_step_kind kind;
  const char *name;

  const kc_kernel_info *kernel;
  const void **arguments;
  kc_buffer residuals;
  const char *overlap; /* Why the gradient would refuse these arguments, or null. */

  kc_custom_step custom;

  /* From the plan. */
  bool carries; /* What it writes depends on something varied. */
  bool active;  /* The gradient passes through it. */

  size_t operand_count;
  /* Of a launch: one for each parameter, empty for a value, and then the globals. Of a custom step: the inputs, and
   * then the outputs. */
  kci_operand operands[];
} kci_step;

struct kc_tape {
  kc_stream *stream;
  kci_step *first;
  kci_step *last;
  kci_arena host_memory;    /* The steps. */
  kci_arena device_memory;  /* Residuals and saved arrays. */
  kci_arena scratch_memory; /* What one backward run needs. */
  kci_view_set watched;     /* What the gradients read, less what has been saved since. */
  bool busy;
  char damage[256]; /* If not empty: why no gradient from these steps can be trusted. */

  bool checks_writes;   /* KERNELC_CHECK_TAPE */
  kci_view_set checked; /* Every operand, with a checksum for its note. */
};

static inline bool kci_overwrites_all(const kci_step *step) {
  return step->kind == KCI_STEP_ZERO || step->kind == KCI_STEP_COPY;
}

/* KC_U8 may be the bytes of structs. */
static inline bool kci_may_hold_floats(const kc_array *array) {
  return kci_is_float(array->dtype) || array->dtype == KC_STRUCT || (array->dtype == KC_U8 && !kci_is_texels(array));
}

static inline kc_dtype kci_gradient_dtype(kc_dtype dtype) { return kci_is_half(dtype) ? KC_F32 : dtype; }

/* While a tape works, its stream records nothing and the tape refuses calls. Returns what to give kci_tape_leave. */
static inline kc_tape *kci_tape_enter(kc_tape *tape) {
  kc_tape *recording = tape->stream->tape;
  tape->stream->tape = NULL;
  tape->busy = true;
  return recording;
}

static inline void kci_tape_leave(kc_tape *tape, kc_tape *recording) {
  tape->stream->tape = recording;
  tape->busy = false;
}

/* Checks that the tape exists, and that the call does not come from one of its own custom steps. */
kc_status kci_tape_check_idle(const kc_tape *tape, const char *function);

/* Makes every backward run fail with this message, until the tape is reset. The first message stays. */
__attribute__((format(printf, 2, 3))) void kci_tape_damage(kc_tape *tape, const char *format, ...);

/* Recording: each does the work, too. The arrays of a zero or a copy have been checked. */

kc_status kci_record_launch(kc_tape *tape, const kc_kernel_info *kernel, const void *const *arguments);
kc_status kci_record_zero(kc_tape *tape, const kc_array *array);
kc_status kci_record_copy(kc_tape *tape, kci_subject to, const kc_array *destination, kci_subject from,
                          const kc_array *source);

/* KERNELC_CHECK_TAPE. Each does nothing without it, and an array that has changed damages the tape. */

kc_status kci_check_before_step(kc_tape *tape, const kci_step *step);
kc_status kci_check_after_step(kc_tape *tape, const kci_step *step);
kc_status kci_check_before_backward(kc_tape *tape);
kc_status kci_check_after_backward(kc_tape *tape);

/* Planning */

/* Fills in the steps' and the operands' fields, or refuses. */
kc_status kci_plan_backward(kc_tape *tape, const kc_gradient *gradients, size_t count);
