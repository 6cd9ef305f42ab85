/* The kernelc runtime: streams, arrays and memory for compiled modules. Valid C99 and C++.
 *
 * Nothing here aborts, exits or prints, and any thread may call any function. A function that fails returns a status
 * and leaves a message for kc_last_error. */
#ifndef KERNELC_RUNTIME_H
#define KERNELC_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Statuses */

typedef enum kc_status {
  KC_OK = 0,
  KC_ERROR_FAULT = 1,            /* From kc_sync: a kernel faulted, for instance on an index out of bounds. */
  KC_ERROR_INVALID_ARGUMENT = 2, /* A bad device name, environment variable or size. */
  KC_ERROR_NULL_POINTER = 3,
  KC_ERROR_TYPE = 4,
  KC_ERROR_RANK = 5,
  KC_ERROR_SHAPE = 6,
  KC_ERROR_ALIGNMENT = 7,
  KC_ERROR_DEVICE = 8,    /* An array lies where the stream cannot reach it. */
  KC_ERROR_NO_TARGET = 9, /* The module has no code for this device. */
  KC_ERROR_NO_DRIVER = 10,
  KC_ERROR_NO_DEVICE = 11,
  KC_ERROR_ABI = 12, /* The module and the runtime come from releases that do not fit. */
  KC_ERROR_OUT_OF_MEMORY = 13,
  KC_ERROR_CUDA = 14,    /* Any other error of the CUDA driver. */
  KC_ERROR_OVERLAP = 15, /* Arguments of a derivative share memory that must be separate. */
  KC_ERROR_GRADIENT = 16 /* A tape cannot give the right gradient. */
} kc_status;

/* The message of this thread's latest failure, or "". It stays valid until the thread's next failure. */
const char *kc_last_error(void);

/* "KC_ERROR_SHAPE" for KC_ERROR_SHAPE. */
const char *kc_status_name(kc_status status);

/* Arrays */

typedef enum kc_dtype {
  KC_BOOL = 1,
  KC_I8 = 2,
  KC_I16 = 3,
  KC_I32 = 4,
  KC_I64 = 5,
  KC_U8 = 6,
  KC_U16 = 7,
  KC_U32 = 8,
  KC_U64 = 9,
  KC_F16 = 10,
  KC_BF16 = 11,
  KC_F32 = 12,
  KC_F64 = 13,
  KC_STRUCT = 14 /* Of kc_array's `struct_size` bytes. */
} kc_dtype;

/* The bytes of one scalar; 0 for KC_STRUCT. */
size_t kc_dtype_size(kc_dtype dtype);

#define KC_MAX_RANK 8

#define KC_DEVICE_UNSTATED 0
#define KC_DEVICE_CPU 1
#define KC_DEVICE_CUDA(ordinal) (2 + (ordinal))

/* A view of memory that the caller owns. Vectors and matrices are trailing axes: a `vec3[n]` is KC_F32 of shape (n, 3).
 * An array of structs is either KC_STRUCT, or its bytes: KC_U8 with a last axis of the struct's size. */
typedef struct kc_array {
  void *data; /* The element whose indices are all 0. It may be null if there are no elements. */
  kc_dtype dtype;
  int32_t rank;
  int64_t shape[KC_MAX_RANK];
  int64_t strides[KC_MAX_RANK]; /* In bytes; negative and zero strides work. */
  int32_t device;               /* A KC_DEVICE_ value. */
  uint32_t struct_size;         /* For KC_STRUCT. A launch checks it against the kernel's struct. */
  uint64_t reserved[3];         /* Zero. */
} kc_array;

/* Plain bytes. */
typedef struct kc_buffer {
  void *data;
  size_t bytes;
} kc_buffer;

/* What the address of a gradient's residuals must be a multiple of. */
#define KC_RESIDUAL_ALIGNMENT 16

/* A row-major array on an unstated device. `shape` may be null for rank 0. Mistakes are reported where it is used. */
kc_array kc_array_of(const void *data, kc_dtype dtype, int rank, const int64_t *shape);

/* The same for structs: kc_array_of_structs(bodies, sizeof *bodies, 1, shape). */
kc_array kc_array_of_structs(const void *data, size_t struct_size, int rank, const int64_t *shape);

/* Views the memory of the DLPack `DLTensor` that `tensor` points to. The lanes of a vector type become a last axis. */
kc_status kc_array_from_dltensor(kc_array *array, const void *tensor);

/* Streams */

/* An ordered queue of work on one device. */
typedef struct kc_stream kc_stream;

/* `device` is "cpu", "cuda:N", "cuda" (GPU 0), or "auto": GPU 0 if it can be used, and otherwise the CPU. A GPU stream
 * lives in the device's primary context, which the CUDA runtime uses too. */
kc_status kc_stream_create(kc_stream **stream, const char *device);

/* Queues work on the application's `cudaStream_t` or `CUstream`, which it does not take over. A default stream (null,
 * legacy or per-thread) is that of the calling thread's current device. */
kc_status kc_stream_from_cuda(kc_stream **stream, void *cuda_stream);

/* The same, where a default stream is that of GPU `ordinal`. */
kc_status kc_stream_from_cuda_device(kc_stream **stream, void *cuda_stream, int ordinal);

/* Waits for the stream's work, and drops any fault not yet reported. Null is ignored. */
void kc_stream_destroy(kc_stream *stream);

/* KC_DEVICE_CPU or KC_DEVICE_CUDA(ordinal). */
int32_t kc_stream_device(const kc_stream *stream);

/* "cpu" or "cuda:N". */
const char *kc_stream_device_name(const kc_stream *stream);

/* The `cudaStream_t` behind a GPU stream; null for the CPU. */
void *kc_stream_cuda_handle(const kc_stream *stream);

/* Waits for the stream's work. If kernels have faulted since the last call, it returns KC_ERROR_FAULT with the message
 * of one fault of the earliest such launch, and clears them all. The stream stays usable. */
kc_status kc_sync(kc_stream *stream);

/* Memory */

/* Allocates a row-major array on the stream's device, uninitialised and aligned to at least 64 bytes. */
kc_status kc_alloc(kc_stream *stream, kc_array *array, kc_dtype dtype, int rank, const int64_t *shape);

/* The same, with the type and shape of `like`, whose data is not used. It serves for structs too. */
kc_status kc_alloc_like(kc_stream *stream, kc_array *array, kc_array like);

/* Waits for the stream's work, then frees an array that was allocated on its device. Null data is ignored. */
kc_status kc_free(kc_stream *stream, kc_array array);

/* Copies between arrays of one type and shape, in stream order. They may have any strides, and may overlap. On a GPU
 * stream each may lie in host or device memory; call kc_sync before the host uses either again. */
kc_status kc_copy(kc_stream *stream, kc_array destination, kc_array source);

/* Zeroes the elements of an array on the stream's device, in stream order. */
kc_status kc_zero(kc_stream *stream, kc_array array);

/* Hash maps */

typedef enum kc_map_kind { KC_HASHMAP = 1, KC_HASHSET = 2, KC_MULTIMAP = 3 } kc_map_kind;

/* What the address of a map must be a multiple of. Multiples of 64 are faster. */
#define KC_MAP_ALIGNMENT 16

/* The bytes of a map that holds `entries` at half load. A set ignores `value`. Zeroed, they are an empty map, which is
 * passed as a kc_buffer. If no map has these types, or its size overflows, the result is 0 and there is a message. */
size_t kc_hashmap_bytes(kc_map_kind kind, kc_dtype key, kc_dtype value, size_t entries);

/* Textures */

/* Texels on one device, which a kernel takes as a texture or as a surface. */
typedef struct kc_texture kc_texture;

/* Makes a texture of zeros on the stream's device, and waits for the stream. `dtype` is KC_F32, KC_F16 or an integer of
 * up to 32 bits, and `channels` is 1, 2 or 4. `shape` has `rank` extents, from 1 to 3 of them, with the width last.
 * Each is from 1 to 32,768 in rank 1, to 65,536 in rank 2, and to 16,384 in rank 3. */
kc_status kc_texture_create(kc_stream *stream, kc_texture **texture, kc_dtype dtype, int channels, int rank,
                            const int64_t *shape);

/* Uses the application's `cudaArray_t` or `CUarray`, which it does not take over. The array belongs to the stream's
 * context. It serves as a surface only if it was made with `cudaArraySurfaceLoadStore`. */
kc_status kc_texture_from_cuda(kc_stream *stream, kc_texture **texture, void *cuda_array);

/* On a GPU, it first waits for all the work in the texture's context. Null is ignored. */
void kc_texture_destroy(kc_texture *texture);

/* Each is a kc_copy between an array and the texture's texels. */
kc_status kc_texture_upload(kc_stream *stream, kc_texture *texture, kc_array source);
kc_status kc_texture_download(kc_stream *stream, const kc_texture *texture, kc_array destination);

/* The texture's `dtype` and `shape`, with a last axis for 2 or 4 channels. Unchanged, the result stands for the texture
 * in kc_copy, kc_zero, kc_alloc_like and a tape's functions. It is no view of memory: `data` and `device` are private.
 */
kc_array kc_texture_texels(const kc_texture *texture);

/* Without the axis of the channels. */
int kc_texture_rank(const kc_texture *texture);

int kc_texture_channels(const kc_texture *texture);

/* KC_DEVICE_CPU or KC_DEVICE_CUDA(ordinal). */
int32_t kc_texture_device(const kc_texture *texture);

/* The `cudaArray_t` behind a GPU texture; null for the CPU. */
void *kc_texture_cuda_array(const kc_texture *texture);

/* The tape */

/* Records the launches on one stream, with its zeros, copies, uploads and downloads, and runs their gradients in
 * reverse. Arrays, maps and textures are known by their bytes, so they must stay allocated until the tape is reset, and
 * nothing else may write to them. One thread at a time may use a tape, or the stream that it is recording. */
typedef struct kc_tape kc_tape;

/* Going in, `gradient` is the seed: the gradient by the last values of `array`. Coming out, it is the gradient by the
 * first values. It has the shape and type of `array`, but is KC_F32 for half floats. */
typedef struct kc_gradient {
  kc_array array;
  kc_array gradient;
} kc_gradient;

/* Makes an empty tape, which is not recording. The stream must outlive it. */
kc_status kc_tape_create(kc_tape **tape, kc_stream *stream);

/* Waits for the stream's work, and frees all that the tape owns. Null is ignored. */
void kc_tape_destroy(kc_tape *tape);

/* Starts recording, after the steps that the tape already has. A stream has one recording tape at a time. */
kc_status kc_tape_begin(kc_tape *tape);

kc_status kc_tape_end(kc_tape *tape);

/* Forgets the steps, but keeps the memory for the next ones. */
kc_status kc_tape_reset(kc_tape *tape);

/* Runs the steps backwards, in stream order, and leaves the arrays as they were. The steps stay, so it can be called
 * again. If it fails, no gradient has changed. */
kc_status kc_tape_backward(kc_tape *tape, const kc_gradient *gradients, size_t count);

/* Work that is not a kernelc launch, with its derivative. Both functions queue their work on `stream`, and launches
 * that they make are not recorded. */
typedef struct kc_custom_step {
  const char *name; /* For messages; may be null. */
  const kc_array *inputs;
  size_t input_count;
  const kc_array *outputs; /* An array that is updated in place is an input too. */
  size_t output_count;
  kc_status (*forward)(kc_stream *stream, void *user);
  /* Adds to the gradients of the inputs, and zeroes those of the output elements that `forward` assigned. It sees the
   * arrays as `forward` left them. An array with no floats has a gradient whose data is null. */
  kc_status (*backward)(kc_stream *stream, void *user, const kc_array *input_gradients,
                        const kc_array *output_gradients);
  void *user;
} kc_custom_step;

/* Calls `forward`, and if the tape is recording, records the step. Only `user` need outlive the call. */
kc_status kc_tape_custom(kc_tape *tape, const kc_custom_step *step);

/* The application's own threads */

typedef void kc_task(void *closure, int64_t index);

/* Calls task(closure, i) once for each 0 <= i < count, in any order and on any threads, and waits for them all. */
typedef void kc_parallel_for(void *user, int64_t count, kc_task *task, void *closure);

/* Runs a CPU stream's launches through `parallel_for` instead of the runtime's threads; null goes back to those. No
 * launch on the stream may be in progress. */
kc_status kc_set_parallel_for(kc_stream *stream, kc_parallel_for *parallel_for, void *user);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
