/* Making textures and copying their texels, on the device that the argument names. */
#include "check.h"

enum { MAX_BYTES = 1 << 16 };

static kc_stream *stream;

static kc_texture *create(kc_dtype dtype, int channels, int rank, const int64_t *shape) {
  kc_texture *texture;
  CHECK_OK(kc_texture_create(stream, &texture, dtype, channels, rank, shape));
  return texture;
}

static kc_array packed(const void *data, const kc_texture *texture) {
  kc_array texels = kc_texture_texels(texture);
  return kc_array_of(data, texels.dtype, texels.rank, texels.shape);
}

static size_t bytes_of(kc_array array) {
  size_t count = kc_dtype_size(array.dtype);
  for (int axis = 0; axis < array.rank; ++axis)
    count *= (size_t)array.shape[axis];
  return count;
}

static bool holds(const kc_texture *texture, const void *expected) {
  size_t bytes = bytes_of(kc_texture_texels(texture));
  void *found = memset(malloc(bytes), 0x55, bytes);
  CHECK_OK(kc_texture_download(stream, texture, packed(found, texture)));
  CHECK_OK(kc_sync(stream));
  bool equal = memcmp(found, expected, bytes) == 0;
  free(found);
  return equal;
}

static bool is_zero(const kc_texture *texture) {
  void *zeros = calloc(1, bytes_of(kc_texture_texels(texture)));
  bool result = holds(texture, zeros);
  free(zeros);
  return result;
}

/* Packed, padded, or with its axes transposed and reversed. No two elements coincide. */
static kc_array random_layout(char *memory, const kc_texture *texture) {
  kc_array array = packed(memory, texture);
  int64_t wildness = random_between(0, 2), stride = (int64_t)kc_dtype_size(array.dtype);
  int first = wildness == 2 ? (int)random_between(0, array.rank - 1) : 0;
  for (int i = array.rank - 1; i >= 0; --i) {
    int axis = (first + i) % array.rank;
    bool is_reversed = wildness == 2 && random_between(0, 2) == 0;
    array.strides[axis] = is_reversed ? -stride : stride;
    array.data = (char *)array.data + (is_reversed ? (array.shape[axis] - 1) * stride : 0);
    stride *= array.shape[axis] + (wildness > 0 && random_between(0, 1));
  }
  return array;
}

static void test_round_trip(kc_dtype dtype, int channels, int rank, kc_array device_memory) {
  static char values[MAX_BYTES], found[MAX_BYTES], host_memory[MAX_BYTES];
  int64_t shape[] = {random_between(1, 5), random_between(1, 5), random_between(1, 5)};
  kc_texture *texture = create(dtype, channels, rank, shape), *twin = create(dtype, channels, rank, shape);
  CHECK(kc_texture_rank(texture) == rank && kc_texture_channels(texture) == channels && is_zero(texture));
  CHECK(kc_texture_device(texture) == kc_stream_device(stream));
  size_t bytes = bytes_of(kc_texture_texels(texture));
  for (size_t i = 0; i < bytes; ++i)
    values[i] = (char)random_between(0, 255);

  kc_array source = random_layout(random_between(0, 1) ? host_memory : device_memory.data, texture);
  CHECK_OK(kc_copy(stream, source, packed(values, texture)));
  CHECK_OK(kc_texture_upload(stream, texture, source));
  CHECK(holds(texture, values));

  CHECK_OK(kc_copy(stream, kc_texture_texels(twin), kc_texture_texels(texture)));
  CHECK_OK(kc_zero(stream, kc_texture_texels(texture)));
  CHECK_OK(kc_zero(stream, device_memory));
  memset(host_memory, 0, sizeof host_memory);
  kc_array destination = random_layout(random_between(0, 1) ? host_memory : device_memory.data, texture);
  CHECK_OK(kc_texture_download(stream, twin, destination));
  CHECK_OK(kc_copy(stream, packed(found, texture), destination));
  CHECK(is_zero(texture) && memcmp(found, values, bytes) == 0);
  kc_texture_destroy(texture);
  kc_texture_destroy(twin);
}

static void test_formats(void) {
  static const kc_dtype dtypes[] = {KC_I8, KC_I16, KC_I32, KC_U8, KC_U16, KC_U32, KC_F16, KC_F32};
  kc_array device_memory;
  CHECK_OK(kc_alloc(stream, &device_memory, KC_U8, 1, SHAPE(MAX_BYTES)));
  for (int i = 0; i < 8 * 3 * 3 * 2; ++i)
    test_round_trip(dtypes[i % 8], 1 << (i / 8 % 3), 1 + i / 24 % 3, device_memory);
  CHECK_OK(kc_free(stream, device_memory));
}

static void test_channels_become_an_axis(void) {
  float values[] = {1, 2, 3, 4, 5, 6};
  kc_texture *pairs = create(KC_F32, 2, 1, SHAPE(3)), *rows = create(KC_F32, 1, 2, SHAPE(3, 2));
  CHECK_OK(kc_texture_upload(stream, pairs, packed(values, pairs)));
  CHECK_OK(kc_texture_upload(stream, rows, kc_texture_texels(pairs)));
  CHECK_OK(kc_texture_upload(stream, rows, kc_texture_texels(rows)));
  CHECK(holds(rows, values));
  kc_texture_destroy(pairs);
  kc_texture_destroy(rows);
}

static void test_limits(void) {
  static const int64_t limits[] = {32768, 65536, 16384};
  for (int rank = 1; rank <= 3; ++rank) {
    for (int axis = 0; axis < rank; ++axis) {
      int64_t shape[] = {2, 2, 2};
      shape[axis] = limits[rank - 1];
      kc_texture *texture = create(KC_F32, 4, rank, shape);
      CHECK(is_zero(texture));
      kc_texture_destroy(texture);
      ++shape[axis];
      CHECK_FAILS(kc_texture_create(stream, &texture, KC_U8, 1, rank, shape), KC_ERROR_SHAPE, "'shape' has extent");
      CHECK(texture == NULL);
    }
  }
}

/* A GPU zeroes these in several pieces, of slices and of rows. */
static void test_zeroing_large_textures(void) {
  for (int rank = 2; rank <= 3; ++rank) {
    kc_texture *texture = create(KC_U32, 1, rank, rank == 2 ? SHAPE(2100, 2049) : SHAPE(67, 255, 257));
    size_t bytes = bytes_of(kc_texture_texels(texture));
    void *ones = memset(malloc(bytes), 1, bytes);
    CHECK_OK(kc_texture_upload(stream, texture, packed(ones, texture)));
    CHECK_OK(kc_zero(stream, kc_texture_texels(texture)));
    CHECK(is_zero(texture));
    free(ones);
    kc_texture_destroy(texture);
  }
}

static void test_refusals(void) {
  kc_texture *texture;
  CHECK_FAILS(kc_texture_create(stream, &texture, KC_F64, 1, 1, SHAPE(1)), KC_ERROR_TYPE, "'dtype' is f64");
  CHECK_FAILS(kc_texture_create(stream, &texture, (kc_dtype)-1, 1, 1, SHAPE(1)), KC_ERROR_TYPE, "'dtype'");
  CHECK_FAILS(kc_texture_create(stream, &texture, KC_F32, 3, 1, SHAPE(1)), KC_ERROR_TYPE, "'channels' is 3");
  CHECK_FAILS(kc_texture_create(stream, &texture, KC_F32, 1, 4, SHAPE(1, 1, 1, 1)), KC_ERROR_RANK, "'rank' is 4");
  CHECK_FAILS(kc_texture_create(stream, &texture, KC_F32, 1, 2, SHAPE(1, 0)), KC_ERROR_SHAPE, "extent 0 on axis 1");
  CHECK_FAILS(kc_texture_create(stream, &texture, KC_F32, 1, 1, NULL), KC_ERROR_NULL_POINTER, "'shape'");
  CHECK_FAILS(kc_texture_create(NULL, &texture, KC_F32, 1, 1, SHAPE(1)), KC_ERROR_NULL_POINTER, "'stream'");
  CHECK_FAILS(kc_texture_from_cuda(stream, &texture, NULL), KC_ERROR_NULL_POINTER, "'cuda_array'");
  kc_texture_destroy(NULL);

  float values[6];
  texture = create(KC_F32, 1, 2, SHAPE(2, 3));
  CHECK_FAILS(kc_texture_upload(stream, texture, kc_array_of(values, KC_I32, 2, SHAPE(2, 3))), KC_ERROR_TYPE,
              "kc_texture_upload: 'source' has i32 elements, but 'texture' has f32");
  CHECK_FAILS(kc_texture_download(stream, texture, kc_array_of(values, KC_F32, 2, SHAPE(3, 2))), KC_ERROR_SHAPE,
              "'destination' has extent 3 on axis 0");
  CHECK_FAILS(kc_texture_upload(stream, texture, packed(NULL, texture)), KC_ERROR_NULL_POINTER, "'source'");
  CHECK_FAILS(kc_texture_upload(stream, NULL, packed(values, texture)), KC_ERROR_NULL_POINTER, "'texture'");
  kc_array part = kc_texture_texels(texture);
  CHECK_FAILS(kc_free(stream, part), KC_ERROR_TYPE, "is a texture");
  part.shape[0] = 1;
  CHECK_FAILS(kc_zero(stream, part), KC_ERROR_SHAPE, "the whole of a texture");
  kc_texture_destroy(texture);
}

static void test_wrapping(void) {
  uint16_t values[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  for (int rank = 1; rank <= 3; ++rank) {
    kc_texture *owner = create(KC_U16, 2, rank, SHAPE(3, 1, 2)), *wrapper;
    CHECK_OK(kc_texture_from_cuda(stream, &wrapper, kc_texture_cuda_array(owner)));
    CHECK(kc_texture_rank(wrapper) == rank && kc_texture_channels(wrapper) == 2);
    CHECK_OK(kc_texture_upload(stream, wrapper, packed(values, owner)));
    kc_texture_destroy(wrapper);
    CHECK(holds(owner, values));
    kc_texture_destroy(owner);
  }
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  if (kc_stream_create(&stream, argv[1]) != KC_OK)
    return EXIT_SKIPPED;
  test_formats();
  test_channels_become_an_axis();
  test_limits();
  test_zeroing_large_textures();
  test_refusals();
  if (kc_stream_device(stream) != KC_DEVICE_CPU)
    test_wrapping();
  kc_stream_destroy(stream);
}
