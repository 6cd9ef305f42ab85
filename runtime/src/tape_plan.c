/* Finds the steps that the gradient passes through: those that lead from an array that the caller listed, as it was at
 * first, to one as it is at the end. Which elements a kernel writes is unknown, so only a zero or a copy cuts a path.
 */
#include "tape.h"

static bool has_gradient(const kci_step *step) { return step->kind != KCI_STEP_LAUNCH || step->kernel->grad; }

static bool is_in(const kci_view_set *set, const kci_operand *operand) {
  return operand->may_hold_floats && kci_set_overlaps(set, &operand->view);
}

/* Forward: what is varied */

/* Its gradient may add to buffers that the tape knows nothing of. */
static bool has_hidden_inputs(const kci_step *step) {
  if (step->kind == KCI_STEP_LAUNCH)
    return step->kernel->grad && (step->kernel->grad->flags & KC_KERNEL_WRITES_VIEWS);
  return step->kind == KCI_STEP_CUSTOM;
}

static kc_status spread_forward(kci_view_set *varied, kci_step *step) {
  step->carries = has_hidden_inputs(step);
  for (kci_operand *operand = step->operands; operand < step->operands + step->operand_count; ++operand) {
    operand->varied = is_in(varied, operand);
    /* What `@grad(…)` does not list is a constant. */
    step->carries |= operand->varied && operand->read && (operand->differentiated || !has_gradient(step));
  }
  if (kci_overwrites_all(step))
    kci_set_remove(varied, &step->operands[KCI_DESTINATION].view);
  for (size_t i = 0; step->carries && i < step->operand_count; ++i) {
    if (step->operands[i].written && step->operands[i].may_hold_floats)
      KCI_TRY(kci_set_add(varied, &step->operands[i].view));
  }
  return KC_OK;
}

/* Backward: what the gradient is needed of */

/* The gradient of `output` would have to go on to an input, or be consumed. */
static kc_status check_passable(const kci_step *step, const kci_operand *output) {
  if (step->kind == KCI_STEP_LAUNCH && step->kernel->role != KC_ROLE_PRIMAL)
    return kci_fail(KC_ERROR_GRADIENT, "the gradient passes through '%s' of %s, which is itself a derivative",
                    output->name, step->name);
  if (!has_gradient(step))
    return kci_fail(KC_ERROR_GRADIENT, "the gradient passes through '%s' of %s, which has no @grad", output->name,
                    step->name);
  if (!output->differentiated)
    return kci_fail(KC_ERROR_GRADIENT, "the gradient passes through '%s' of %s, whose @grad does not list it",
                    output->name, step->name);
  return step->overlap ? kci_fail(KC_ERROR_OVERLAP, "%s", step->overlap) : KC_OK;
}

static kc_status spread_back_through_call(kci_view_set *needed, kci_step *step) {
  step->active = false;
  for (kci_operand *operand = step->operands; operand < step->operands + step->operand_count; ++operand) {
    bool is_needed_output = operand->written && is_in(needed, operand);
    if (is_needed_output && (step->carries || (operand->assigned && operand->varied))) {
      KCI_TRY(check_passable(step, operand));
      step->active = true;
    }
    operand->wanted =
        operand->differentiated && (is_needed_output || (operand->read && operand->varied) || operand->required);
  }
  for (size_t i = 0; step->active && i < step->operand_count; ++i) {
    if (step->operands[i].wanted)
      KCI_TRY(kci_set_add(needed, &step->operands[i].view));
  }
  return KC_OK;
}

/* The gradient of the destination is cleared even if that was not varied: a required buffer may have collected some. */
static kc_status spread_back_through_overwrite(kci_view_set *needed, kci_step *step) {
  kci_operand *destination = &step->operands[KCI_DESTINATION];
  step->active = is_in(needed, destination);
  kci_set_remove(needed, &destination->view);
  if (step->kind == KCI_STEP_ZERO)
    return KC_OK;
  kci_operand *source = &step->operands[KCI_SOURCE];
  destination->wanted = source->wanted = step->active && step->carries;
  if (!source->wanted)
    return KC_OK;
  if (kci_repeats_bytes(&destination->view))
    return kci_refuse(KC_ERROR_OVERLAP, (kci_subject){step->name, destination->name},
                      "overlaps itself, so the derivative would be wrong");
  return kci_set_add(needed, &source->view);
}

static kc_status start_from(kci_view_set *set, const kc_gradient *gradients, size_t count) {
  kci_set_clear(set);
  for (size_t i = 0; i < count; ++i) {
    if (!kci_is_empty(kci_range_of(&gradients[i].array)))
      KCI_TRY(kci_set_add(set, &gradients[i].array));
  }
  return KC_OK;
}

static kc_status plan(kc_tape *tape, kci_view_set *set, const kc_gradient *gradients, size_t count) {
  KCI_TRY(start_from(set, gradients, count));
  for (kci_step *step = tape->first; step; step = step->next)
    KCI_TRY(spread_forward(set, step));
  KCI_TRY(start_from(set, gradients, count));
  for (kci_step *step = tape->last; step; step = step->previous)
    KCI_TRY(kci_overwrites_all(step) ? spread_back_through_overwrite(set, step) : spread_back_through_call(set, step));
  return KC_OK;
}

kc_status kci_plan_backward(kc_tape *tape, const kc_gradient *gradients, size_t count) {
  kci_view_set set = {0};
  kc_status status = plan(tape, &set, gradients, count);
  kci_set_clear(&set);
  return status;
}
