/* What a launch refuses, what it puts in the slots, and which variant it picks. */
#include "check.h"
#include "probe.h"

#include <sys/mman.h>

static kc_stream *stream;
static _Alignas(16) float input[64], output[64];

static kc_array matrix(const void *data, int64_t rows, int64_t columns) {
  return kc_array_of(data, KC_F32, 2, SHAPE(rows, columns));
}

static kc_array strided(kc_array array, int64_t row_stride, int64_t column_stride) {
  array.strides[0] = row_stride;
  array.strides[1] = column_stride;
  return array;
}

static kc_status with_out(kc_array out) { return probe_launch(stream, matrix(input, 3, 4), out); }

static int variant(kc_array x, kc_array out) {
  probe.ran = PROBE_NOT_RUN;
  CHECK_OK(probe_launch(stream, x, out));
  return probe.ran;
}

static bool is_separate(kc_array x, kc_array out) {
  int ran = variant(x, out);
  CHECK(ran != PROBE_NOT_RUN && (probe.slots[KC_SLOT_SEPARATE] || ran == PROBE_GENERAL));
  return probe.slots[KC_SLOT_SEPARATE];
}

static void test_slots(void) {
  CHECK(variant(strided(matrix(input + 8, 3, 4), -16, 8), matrix(output, 3, 4)) == PROBE_GENERAL);
  uint64_t expected[] = {0xfffe, (uintptr_t)(input + 8), 3, 4, -4, 2, (uintptr_t)output, 3, 4, 4, 1};
  CHECK(memcmp(probe.slots + KC_SLOT_FIRST_PARAMETER, expected, sizeof expected) == 0);
}

static void test_wrong_arrays(void) {
  kc_array good = matrix(output, 3, 4);
  CHECK_FAILS(with_out(kc_array_of(output, KC_I32, 2, good.shape)), KC_ERROR_TYPE, "probe: 'out' has i32 elements");
  CHECK_FAILS(with_out((kc_array){0}), KC_ERROR_TYPE, "'out' has unknown elements");
  CHECK_FAILS(with_out(kc_array_of(output, KC_F32, 1, good.shape)), KC_ERROR_RANK, "'out' has rank 1");
  CHECK_FAILS(with_out(kc_array_of(output, KC_F32, 99, good.shape)), KC_ERROR_RANK, "'out' has rank 99");
  CHECK_FAILS(with_out(matrix(output, 3, 5)), KC_ERROR_SHAPE, "'out' has extent 5 on axis 1, but w is 4 (from 'x')");
  CHECK_FAILS(with_out(matrix(output, -3, 4)), KC_ERROR_SHAPE, "'out' has a negative extent");
  CHECK_FAILS(with_out(matrix(NULL, 3, 4)), KC_ERROR_NULL_POINTER, "'out'");
  CHECK_FAILS(with_out(matrix((char *)output + 2, 3, 4)), KC_ERROR_ALIGNMENT, "'out' is at address");
  CHECK_FAILS(with_out(strided(good, 18, 4)), KC_ERROR_ALIGNMENT, "'out' has a stride of 18");
  CHECK_FAILS(with_out(strided(good, INT64_MAX - 3, 4)), KC_ERROR_SHAPE, "address space");
  CHECK_FAILS(with_out(strided(good, -(1LL << 60), 4)), KC_ERROR_SHAPE, "address space");
  CHECK(probe.ran == PROBE_NOT_RUN);
}

static void test_wrong_devices(void) {
  kc_array out = matrix(output, 3, 4);
  out.device = KC_DEVICE_CUDA(1);
  CHECK_FAILS(with_out(out), KC_ERROR_DEVICE, "'out' is on cuda:1, but the stream is on cpu");
  /* This is how GPU memory looks from the host. */
  void *reserved = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK_FAILS(with_out(matrix(reserved, 3, 4)), KC_ERROR_DEVICE, "'out' is not in host memory");
  munmap(reserved, 4096);
}

static void test_wrong_modules(void) {
  kc_array out = matrix(output, 3, 4);
  CHECK_FAILS(probe_launch(NULL, out, out), KC_ERROR_NULL_POINTER, "'stream'");
  probe.plan_faults = true;
  CHECK_FAILS(with_out(out), KC_ERROR_INVALID_ARGUMENT, "probe.kc:1:2: index 0");
  CHECK_OK(kc_sync(stream));
  probe.kernel.cpu_general[KC_CPU_V3] = probe.kernel.cpu_general[KC_CPU_V2];
  probe.kernel.cpu_general[KC_CPU_V2] = NULL;
  CHECK_FAILS(with_out(out), KC_ERROR_NO_TARGET, "compiled for x86-64-v3");
  probe.kernel.cpu_general[KC_CPU_V3] = NULL;
  CHECK_FAILS(with_out(out), KC_ERROR_NO_TARGET, "native code that has no body for the CPU");
  probe.module.targets_cpu = false;
  CHECK_FAILS(with_out(out), KC_ERROR_NO_TARGET, "probe was not compiled for the CPU");
  CHECK_FAILS(kc_module_load(stream, &probe.module), KC_ERROR_NO_TARGET, "probes");
  probe.module.abi_version = 999;
  CHECK_FAILS(with_out(out), KC_ERROR_ABI, "999");
  CHECK(probe.ran == PROBE_NOT_RUN);
}

static void test_empty_and_huge(void) {
  CHECK(variant(matrix(NULL, 0, 4), strided(matrix((char *)output + 1, 0, 4), 3, 7)) == PROBE_NOT_RUN);

  kc_array huge = strided(matrix(input, 1LL << 31, 1), 0, 0);
  probe.grid = SHAPE(1, 1);
  CHECK_FAILS(probe_launch(stream, huge, huge), KC_ERROR_SHAPE, "'x' has extent 2147483648 on axis 0");
  probe.kernel.index64 = 1;
  CHECK(variant(huge, huge) == PROBE_GENERAL);

  probe.kernel.grid_rank = 3;
  probe.grid = SHAPE(1LL << 32, 1LL << 31, 1);
  CHECK_FAILS(probe_launch(stream, huge, huge), KC_ERROR_SHAPE, "2^63 points");
  probe.grid = SHAPE(1LL << 32, 1LL << 32, 0);
  CHECK(variant(huge, huge) == PROBE_NOT_RUN);
}

static void test_structs(void) {
  kc_parameter_info *out = &probe.parameters[2];
  out->dtype = KC_STRUCT;
  out->element_size = 12;
  CHECK_OK(with_out(kc_array_of_structs(output, 12, 2, SHAPE(3, 4))));
  kc_array bytes = kc_array_of(output, KC_U8, 3, SHAPE(3, 4, 12));
  CHECK_OK(with_out(bytes));
  CHECK(probe.slots[PROBE_SLOT_OUT + 3] == 12 && probe.slots[PROBE_SLOT_OUT + 4] == 3);

  CHECK_FAILS(with_out(kc_array_of_structs(output, 16, 2, SHAPE(3, 4))), KC_ERROR_TYPE, "structs of 16 bytes");
  CHECK_FAILS(with_out(kc_array_of(output, KC_STRUCT, 2, SHAPE(3, 4))), KC_ERROR_TYPE, "kc_array_of_structs");
  CHECK_FAILS(with_out(kc_array_of(output, KC_U8, 3, SHAPE(3, 4, 8))), KC_ERROR_SHAPE, "8 bytes for each struct");
  bytes.strides[2] = 2;
  CHECK_FAILS(with_out(bytes), KC_ERROR_TYPE, "side by side");
}

static void test_packing(void) {
  kc_array x = matrix(input, 3, 4), out = matrix(output, 3, 4);
  CHECK(variant(x, out) == KC_CPU_V2);
  CHECK(variant(strided(x, 40, 4), out) == KC_CPU_V2);
  CHECK(variant(strided(x, 4, 12), out) == PROBE_GENERAL);
  CHECK(variant(strided(matrix(input, 3, 1), 4, 7), strided(matrix(output, 3, 1), 4, INT64_MIN)) == KC_CPU_V2);
  probe.parameters[1].packed_from = 0;
  CHECK(variant(strided(x, 40, 4), out) == PROBE_GENERAL);
  probe.parameters[1].use = 0;
  CHECK(variant(strided(x, 4, 12), out) == KC_CPU_V2);
  probe.plan_allows_fast = false;
  CHECK(variant(x, out) == PROBE_GENERAL);
}

static void test_overlap(void) {
  kc_array x = matrix(input, 3, 4), out = matrix(output, 3, 4);
  CHECK(is_separate(x, matrix(input + 12, 3, 4)) && !is_separate(x, matrix(input + 11, 3, 4)));
  CHECK(!is_separate(x, strided(matrix(input + 19, 3, 4), -16, 4)));
  CHECK(is_separate(strided(x, 0, 4), out) && !is_separate(x, strided(out, 0, 4)));
  CHECK(is_separate(x, strided(out, 4, 12)) && !is_separate(x, strided(out, 12, 4)));

  kc_array global = matrix(probe.global.cpu_address, 3, 4);
  CHECK(is_separate(global, out) && !is_separate(x, global));
  probe.global_use.written = 1;
  CHECK(!is_separate(global, out));
  probe.parameters[1].use = 0;
  CHECK(is_separate(x, x));
}

static void test_no_self_overlap_is_missed(void) {
  for (int trial = 0; trial < 2000; ++trial) {
    int64_t rows = random_between(1, 4), columns = random_between(1, 4);
    int64_t down = random_between(-5, 5), right = random_between(-5, 5);
    bool seen[64] = {false}, repeats = false;
    for (int64_t i = 0; i < rows * columns; ++i) {
      bool *element = &seen[32 + i / columns * down + i % columns * right];
      repeats |= *element;
      *element = true;
    }
    kc_array out = strided(matrix(output + 32, rows, columns), 4 * down, 4 * right);
    CHECK(!(repeats && is_separate(matrix(input, rows, columns), out)));
  }
}

static void test_instruction_sets(void) {
  static const char *const names[] = {"x86-64-v2", "x86-64-v3", "x86-64-v4"};
  kc_array x = matrix(input, 3, 4), out = matrix(output, 3, 4);
  for (int arch = KC_CPU_V2; arch < KC_CPU_ARCH_COUNT; ++arch) {
    setenv("KERNELC_CPU_ARCH", names[arch], 1);
    kc_stream_destroy(stream);
    if (kc_stream_create(&stream, "cpu") != KC_OK) {
      CHECK(arch > KC_CPU_V2 && strstr(kc_last_error(), "this CPU has only") != NULL);
      continue;
    }
    probe_reset();
    CHECK(variant(x, out) == arch);
    probe.kernel.cpu_fast[arch] = NULL;
    CHECK(variant(x, out) == (arch == KC_CPU_V2 ? PROBE_GENERAL : arch - 1));
  }
}

int main(void) {
  setenv("KERNELC_CPU_ARCH", "x86-64-v2", 1);
  stream = open_stream("cpu");
  void (*tests[])(void) = {test_slots,           test_wrong_arrays,   test_wrong_devices,
                           test_wrong_modules,   test_empty_and_huge, test_structs,
                           test_packing,         test_overlap,        test_no_self_overlap_is_missed,
                           test_instruction_sets};
  for (size_t i = 0; i < sizeof tests / sizeof *tests; ++i) {
    probe_reset();
    tests[i]();
  }
  kc_stream_destroy(stream);
}
