/* Runs a tape's steps backwards. */
#include "launch.h"
#include "tape_shadows.h"
#include "texture.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct backward_run {
  kc_tape *tape;
  const kc_gradient *gradients;
  size_t count;
  kci_shadows shadows;
  /* The arrays that have gone back to earlier values. Each note is the address of a copy of the last ones. */
  kci_view_set rewound;
} backward_run;

/* The caller's gradients */

typedef struct item_name {
  char text[48];
} item_name;

static item_name name_of(size_t index, const char *member) {
  item_name name;
  snprintf(name.text, sizeof name.text, "gradients[%zu].%s", index, member);
  return name;
}

static kci_subject subject_of(const item_name *name) { return (kci_subject){"kc_tape_backward", name->text}; }

static kc_status check_gradient(kc_stream *stream, const kc_gradient *gradients, size_t index) {
  const kc_array *array = &gradients[index].array, *gradient = &gradients[index].gradient;
  item_name array_name = name_of(index, "array"), name = name_of(index, "gradient");
  kci_subject subject = subject_of(&name);
  kci_range range;
  KCI_TRY(kci_check_array(subject_of(&array_name), array, &range));
  KCI_TRY(kci_check_array(subject, gradient, &range));
  if (!kci_may_hold_floats(array))
    return kci_refuse(KC_ERROR_TYPE, subject_of(&array_name), "has %s elements, which have no gradient",
                      kci_dtype_name(array->dtype));
  if (kci_is_half(array->dtype) && gradient->dtype != KC_F32)
    return kci_refuse(KC_ERROR_TYPE, subject, "has %s elements, but the gradient of half floats is f32",
                      kci_dtype_name(gradient->dtype));
  kc_array model = *array;
  model.dtype = kci_gradient_dtype(array->dtype);
  KCI_TRY(kci_check_alike(subject, gradient, array_name.text, &model));
  if (kci_is_empty(range))
    return KC_OK;

  if (kci_repeats_bytes(gradient))
    return kci_refuse(KC_ERROR_OVERLAP, subject, "overlaps itself");
  for (size_t earlier = 0; earlier < index; ++earlier) {
    if (kci_share_bytes(gradient, &gradients[earlier].gradient))
      return kci_refuse(KC_ERROR_OVERLAP, subject, "overlaps '%s'", name_of(earlier, "gradient").text);
  }
  return kci_is_cpu(stream) || kci_is_texels(gradient) ? kci_check_device(stream, subject, gradient) : KC_OK;
}

static kc_status copy_to_scratch(kc_tape *tape, const kc_array *array, kc_array *copy) {
  KCI_TRY(kci_arena_take_like(&tape->scratch_memory, array, copy));
  return kc_copy(tape->stream, *copy, *array);
}

/* Where listed arrays share an element, its seeds add up. */
static kc_status take_seed(backward_run *run, size_t index) {
  const kc_gradient *item = &run->gradients[index];
  bool is_shared = kci_repeats_bytes(&item->array);
  for (size_t earlier = 0; earlier < index; ++earlier)
    is_shared |= kci_share_bytes(&item->array, &run->gradients[earlier].array);
  if (!is_shared)
    return kc_copy(run->tape->stream, kci_shadow_of(&run->shadows, &item->array), item->gradient);
  kc_array seed;
  KCI_TRY(copy_to_scratch(run->tape, &item->gradient, &seed));
  item_name name = name_of(index, "array");
  return kci_shadows_add(&run->shadows, subject_of(&name), &item->array, &seed);
}

static kc_status give_result(backward_run *run, size_t index) {
  const kc_gradient *item = &run->gradients[index];
  return kc_copy(run->tape->stream, item->gradient, kci_shadow_of(&run->shadows, &item->array));
}

static kc_status for_each_gradient(backward_run *run, kc_status (*action)(backward_run *, size_t)) {
  for (size_t i = 0; i < run->count; ++i) {
    if (!kci_is_empty(kci_range_of(&run->gradients[i].array)))
      KCI_TRY(action(run, i));
  }
  return KC_OK;
}

/* The kinds of step */

static kc_status reverse_launch(const backward_run *run, const kci_step *step, const kc_array *gradients) {
  const kc_kernel_info *grad = step->kernel->grad;
  const void *arguments[KC_MAX_SLOTS];
  for (uint32_t i = 0; i < grad->parameter_count; ++i) {
    const kc_parameter_info *parameter = &grad->parameters[i];
    arguments[i] = parameter->use & KC_USE_DERIVATIVE ? &gradients[parameter->derivative_of] : step->arguments[i];
  }
  return kci_launch(run->tape->stream, grad, arguments);
}

static kc_status reverse_custom(const backward_run *run, const kci_step *step, const kc_array *gradients) {
  const kc_custom_step *custom = &step->custom;
  kc_status status = custom->backward(run->tape->stream, custom->user, gradients, gradients + custom->input_count);
  return status == KC_OK ? KC_OK : kci_fail(status, "%s: 'backward' returned %s", step->name, kc_status_name(status));
}

static kc_status reverse_call(const backward_run *run, const kci_step *step) {
  kc_array *gradients = calloc(step->operand_count, sizeof *gradients);
  if (!gradients)
    return kci_fail_no_memory("a tape");
  for (size_t i = 0; i < step->operand_count; ++i) {
    if (step->operands[i].wanted)
      gradients[i] = kci_shadow_of(&run->shadows, &step->operands[i].view);
  }
  kc_status status =
      step->kind == KCI_STEP_LAUNCH ? reverse_launch(run, step, gradients) : reverse_custom(run, step, gradients);
  free(gradients);
  return status;
}

static kc_status reverse_overwrite(const backward_run *run, const kci_step *step) {
  const kc_array *destination = &step->operands[KCI_DESTINATION].view;
  if (!step->operands[KCI_DESTINATION].wanted)
    return kci_shadows_clear(&run->shadows, destination);

  const kci_operand *source = &step->operands[KCI_SOURCE];
  kci_subject subject = {step->name, source->name};
  kc_array gradient = kci_shadow_of(&run->shadows, destination);
  if (!kci_share_bytes(destination, &source->view)) {
    KCI_TRY(kci_shadows_add(&run->shadows, subject, &source->view, &gradient));
    return kci_shadows_clear(&run->shadows, destination);
  }
  kc_array moved;
  KCI_TRY(copy_to_scratch(run->tape, &gradient, &moved));
  KCI_TRY(kci_shadows_clear(&run->shadows, destination));
  return kci_shadows_add(&run->shadows, subject, &source->view, &moved);
}

/* Saved arrays. Those that the earliest active step saved are of no use. */

static kc_status keep_last_values(backward_run *run, const kci_step *earliest) {
  for (const kci_step *step = earliest->next; step; step = step->next) {
    for (size_t i = 0; i < step->operand_count; ++i) {
      if (step->operands[i].saved)
        KCI_TRY(kci_set_add(&run->rewound, &step->operands[i].view));
    }
  }
  for (size_t i = 0; i < run->rewound.count; ++i) {
    kc_array copy;
    KCI_TRY(copy_to_scratch(run->tape, run->rewound.members[i].view, &copy));
    run->rewound.members[i].note = (uintptr_t)copy.data;
  }
  return KC_OK;
}

static kc_status put_back(const backward_run *run, const kc_array *array, const void *copy) {
  return kc_copy(run->tape->stream, *array, kci_packed_like(copy, array));
}

static kc_status rewind_step(const backward_run *run, const kci_step *step) {
  for (const kci_operand *operand = step->operands; operand < step->operands + step->operand_count; ++operand) {
    if (operand->saved)
      KCI_TRY(put_back(run, &operand->view, operand->saved));
  }
  return KC_OK;
}

static kc_status put_back_last_values(const backward_run *run) {
  for (size_t i = 0; i < run->rewound.count; ++i)
    KCI_TRY(put_back(run, run->rewound.members[i].view, (const void *)run->rewound.members[i].note));
  return KC_OK;
}

/* The whole run */

static kc_status reverse_steps(const backward_run *run, const kci_step *earliest) {
  for (const kci_step *step = run->tape->last;; step = step->previous) {
    if (step->active)
      KCI_TRY(kci_overwrites_all(step) ? reverse_overwrite(run, step) : reverse_call(run, step));
    if (step == earliest)
      return KC_OK;
    KCI_TRY(rewind_step(run, step));
  }
}

static kc_status reverse_and_return(backward_run *run) {
  const kci_step *earliest = run->tape->first;
  while (earliest && !earliest->active)
    earliest = earliest->next;
  if (!earliest)
    return KC_OK;
  KCI_TRY(keep_last_values(run, earliest));
  kc_status status = reverse_steps(run, earliest);
  KCI_TRY(put_back_last_values(run));
  return status;
}

static kc_status run_backward(backward_run *run) {
  kc_tape *tape = run->tape;
  for (size_t i = 0; i < run->count; ++i)
    KCI_TRY(check_gradient(tape->stream, run->gradients, i));
  KCI_TRY(kci_check_before_backward(tape));
  if (tape->damage[0])
    return kci_fail(KC_ERROR_GRADIENT, "%s", tape->damage);
  KCI_TRY(kci_plan_backward(tape, run->gradients, run->count));

  kci_arena_reset(&tape->scratch_memory);
  KCI_TRY(kci_shadows_make(&run->shadows, tape, run->gradients, run->count));
  KCI_TRY(for_each_gradient(run, take_seed));
  KCI_TRY(reverse_and_return(run));
  KCI_TRY(kci_check_after_backward(tape));
  return for_each_gradient(run, give_result);
}

kc_status kc_tape_backward(kc_tape *tape, const kc_gradient *gradients, size_t count) {
  KCI_TRY(kci_tape_check_idle(tape, __func__));
  if (count > 0)
    KCI_TRY(kci_require(gradients, __func__, "gradients"));
  backward_run run = {.tape = tape, .gradients = gradients, .count = count};
  kc_tape *recording = kci_tape_enter(tape);
  kc_status status = run_backward(&run);
  kci_tape_leave(tape, recording);
  kci_shadows_free(&run.shadows);
  kci_set_clear(&run.rewound);
  return status;
}
