#include "tape_shadows.h"

#include "add.h"

#include <stdlib.h>
#include <string.h>

/* A shadow is 2^kind times as large as its region. */
typedef enum shadow_kind { PLAIN, DOUBLED, KIND_COUNT } shadow_kind;

/* A shadow is aligned as its region is, up to this. */
enum { ALIGNMENT = 64 };

typedef struct kci_region {
  kci_range range;
  bool has[KIND_COUNT];
  char *shadows[KIND_COUNT];
} region;

static shadow_kind kind_of(const kc_array *array) { return kci_is_half(array->dtype) ? DOUBLED : PLAIN; }

static uintptr_t origin_of(const region *region) { return region->range.begin & -(uintptr_t)ALIGNMENT; }

/* Making them */

static void add_region(kci_shadows *shadows, const kc_array *array, bool wanted) {
  region added = {.range = kci_range_of(array)};
  added.has[kind_of(array)] = wanted;
  if (!kci_is_empty(added.range))
    shadows->regions[shadows->count++] = added;
}

static int compare_regions(const void *a, const void *b) {
  uintptr_t first = ((const region *)a)->range.begin, second = ((const region *)b)->range.begin;
  return (first > second) - (first < second);
}

static void merge_regions(kci_shadows *shadows) {
  qsort(shadows->regions, shadows->count, sizeof(region), compare_regions);
  size_t count = 0;
  for (const region *next = shadows->regions; next < shadows->regions + shadows->count; ++next) {
    if (count == 0 || shadows->regions[count - 1].range.end <= next->range.begin) {
      shadows->regions[count++] = *next;
      continue;
    }
    region *last = &shadows->regions[count - 1];
    if (last->range.end < next->range.end)
      last->range.end = next->range.end;
    for (shadow_kind kind = PLAIN; kind < KIND_COUNT; ++kind)
      last->has[kind] |= next->has[kind];
  }
  shadows->count = count;
}

static kc_status allocate(kc_tape *tape, region *region) {
  for (shadow_kind kind = PLAIN; kind < KIND_COUNT; ++kind) {
    if (!region->has[kind])
      continue;
    kc_array like = kci_bytes_of((kc_buffer){NULL, (region->range.end - origin_of(region)) << kind}), shadow;
    KCI_TRY(kci_arena_take_like(&tape->scratch_memory, &like, &shadow));
    KCI_TRY(kc_zero(tape->stream, shadow));
    region->shadows[kind] = shadow.data;
  }
  return KC_OK;
}

kc_status kci_shadows_make(kci_shadows *shadows, kc_tape *tape, const kc_gradient *gradients, size_t count) {
  size_t capacity = count + 1;
  for (const kci_step *step = tape->first; step; step = step->next)
    capacity += step->operand_count;
  *shadows = (kci_shadows){.tape = tape, .regions = calloc(capacity, sizeof(region))};
  if (!shadows->regions)
    return kci_fail_no_memory("a tape");

  for (size_t i = 0; i < count; ++i)
    add_region(shadows, &gradients[i].array, true);
  for (const kci_step *step = tape->first; step; step = step->next) {
    for (size_t i = 0; step->active && i < step->operand_count; ++i) {
      const kci_operand *operand = &step->operands[i];
      if (operand->wanted || (operand->written && kci_overwrites_all(step)))
        add_region(shadows, &operand->view, operand->wanted);
    }
  }
  merge_regions(shadows);
  for (size_t i = 0; i < shadows->count; ++i)
    KCI_TRY(allocate(tape, &shadows->regions[i]));
  return KC_OK;
}

void kci_shadows_free(kci_shadows *shadows) { free(shadows->regions); }

/* Finding them */

static int compare_with_region(const void *address, const void *element) {
  kci_range range = ((const region *)element)->range;
  return ((uintptr_t)address >= range.end) - ((uintptr_t)address < range.begin);
}

static const region *region_of(const kci_shadows *shadows, const kc_array *array) {
  return bsearch(array->data, shadows->regions, shadows->count, sizeof(region), compare_with_region);
}

/* With the type of `array`, which the caller changes. */
static kc_array view_in(const kci_shadows *shadows, const kc_array *array, shadow_kind kind) {
  const region *region = region_of(shadows, array);
  kc_array view = *array;
  view.data = region->shadows[kind] + (((uintptr_t)array->data - origin_of(region)) << kind);
  view.device = shadows->tape->stream->device;
  for (int axis = 0; axis < view.rank; ++axis)
    view.strides[axis] = view.shape[axis] > 1 ? view.strides[axis] * (1 << kind) : 0;
  return view;
}

kc_array kci_shadow_of(const kci_shadows *shadows, const kc_array *array) {
  kc_array view = view_in(shadows, array, kind_of(array));
  view.dtype = kci_gradient_dtype(array->dtype);
  return view;
}

kc_status kci_shadows_clear(const kci_shadows *shadows, const kc_array *array) {
  for (shadow_kind kind = PLAIN; kind < KIND_COUNT; ++kind) {
    if (!region_of(shadows, array)->has[kind])
      continue;
    kc_array view = view_in(shadows, array, kind);
    view.dtype = KC_STRUCT;
    view.struct_size = (uint32_t)kci_element_size(array) << kind;
    KCI_TRY(kc_zero(shadows->tape->stream, view));
  }
  return KC_OK;
}

/* Adding to them */

/* Of structs or of their bytes; 0 for any other array. */
static int64_t struct_size_of(const kc_array *array) {
  if (array->dtype == KC_U8 && array->rank > 0 && array->strides[array->rank - 1] == 1)
    return array->shape[array->rank - 1];
  return array->dtype == KC_STRUCT ? array->struct_size : 0;
}

static bool has_same_fields(const kc_parameter_info *a, const kc_parameter_info *b) {
  return a->field_count == b->field_count && memcmp(a->fields, b->fields, a->field_count * sizeof *a->fields) == 0;
}

/* Only kernels know a struct's fields: one that was given this memory, or else all that had structs of this size. */
static const kc_parameter_info *find_struct(const kc_tape *tape, const kc_array *array) {
  const kc_parameter_info *found = NULL;
  bool agree = true;
  for (const kci_step *step = tape->first; step; step = step->next) {
    for (const kci_operand *operand = step->operands; operand < step->operands + step->operand_count; ++operand) {
      const kc_parameter_info *parameter = operand->parameter;
      if (!parameter || parameter->dtype != KC_STRUCT || parameter->element_size != struct_size_of(array))
        continue;
      if (kci_share_bytes(&operand->view, array))
        return parameter;
      agree &= !found || has_same_fields(found, parameter);
      found = parameter;
    }
  }
  return agree ? found : NULL;
}

static kc_status add_field(const kc_stream *stream, kci_subject subject, const kc_array *to, const kc_array *from,
                           kc_field_info field) {
  if (kci_is_half(field.dtype))
    return kci_refuse(KC_ERROR_GRADIENT, subject, "has structs with half floats, whose gradients a tape cannot add");
  kci_sum sum = kci_plan_sum(to, from, field);
  if (!kci_is_aligned(&sum))
    return kci_refuse(KC_ERROR_ALIGNMENT, subject, "must have aligned floats for a gradient to pass through it");
  if (!kci_is_cpu(stream))
    return kci_add_on_cuda(&stream->cuda, &sum);
  kci_add_on_host(&sum);
  return KC_OK;
}

kc_status kci_shadows_add(const kci_shadows *shadows, kci_subject subject, const kc_array *array,
                          const kc_array *addend) {
  const kc_stream *stream = shadows->tape->stream;
  kc_array to = kci_shadow_of(shadows, array);
  if (kci_is_float(to.dtype))
    return add_field(stream, subject, &to, addend, (kc_field_info){0, to.dtype, 1});

  const kc_parameter_info *structs = find_struct(shadows->tape, array);
  if (!structs || struct_size_of(addend) != structs->element_size)
    return kci_refuse(KC_ERROR_GRADIENT, subject,
                      "has %s elements, and no recorded kernel tells where the floats are in them",
                      kci_dtype_name(array->dtype));
  to.rank -= to.dtype == KC_U8;
  for (uint32_t i = 0; i < structs->field_count; ++i) {
    if (kci_is_float(structs->fields[i].dtype))
      KCI_TRY(add_field(stream, subject, &to, addend, structs->fields[i]));
  }
  return KC_OK;
}
