/* Turns launches, zeros, copies and custom steps into a tape's steps, as it runs them. */
#include "call.h"
#include "launch.h"
#include "tape.h"

#include <string.h>

/* Describing a step */

static kc_status keep(kc_tape *tape, const void *data, size_t bytes, const void **kept) {
  void *copy;
  KCI_TRY(kci_arena_take(&tape->host_memory, bytes, &copy));
  *kept = memcpy(copy, data, bytes);
  return KC_OK;
}

static kc_status keep_text(kc_tape *tape, const char *text, const char **kept) {
  const void *copy;
  KCI_TRY(keep(tape, text, strlen(text) + 1, &copy));
  *kept = copy;
  return KC_OK;
}

static kc_status new_step(kc_tape *tape, kci_step_kind kind, const char *name, size_t operand_count, kci_step **step) {
  void *memory;
  KCI_TRY(kci_arena_take(&tape->host_memory, sizeof(kci_step) + operand_count * sizeof(kci_operand), &memory));
  *step = memory;
  **step = (kci_step){.kind = kind, .name = name, .operand_count = operand_count};
  for (size_t i = 0; i < operand_count; ++i)
    (*step)->operands[i] = (kci_operand){.empty = true};
  return KC_OK;
}

static kci_operand unless_empty(kci_operand operand) {
  if (!kci_is_empty(kci_range_of(&operand.view)))
    return operand;
  return (kci_operand){.view = operand.view, .name = operand.name, .empty = true};
}

static kci_operand whole_operand(const char *name, const kc_array *array, bool written) {
  return unless_empty((kci_operand){.view = *array,
                                    .name = name,
                                    .read = !written,
                                    .written = written,
                                    .assigned = written,
                                    .may_hold_floats = true,
                                    .differentiated = true});
}

static bool holds_floats(const kc_parameter_info *parameter) {
  for (uint32_t i = 0; i < parameter->field_count; ++i) {
    if (kci_is_float(parameter->fields[i].dtype))
      return true;
  }
  return kci_is_float(parameter->dtype);
}

static kci_operand argument_operand(const kc_kernel_info *kernel, uint32_t number, const void *argument) {
  const kc_parameter_info *parameter = &kernel->parameters[number];
  const kc_kernel_info *grad = kernel->grad;
  kci_operand operand = {.view = kci_memory_of(parameter, argument),
                         .name = parameter->name,
                         .parameter = parameter,
                         .read = parameter->use & KC_USE_READ,
                         .written = parameter->use & KC_USE_WRITTEN,
                         .assigned = parameter->use & KC_USE_ASSIGNED,
                         .watched = grad && (grad->parameters[number].use & KC_USE_READ),
                         .may_hold_floats = holds_floats(parameter)};
  for (uint32_t i = kernel->parameter_count; grad && i < grad->parameter_count; ++i) {
    const kc_parameter_info *gradient = &grad->parameters[i];
    if ((gradient->use & KC_USE_DERIVATIVE) && gradient->derivative_of == number) {
      operand.differentiated = true;
      operand.required = !(gradient->use & KC_USE_OPTIONAL);
    }
  }
  return unless_empty(operand);
}

/* Of any argument but an array. */
static size_t argument_size(const kc_parameter_info *parameter) {
  if (kci_takes_texture(parameter))
    return sizeof(kc_texture *);
  if (parameter->kind != KC_PARAMETER_VALUE)
    return sizeof(kc_buffer);
  const kc_scalar_info *scalars = parameter->scalars;
  uint32_t count = parameter->scalar_count;
  return count ? scalars[count - 1].offset + scalars[count - 1].size : 0;
}

static kc_status describe_arguments(kc_tape *tape, kci_step *step, const void *const *arguments) {
  const kc_kernel_info *kernel = step->kernel;
  void *pointers;
  KCI_TRY(kci_arena_take(&tape->host_memory, (kernel->parameter_count + 1) * sizeof *arguments, &pointers));
  step->arguments = (const void **)pointers;
  step->arguments[kernel->parameter_count] = &step->residuals;
  for (uint32_t i = 0; i < kernel->parameter_count; ++i) {
    const kc_parameter_info *parameter = &kernel->parameters[i];
    if (kci_has_axes(parameter) && !kci_is_absent(parameter, arguments[i]))
      step->operands[i] = argument_operand(kernel, i, arguments[i]);
    if (parameter->kind == KC_PARAMETER_ARRAY)
      step->arguments[i] = &step->operands[i].view;
    else
      KCI_TRY(keep(tape, arguments[i], argument_size(parameter), &step->arguments[i]));
  }
  return KC_OK;
}

static bool uses_global(const kc_kernel_info *kernel, uint32_t index) {
  for (uint32_t i = 0; i < kernel->global_use_count; ++i) {
    if (kernel->global_uses[i].index == index)
      return true;
  }
  return false;
}

/* Globals have no gradients, but gradients read them. */
static kc_status describe_globals(kc_tape *tape, kci_step *step) {
  const kc_kernel_info *kernel = step->kernel;
  for (uint32_t i = 0; i < kernel->global_use_count; ++i) {
    kc_global_use use = kernel->global_uses[i];
    kc_buffer global;
    KCI_TRY(kc_module_global(tape->stream, kernel->module, use.index, &global));
    step->operands[kernel->parameter_count + i] =
        unless_empty((kci_operand){.view = kci_bytes_of(global),
                                   .name = kernel->module->globals[use.index].name,
                                   .written = use.written,
                                   .watched = kernel->grad && uses_global(kernel->grad, use.index)});
  }
  return KC_OK;
}

/* Overlapping arguments are an error only if the gradient turns out to pass through the launch. */
static kc_status prepare_for_gradient(kc_tape *tape, kci_step *step) {
  if (kci_check_overlap(step->kernel, step->arguments) != KC_OK)
    return keep_text(tape, kc_last_error(), &step->overlap);
  KCI_TRY(kci_count_residual_bytes(tape->stream, step->kernel, step->arguments, &step->residuals.bytes));
  if (step->residuals.bytes == 0)
    return KC_OK;
  return kci_arena_take(&tape->device_memory, step->residuals.bytes, &step->residuals.data);
}

/* Running a step */

static kc_status run_custom(const kc_custom_step *custom, const char *name, kc_stream *stream) {
  kc_status status = custom->forward(stream, custom->user);
  return status == KC_OK ? KC_OK : kci_fail(status, "%s: 'forward' returned %s", name, kc_status_name(status));
}

static kc_status run_forward(kc_tape *tape, const kci_step *step) {
  switch (step->kind) {
  case KCI_STEP_LAUNCH:
    return kci_launch(tape->stream, step->residuals.data ? step->kernel->record : step->kernel, step->arguments);
  case KCI_STEP_ZERO:
    return kc_zero(tape->stream, step->operands[KCI_DESTINATION].view);
  case KCI_STEP_COPY:
    return kc_copy(tape->stream, step->operands[KCI_DESTINATION].view, step->operands[KCI_SOURCE].view);
  default:
    return run_custom(&step->custom, step->name, tape->stream);
  }
}

static kc_status save_what_is_watched(kc_tape *tape, kci_step *step) {
  for (kci_operand *operand = step->operands; operand < step->operands + step->operand_count; ++operand) {
    if (!operand->written || !kci_set_overlaps(&tape->watched, &operand->view))
      continue;
    kc_array saved;
    KCI_TRY(kci_arena_take_like(&tape->device_memory, &operand->view, &saved));
    KCI_TRY(kc_copy(tape->stream, saved, operand->view));
    operand->saved = saved.data;
  }
  return KC_OK;
}

static kc_status append(kc_tape *tape, kci_step *step) {
  step->previous = tape->last;
  *(tape->last ? &tape->last->next : &tape->first) = step;
  tape->last = step;
  for (size_t i = 0; i < step->operand_count; ++i) {
    if (step->operands[i].saved)
      kci_set_remove(&tape->watched, &step->operands[i].view);
  }
  for (size_t i = 0; i < step->operand_count; ++i) {
    if (step->operands[i].watched)
      KCI_TRY(kci_set_add(&tape->watched, &step->operands[i].view));
  }
  return kci_check_after_step(tape, step);
}

static kc_status run_and_append(kc_tape *tape, kci_step *step) {
  KCI_TRY(kci_check_before_step(tape, step));
  KCI_TRY(save_what_is_watched(tape, step));
  kc_status status = run_forward(tape, step);
  /* A refused launch has written nothing, but anything else may have. */
  if (status != KC_OK && step->kind == KCI_STEP_LAUNCH)
    return status;
  if (status == KC_OK)
    status = append(tape, step);
  if (status != KC_OK)
    kci_tape_damage(tape, "%s failed while it was being recorded", step->name);
  return status;
}

static kc_status record(kc_tape *tape, kci_step *step) {
  kc_tape *recording = kci_tape_enter(tape);
  kc_status status = run_and_append(tape, step);
  kci_tape_leave(tape, recording);
  return status;
}

/* The kinds of step */

kc_status kci_record_launch(kc_tape *tape, const kc_kernel_info *kernel, const void *const *arguments) {
  KCI_TRY(kc_check_launch(tape->stream, kernel, arguments));
  kci_step *step;
  KCI_TRY(new_step(tape, KCI_STEP_LAUNCH, kernel->name, kernel->parameter_count + kernel->global_use_count, &step));
  step->kernel = kernel;
  KCI_TRY(describe_arguments(tape, step, arguments));
  KCI_TRY(describe_globals(tape, step));
  if (kernel->grad)
    KCI_TRY(prepare_for_gradient(tape, step));
  KCI_TRY(record(tape, step));
  if (kernel->flags & KC_KERNEL_WRITES_VIEWS)
    kci_tape_damage(tape, "%s writes through a pointer view, so the tape cannot tell what it changed", kernel->name);
  return KC_OK;
}

kc_status kci_record_zero(kc_tape *tape, const kc_array *array) {
  kci_step *step;
  KCI_TRY(new_step(tape, KCI_STEP_ZERO, "kc_zero", 1, &step));
  step->operands[KCI_DESTINATION] = whole_operand("array", array, true);
  return record(tape, step);
}

kc_status kci_record_copy(kc_tape *tape, kci_subject to, const kc_array *destination, kci_subject from,
                          const kc_array *source) {
  kci_step *step;
  KCI_TRY(new_step(tape, KCI_STEP_COPY, to.function, 2, &step));
  step->operands[KCI_DESTINATION] = whole_operand(to.name, destination, true);
  step->operands[KCI_SOURCE] = whole_operand(from.name, source, false);
  return record(tape, step);
}

static kc_status describe_custom_arrays(kc_tape *tape, kci_subject subject, const kc_array *arrays, size_t count,
                                        bool written, kci_operand *operands) {
  for (size_t i = 0; i < count; ++i) {
    kci_range range;
    KCI_TRY(kci_require(arrays, subject.function, subject.name));
    KCI_TRY(kci_check_array(subject, &arrays[i], &range));
    operands[i] = whole_operand(subject.name, &arrays[i], written);
    if (kci_is_empty(range))
      continue;
    KCI_TRY(kci_check_array_or_texels(tape->stream, subject, &arrays[i]));
    operands[i].watched = true;
    operands[i].may_hold_floats = operands[i].differentiated = operands[i].required = kci_may_hold_floats(&arrays[i]);
  }
  return KC_OK;
}

kc_status kc_tape_custom(kc_tape *tape, const kc_custom_step *custom) {
  KCI_TRY(kci_require(tape, __func__, "tape"));
  KCI_TRY(kci_require(custom, __func__, "step"));
  const char *name = custom->name ? custom->name : __func__;
  if (!custom->forward || !custom->backward)
    return kci_require(NULL, name, custom->forward ? "backward" : "forward");
  if (tape->stream->tape != tape)
    return run_custom(custom, name, tape->stream);
  if ((custom->input_count | custom->output_count) > INT32_MAX)
    return kci_fail(KC_ERROR_INVALID_ARGUMENT, "%s: there are too many inputs or outputs", name);

  kci_step *step;
  KCI_TRY(keep_text(tape, name, &name));
  KCI_TRY(new_step(tape, KCI_STEP_CUSTOM, name, custom->input_count + custom->output_count, &step));
  step->custom = *custom;
  KCI_TRY(describe_custom_arrays(tape, (kci_subject){name, "inputs"}, custom->inputs, custom->input_count, false,
                                 step->operands));
  KCI_TRY(describe_custom_arrays(tape, (kci_subject){name, "outputs"}, custom->outputs, custom->output_count, true,
                                 step->operands + custom->input_count));
  return record(tape, step);
}
