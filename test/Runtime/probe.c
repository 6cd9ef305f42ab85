#include "probe.h"

#include <string.h>

probe_state probe;

void probe_fault(const uint64_t *slots, int64_t index) {
  kc_fault_record *record = (kc_fault_record *)slots[KC_SLOT_FAULT_RECORD];
  if (__atomic_exchange_n(&record->claimed, 1, __ATOMIC_RELAXED))
    return;
  record->site = 1;
  record->tag = slots[KC_SLOT_FAULT_TAG];
  record->values[0] = index;
  record->values[1] = -1;
}

static void plan(const uint64_t *slots, int64_t *results) {
  if (probe.plan_faults)
    probe_fault(slots, 0);
  const uint64_t *extents = slots + PROBE_SLOT_X + 1;
  *results++ = probe.plan_allows_fast;
  for (uint32_t axis = 0; axis < probe.kernel.grid_rank; ++axis)
    *results++ = probe.grid ? probe.grid[axis] : (int64_t)extents[axis];
  for (int i = 0; i < 4; ++i)
    *results++ = (int64_t)extents[i % 2];
}

#define RECORDING_ENTRY(name, which)                                                                                   \
  static void name(const uint64_t *slots, int64_t begin, int64_t end, int32_t streams) {                               \
    if (begin == 0 && end > 0) {                                                                                       \
      probe.ran = which;                                                                                               \
      probe.streams = streams;                                                                                         \
      memcpy(probe.slots, slots, sizeof probe.slots);                                                                  \
    }                                                                                                                  \
  }
RECORDING_ENTRY(run_v2, KC_CPU_V2)
RECORDING_ENTRY(run_v3, KC_CPU_V3)
RECORDING_ENTRY(run_v4, KC_CPU_V4)
RECORDING_ENTRY(run_general, PROBE_GENERAL)

static kc_parameter_info matrix(const char *name, const char *type, uint32_t use) {
  static const kc_axis_info axes[] = {{"h", "x", 0}, {"w", "x", 0}};
  return (kc_parameter_info){.name = name,
                             .type = type,
                             .kind = KC_PARAMETER_ARRAY,
                             .dtype = KC_F32,
                             .rank = 2,
                             .element_size = 4,
                             .element_alignment = 4,
                             .use = use,
                             .packed_from = 1,
                             .axes = axes};
}

void probe_reset(void) {
  static void *state;
  static float table[16];
  static const kc_scalar_info scale = {0, 2};
  static const kc_fault_site sites[] = {{"", "", 0}, {"probe.kc:1:2", "index {} is outside {u} {}", 2}};
  static const uint16_t cuda_slots[] = {KC_SLOT_FAULT_RECORD, KC_SLOT_FAULT_TAG, KC_SLOT_SEPARATE, PROBE_SLOT_OUT};
  probe = (probe_state){
      .module = {KC_ABI_VERSION, "probes", &state, "fatbin", "{}", 1, &probe.kernel, 1, &probe.global, true},
      .kernel = {.module = &probe.module,
                 .name = "probe",
                 .parameter_count = 3,
                 .parameters = probe.parameters,
                 .grid_rank = 2,
                 .cost = 4,
                 .global_use_count = 1,
                 .global_uses = &probe.global_use,
                 .fault_sites = sites,
                 .plan = plan,
                 .cpu_fast = {run_v2, run_v3, run_v4},
                 .cpu_general = {run_general},
                 .cuda_fast = {"fast", 4, cuda_slots, {64, 4, 1}, .points_per_thread = 4},
                 .cuda_general = {"general", 4, cuda_slots, {256, 1, 1}, .points_per_thread = 1}},
      .parameters = {{.name = "scale", .type = "i16", .scalar_count = 1, .scalars = &scale},
                     matrix("x", "f32[h, w]", KC_USE_TOUCHED),
                     matrix("out", "mut f32[h, w]", KC_USE_MUTABLE | KC_USE_TOUCHED | KC_USE_WRITTEN)},
      .global = {"table", sizeof table, table, "table"},
      .plan_allows_fast = true,
      .ran = PROBE_NOT_RUN,
  };
}

kc_status probe_launch(kc_stream *stream, kc_array x, kc_array out) {
  int16_t scale = -2;
  return kc_launch(stream, &probe.kernel, (const void *[]){&scale, &x, &out});
}
