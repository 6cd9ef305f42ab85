#include "stream.h"

#include "texture.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct device_name {
  char text[20];
} device_name;

static device_name name_of(int32_t device) {
  device_name name = {"cpu"};
  if (device != KC_DEVICE_CPU)
    snprintf(name.text, sizeof name.text, "cuda:%d", device - KC_DEVICE_CUDA(0));
  return name;
}

static kc_status allocate(kc_stream **stream, int32_t device) {
  *stream = calloc(1, sizeof **stream);
  if (!*stream)
    return kci_fail_no_memory("a stream");
  (*stream)->device = device;
  snprintf((*stream)->device_name, sizeof(*stream)->device_name, "%s", name_of(device).text);
  return KC_OK;
}

static kc_status create_on_cpu(kc_stream **stream) {
  kci_cpu_stream cpu;
  KCI_TRY(kci_cpu_open(&cpu));
  KCI_TRY(allocate(stream, KC_DEVICE_CPU));
  (*stream)->cpu = cpu;
  return KC_OK;
}

static kc_status wrap_cuda(kc_stream **stream, kci_cuda_stream *cuda) {
  kc_status status = allocate(stream, KC_DEVICE_CUDA(cuda->ordinal));
  if (status == KC_OK)
    (*stream)->cuda = *cuda;
  else
    kci_cuda_close(cuda);
  return status;
}

static kc_status create_on_cuda(kc_stream **stream, int ordinal) {
  kci_cuda_stream cuda;
  KCI_TRY(kci_cuda_open(&cuda, ordinal));
  return wrap_cuda(stream, &cuda);
}

static kc_status borrow(kc_stream **stream, void *handle, int ordinal) {
  kci_cuda_stream cuda;
  KCI_TRY(kci_cuda_borrow(&cuda, handle, ordinal));
  return wrap_cuda(stream, &cuda);
}

/* The N of "cuda:N", or -1. */
static int parse_ordinal(const char *device) {
  if (strcmp(device, "cuda") == 0)
    return 0;
  if (strncmp(device, "cuda:", 5) != 0 || !isdigit((unsigned char)device[5]))
    return -1;
  char *end;
  long ordinal = strtol(device + 5, &end, 10);
  return *end == '\0' && ordinal <= INT16_MAX ? (int)ordinal : -1;
}

kc_status kc_stream_create(kc_stream **stream, const char *device) {
  KCI_TRY(kci_require(stream, __func__, "stream"));
  *stream = NULL;
  KCI_TRY(kci_require(device, __func__, "device"));
  if (strcmp(device, "cpu") == 0)
    return create_on_cpu(stream);
  if (strcmp(device, "auto") == 0)
    return create_on_cuda(stream, 0) == KC_OK ? KC_OK : create_on_cpu(stream);
  int ordinal = parse_ordinal(device);
  if (ordinal < 0)
    return kci_fail(KC_ERROR_INVALID_ARGUMENT, "'%s' is not a device; use \"cpu\", \"cuda:N\" or \"auto\"", device);
  return create_on_cuda(stream, ordinal);
}

kc_status kc_stream_from_cuda(kc_stream **stream, void *cuda_stream) {
  KCI_TRY(kci_require(stream, __func__, "stream"));
  *stream = NULL;
  return borrow(stream, cuda_stream, KCI_ANY_ORDINAL);
}

kc_status kc_stream_from_cuda_device(kc_stream **stream, void *cuda_stream, int ordinal) {
  KCI_TRY(kci_require(stream, __func__, "stream"));
  *stream = NULL;
  if (ordinal < 0)
    return kci_refuse(KC_ERROR_INVALID_ARGUMENT, (kci_subject){__func__, "ordinal"}, "is negative");
  return borrow(stream, cuda_stream, ordinal);
}

void kc_stream_destroy(kc_stream *stream) {
  if (stream && !kci_is_cpu(stream))
    kci_cuda_close(&stream->cuda);
  free(stream);
}

int32_t kc_stream_device(const kc_stream *stream) { return stream ? stream->device : KC_DEVICE_UNSTATED; }

const char *kc_stream_device_name(const kc_stream *stream) { return stream ? stream->device_name : ""; }

void *kc_stream_cuda_handle(const kc_stream *stream) {
  return stream && !kci_is_cpu(stream) ? stream->cuda.handle : NULL;
}

kc_status kc_sync(kc_stream *stream) {
  KCI_TRY(kci_require(stream, __func__, "stream"));
  kc_fault_record fault;
  if (kci_is_cpu(stream))
    fault = kci_cpu_take_fault(&stream->cpu);
  else
    KCI_TRY(kci_cuda_take_fault(&stream->cuda, &fault));
  return fault.claimed ? kci_fail_with_fault(KC_ERROR_FAULT, &fault) : KC_OK;
}

kc_status kc_set_parallel_for(kc_stream *stream, kc_parallel_for *parallel_for, void *user) {
  KCI_TRY(kci_require(stream, __func__, "stream"));
  if (!kci_is_cpu(stream))
    return kci_refuse(KC_ERROR_DEVICE, (kci_subject){__func__, "stream"}, "is on %s, not the CPU", stream->device_name);
  stream->cpu.parallel_for = parallel_for;
  stream->cpu.parallel_for_user = user;
  return KC_OK;
}

static kc_status check_unstated_device(kc_stream *stream, kci_subject subject, const void *data) {
  uintptr_t page = (uintptr_t)data | ((1 << KCI_PAGE_BITS) - 1);
  _Atomic uintptr_t *cached = &stream->reached_pages[page * 0x9e3779b97f4a7c15U >> (64 - KCI_PAGE_CACHE_BITS)];
  if (atomic_load_explicit(cached, memory_order_relaxed) == page)
    return KC_OK;
  KCI_TRY(kci_is_cpu(stream) ? kci_cpu_check_address(subject, data)
                             : kci_cuda_check_address(&stream->cuda, subject, data));
  atomic_store_explicit(cached, page, memory_order_relaxed);
  return KC_OK;
}

kc_status kci_refuse_device(const kc_stream *stream, kci_subject subject, int32_t device) {
  if (device < 0)
    return kci_refuse(KC_ERROR_DEVICE, subject, "is on an unknown device (%d)", device);
  return kci_refuse(KC_ERROR_DEVICE, subject, "is on %s, but the stream is on %s", name_of(device).text,
                    stream->device_name);
}

kc_status kci_check_other_device(kc_stream *stream, kci_subject subject, const kc_array *array) {
  if (array->device == KC_DEVICE_UNSTATED)
    return check_unstated_device(stream, subject, array->data);
  if (kci_is_texels(array))
    return kci_refuse(KC_ERROR_TYPE, subject, "is a texture, but it must be an array");
  return kci_refuse_device(stream, subject, array->device);
}
