/* Textures and surfaces as the probe's arguments, on the CPU and on a fake GPU. */
#include "check.h"
#include "fake_cuda.h"
#include "probe.h"

enum { SLOT_FILTERED = PROBE_SLOT_OUT, SLOT_SURFACE };

static kc_stream *cpu, *gpu;

static void reset(void) {
  static const uint16_t cuda_slots[] = {PROBE_SLOT_X, SLOT_FILTERED, SLOT_SURFACE, KC_SLOT_SEPARATE};
  probe_reset();
  probe.parameters[1].kind = KC_PARAMETER_TEXTURE;
  probe.parameters[2].kind = KC_PARAMETER_SURFACE;
  probe.kernel.cuda_fast.parameter_slots = probe.kernel.cuda_general.parameter_slots = cuda_slots;
}

static kc_status launch(kc_stream *stream, const kc_texture *x, kc_texture *out) {
  return kc_launch(stream, &probe.kernel, (const void *[]){&(int16_t){0}, (const void *)&x, (const void *)&out});
}

static kc_texture *create(kc_stream *stream, kc_dtype dtype, int channels, int rank, const int64_t *shape) {
  kc_texture *texture;
  CHECK_OK(kc_texture_create(stream, &texture, dtype, channels, rank, shape));
  return texture;
}

static kc_texture *image(kc_stream *stream) { return create(stream, KC_F32, 1, 2, SHAPE(3, 8)); }

static void *foreign_array(size_t width, size_t height, unsigned format, unsigned flags) {
  void *array;
  CHECK(!kci_driver.cuArray3DCreate(&array, &(kci_cu_array_descriptor){width, height, 0, format, 1, flags}));
  return array;
}

static const fake_cuda_object *object_in(int parameter) { return (const void *)fake_cuda.parameters[parameter]; }

static void test_cpu_slots(void) {
  kc_texture *x = image(cpu), *out = image(cpu);
  CHECK_OK(launch(cpu, x, out));
  uint64_t expected[] = {(uintptr_t)kc_texture_texels(x).data, 3, 8, 8, 1, 0, (uintptr_t)kc_texture_texels(out).data};
  CHECK(probe.ran != PROBE_GENERAL && memcmp(probe.slots + PROBE_SLOT_X, expected, sizeof expected) == 0);
  CHECK(kc_texture_cuda_array(x) == NULL);
  CHECK_FAILS(kc_texture_from_cuda(cpu, &(kc_texture *){NULL}, x), KC_ERROR_DEVICE, "the stream is on cpu");
  probe_reset();
  CHECK_FAILS(probe_launch(cpu, kc_texture_texels(x), kc_texture_texels(out)), KC_ERROR_TYPE, "'x' is a texture");
  kc_texture_destroy(x);
  kc_texture_destroy(out);
}

static void test_gpu_objects(void) {
  static const int modes[] = {KCI_CU_TR_ADDRESS_MODE_CLAMP, KCI_CU_TR_ADDRESS_MODE_WRAP, KCI_CU_TR_ADDRESS_MODE_MIRROR,
                              KCI_CU_TR_ADDRESS_MODE_BORDER};
  kc_texture *x = create(gpu, KC_U8, 1, 2, SHAPE(3, 8)), *out = image(gpu);
  probe.parameters[1].dtype = KC_U8;
  probe.parameters[1].element_size = probe.parameters[1].element_alignment = 1;
  CHECK_OK(kc_module_load(gpu, &probe.module));
  for (kc_address_mode mode = KC_ADDRESS_CLAMP; mode <= KC_ADDRESS_BORDER; ++mode) {
    probe.parameters[1].address_mode = mode;
    fake_cuda.call_count = 0;
    CHECK_OK(launch(gpu, x, out));
    CHECK(fake_cuda.call_count == 0 && strcmp(fake_cuda.launched, "fast") == 0);
    kci_cu_sampling stored = object_in(0)->sampling, filtered = object_in(1)->sampling;
    bool repeats = mode == KC_ADDRESS_WRAP || mode == KC_ADDRESS_MIRROR;
    CHECK(stored.filter_mode == KCI_CU_TR_FILTER_MODE_POINT && stored.flags == KCI_CU_TRSF_READ_AS_INTEGER);
    CHECK(filtered.filter_mode == KCI_CU_TR_FILTER_MODE_LINEAR && filtered.address_modes[1] == modes[mode]);
    CHECK(filtered.address_modes[2] == KCI_CU_TR_ADDRESS_MODE_CLAMP);
    CHECK(filtered.flags == (repeats ? KCI_CU_TRSF_NORMALIZED_COORDINATES : 0));
    CHECK(object_in(1)->array == kc_texture_cuda_array(x));
    CHECK(object_in(2)->is_surface && object_in(2)->array == kc_texture_cuda_array(out));
  }
  kc_texture_destroy(x);
  kc_texture_destroy(out);
}

static void check_refused(kc_stream *stream, const kc_texture *x, kc_texture *out, kc_status status, const char *text) {
  CHECK_FAILS(launch(stream, x, out), status, text);
  kc_texture_destroy(out);
}

static void check_refusals(kc_stream *stream, kc_stream *other) {
  kc_texture *x = image(stream);
  check_refused(stream, x, NULL, KC_ERROR_NULL_POINTER, "probe: 'out' is null");
  check_refused(stream, x, create(stream, KC_F16, 1, 2, SHAPE(3, 8)), KC_ERROR_TYPE, "'out' has f16 texels");
  check_refused(stream, x, create(stream, KC_F32, 2, 1, SHAPE(3)), KC_ERROR_TYPE, "'out' has 2 channels");
  check_refused(stream, x, create(stream, KC_F32, 1, 3, SHAPE(1, 3, 8)), KC_ERROR_RANK, "'out' has rank 3");
  check_refused(stream, x, create(stream, KC_F32, 1, 2, SHAPE(3, 9)), KC_ERROR_SHAPE, "'out' has extent 9 on axis 1");
  kc_texture *elsewhere = image(other);
  CHECK_FAILS(kc_texture_upload(stream, elsewhere, kc_texture_texels(x)), KC_ERROR_DEVICE, "'texture' is on");
  check_refused(stream, x, elsewhere, KC_ERROR_DEVICE, "'out' is on");
  check_refused(stream, x, x, KC_ERROR_OVERLAP, "'out' has the texels of 'x'");
}

static void test_refusals(void) {
  kc_stream *second = open_stream("cuda:1");
  check_refusals(cpu, gpu);
  check_refusals(gpu, cpu);
  check_refusals(gpu, second);
  kc_stream_destroy(second);
  CHECK(probe.ran == PROBE_NOT_RUN);
}

static void test_two_surfaces_overlap(void) {
  probe.parameters[1].kind = KC_PARAMETER_SURFACE;
  kc_texture *on_cpu = image(cpu), *on_gpu = image(gpu);
  CHECK_OK(launch(cpu, on_cpu, on_cpu));
  CHECK_OK(launch(gpu, on_gpu, on_gpu));
  CHECK(probe.ran == PROBE_GENERAL && strcmp(fake_cuda.launched, "general") == 0 && fake_cuda.parameters[3] == 0);
  probe.kernel.role = KC_ROLE_JVP;
  check_refused(cpu, on_cpu, on_cpu, KC_ERROR_OVERLAP, "'out' overlaps 'x'");
  check_refused(gpu, on_gpu, on_gpu, KC_ERROR_OVERLAP, "'out' overlaps 'x'");
}

static void test_foreign_arrays(void) {
  void *read_only = foreign_array(8, 3, KCI_CU_AD_FORMAT_FLOAT, 0);
  kc_texture *x, *again, *out = image(gpu);
  CHECK_OK(kc_texture_from_cuda(gpu, &x, read_only));
  CHECK_OK(launch(gpu, x, out));
  check_refused(gpu, out, x, KC_ERROR_TYPE, "'out' cannot be a surface");
  CHECK_OK(kc_texture_from_cuda(gpu, &again, kc_texture_cuda_array(out)));
  check_refused(gpu, out, again, KC_ERROR_OVERLAP, "both a texture and a surface");
  kc_texture_destroy(out);

  void *refused[] = {foreign_array(8, 3, KCI_CU_AD_FORMAT_FLOAT, KCI_CUDA_ARRAY3D_LAYERED),
                     foreign_array(8, 3, 0xc0, 0), foreign_array(32769, 0, KCI_CU_AD_FORMAT_FLOAT, 0)};
  CHECK_FAILS(kc_texture_from_cuda(gpu, &x, refused[0]), KC_ERROR_TYPE, "'cuda_array' is layered");
  CHECK_FAILS(kc_texture_from_cuda(gpu, &x, refused[1]), KC_ERROR_TYPE, "'cuda_array' has the format 0xc0");
  CHECK_FAILS(kc_texture_from_cuda(gpu, &x, refused[2]), KC_ERROR_SHAPE, "'cuda_array' has extent 32769");
  CHECK(fake_cuda.array_count == 4);
  for (int i = 0; i < 4; ++i)
    kci_driver.cuArrayDestroy(i < 3 ? refused[i] : read_only);
}

/* Textures come and go, and no two that are alive ever seem to overlap. */
static void test_distinct_textures_are_separate(void) {
  enum { COUNT = 12 };
  kc_texture *textures[COUNT] = {0};
  for (int trial = 0; trial < 300; ++trial) {
    int64_t place = random_between(0, COUNT - 1), width = random_between(1, 200);
    kc_texture_destroy(textures[place]);
    textures[place] = create(gpu, KC_U8, 1, 1, &width);
    for (int other = 0; other < COUNT; ++other) {
      kc_array a = kc_texture_texels(textures[place]), b = kc_texture_texels(textures[other]);
      uintptr_t first = (uintptr_t)a.data, second = (uintptr_t)b.data;
      CHECK(other == place || first + a.shape[0] <= second || second + b.shape[0] <= first);
    }
  }
  for (int i = 0; i < COUNT; ++i)
    kc_texture_destroy(textures[i]);
}

static void test_failures_leak_nothing(void) {
  int allocation_count = fake_cuda.allocation_count, calls = 1;
  kc_texture *texture;
  for (;; ++calls) {
    fake_cuda.calls_until_failure = calls;
    kc_status status = kc_texture_create(gpu, &texture, KC_F32, 1, 1, SHAPE(5));
    if (status == KC_OK)
      break;
    CHECK(status == KC_ERROR_OUT_OF_MEMORY && !texture && fake_cuda.array_count == 0 && fake_cuda.object_count == 0);
  }
  fake_cuda.calls_until_failure = 1;
  kc_array reversed = kc_array_of((float[5]){0} + 4, KC_F32, 1, SHAPE(5));
  reversed.strides[0] *= -1;
  CHECK_FAILS(kc_texture_upload(gpu, texture, reversed), KC_ERROR_OUT_OF_MEMORY, "cannot copy a texture");
  kc_texture_destroy(texture);
  CHECK(calls > 8 && fake_cuda.allocation_count == allocation_count);
}

int main(void) {
  cpu = open_stream("cpu");
  gpu = open_stream("cuda:0");
  void (*tests[])(void) = {test_cpu_slots,
                           test_gpu_objects,
                           test_refusals,
                           test_two_surfaces_overlap,
                           test_foreign_arrays,
                           test_distinct_textures_are_separate,
                           test_failures_leak_nothing};
  for (size_t i = 0; i < sizeof tests / sizeof *tests; ++i) {
    reset();
    tests[i]();
    CHECK(fake_cuda.array_count == 0 && fake_cuda.object_count == 0);
  }
  kc_stream_destroy(cpu);
  kc_stream_destroy(gpu);
}
