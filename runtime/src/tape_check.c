/* KERNELC_CHECK_TAPE=1: finds writes that the tape was not told of, by checksums of its arrays. */
#include "tape.h"

#include <stdlib.h>

static kc_status wait_for(const kc_stream *stream) {
  if (kci_is_cpu(stream))
    return KC_OK;
  void *previous = kci_cuda_enter(&stream->cuda);
  kci_cu_result result = kci_driver.cuStreamSynchronize(stream->cuda.handle);
  kci_cuda_leave(&stream->cuda, previous);
  return kci_cuda_status(result, "finish", "the work on the GPU");
}

/* FNV-1a. It is never 0, which marks a member that has no checksum yet. */
static uint64_t hash(const unsigned char *bytes, size_t count) {
  uint64_t state = 0xcbf29ce484222325U;
  for (size_t i = 0; i < count; ++i)
    state = (state ^ bytes[i]) * 0x100000001b3U;
  return state ? state : 1;
}

static kc_status take_checksum(kc_stream *stream, kc_array view, uint64_t *checksum) {
  for (int axis = 0; axis < view.rank; ++axis) {
    if (view.strides[axis] == 0)
      view.shape[axis] = 1;
  }
  size_t bytes = kci_packed_bytes(&view);
  unsigned char *copy = malloc(bytes);
  if (!copy)
    return kci_fail_no_memory("KERNELC_CHECK_TAPE");
  kc_status status = kc_copy(stream, kci_packed_like(copy, &view), view);
  if (status == KC_OK)
    status = wait_for(stream);
  if (status == KC_OK)
    *checksum = hash(copy, bytes);
  free(copy);
  return status;
}

/* Members point into the operands of the steps that first used them. */
static void report(kc_tape *tape, const kci_member *member) {
  for (const kci_step *step = tape->first; step; step = step->next) {
    for (size_t i = 0; i < step->operand_count; ++i) {
      if (member->view == &step->operands[i].view)
        kci_tape_damage(tape, "the array that %s had as '%s' was changed by a write that the tape did not record",
                        step->name, step->operands[i].name);
    }
  }
}

static kc_status verify(kc_tape *tape, const kci_member *member) {
  uint64_t checksum;
  KCI_TRY(take_checksum(tape->stream, *member->view, &checksum));
  if (checksum != member->note && !tape->damage[0])
    report(tape, member);
  return KC_OK;
}

kc_status kci_check_before_step(kc_tape *tape, const kci_step *step) {
  for (size_t i = 0; tape->checks_writes && i < step->operand_count; ++i) {
    const kci_operand *operand = &step->operands[i];
    for (kci_member *member = NULL; !operand->empty && (member = kci_set_next(&tape->checked, &operand->view, member));)
      KCI_TRY(verify(tape, member));
  }
  return KC_OK;
}

kc_status kci_check_after_step(kc_tape *tape, const kci_step *step) {
  for (size_t i = 0; tape->checks_writes && i < step->operand_count; ++i) {
    const kci_operand *operand = &step->operands[i];
    if (operand->empty)
      continue;
    KCI_TRY(kci_set_add(&tape->checked, &operand->view));
    for (kci_member *member = NULL; (member = kci_set_next(&tape->checked, &operand->view, member));) {
      if (operand->written || member->note == 0)
        KCI_TRY(take_checksum(tape->stream, *member->view, &member->note));
    }
  }
  return KC_OK;
}

kc_status kci_check_before_backward(kc_tape *tape) {
  for (size_t i = 0; i < tape->checked.count; ++i)
    KCI_TRY(verify(tape, &tape->checked.members[i]));
  return KC_OK;
}

/* A `replay` may have changed an array. */
kc_status kci_check_after_backward(kc_tape *tape) {
  for (size_t i = 0; i < tape->checked.count; ++i)
    KCI_TRY(take_checksum(tape->stream, *tape->checked.members[i].view, &tape->checked.members[i].note));
  return KC_OK;
}
