/* What a compiled module and the runtime agree on. Applications need only <kernelc/runtime.h>.
 *
 * A module describes each kernel in constant tables, and its launcher hands the arguments to kc_launch, which
 *   1. checks them and spreads them over an array of 64-bit slots,
 *   2. calls the kernel's plan for the extents that it expects and the size of its grid,
 *   3. picks the fast variant if the arguments allow it, or else the general one, and runs that.
 *
 * The slots are those of kc_slot, and then the parameters in order. A value takes one slot for each scalar, in the low
 * bytes. An array of rank r, counting the axes of a vector or matrix, takes 1 + 2r: its address, its extents, and its
 * strides in units of the element's alignment. An absent gradient or tangent has the address 0, the extents of its
 * parameter and strides of 0. The residuals take one slot, their address.
 *
 * A map is an array of 64-bit words. A texture or surface takes the slots of a row-major array, and then one more. On a
 * GPU its address is replaced by its surface object, or by a texture object that gives texels as they are stored, and
 * the last slot has the texture object that filters linearly in the parameter's address mode. */
#ifndef KERNELC_ABI_H
#define KERNELC_ABI_H

#include <kernelc/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define KC_ABI_VERSION 11
#define KC_MAX_SLOTS 500
#define KC_MAX_GRID_RANK 6
#define KC_MAX_TENSOR_MAPS 8
#define KC_MAX_TENSOR_MAP_RANK 5
#define KC_MAX_TILINGS 10
#define KC_CUDA_OFFSET_MARGIN 4096
/* CPU kernels have leaner copies for rows of up to so many points. Longer ones hardly feel their set-up, and in a grid
 * that outgrows the caches they need their prefetches spread out. */
#define KC_MAX_SHORT_ROW 511
#define KC_MAX_SHORT_ROW_IN_MEMORY 191

typedef enum kc_slot {
  KC_SLOT_FAULT_RECORD, /* A kc_fault_record on the device that runs the kernel. If null, faults go unreported. */
  KC_SLOT_FAULT_TAG,    /* Copied into the record: the runtime passes the address of the kc_kernel_info. */
  KC_SLOT_SEPARATE,     /* 1 if no memory that the kernel writes overlaps other memory that it touches, or itself. */
  KC_SLOT_EXCLUSIVE,    /* 1 if this call of a fast CPU entry may add to KC_USE_SHARED_ADDS arrays without atomics. */
  KC_SLOT_FIRST_PARAMETER
} kc_slot;

/* The first fault changes `claimed` from 0 to 1, atomically, and fills in the rest. */
typedef struct kc_fault_record {
  uint32_t claimed;
  uint32_t site;
  uint64_t tag;
  int64_t values[3];
} kc_fault_record;

typedef struct kc_fault_site {
  const char *position; /* "blur.kc:7:13" */
  const char *message;  /* Each value takes the place of the next "{}", or of "{u}" as an unsigned number. */
  uint32_t value_count;
} kc_fault_site;

/* One scalar of a value parameter. */
typedef struct kc_scalar_info {
  uint32_t offset;
  uint32_t size;
} kc_scalar_info;

/* Scalars of one type that lie side by side in a struct. */
typedef struct kc_field_info {
  uint32_t offset;
  uint32_t dtype; /* kc_dtype */
  uint32_t count;
} kc_field_info;

typedef struct kc_axis_info {
  const char *text;     /* "n + 1" */
  const char *bound_by; /* The array that binds `text`, or null. */
  uint32_t components;  /* The extent, on an axis of a vector or matrix; otherwise 0. */
} kc_axis_info;

typedef enum kc_array_use {
  KC_USE_MUTABLE = 1, /* Declared `mut`. */
  KC_USE_TOUCHED = 2, /* Read or written. */
  KC_USE_WRITTEN = 4,
  KC_USE_READ = 8,         /* Its values are used, other than by `+=`. */
  KC_USE_ASSIGNED = 16,    /* Written other than by `+=`. */
  KC_USE_SHARED_ADDS = 32, /* Only added to, and several grid points may add to one element. */
  KC_USE_DERIVATIVE = 64,  /* A gradient or a tangent. */
  KC_USE_OPTIONAL = 128    /* One of those that may be absent. */
} kc_array_use;

typedef enum kc_parameter_kind {
  KC_PARAMETER_VALUE,
  KC_PARAMETER_ARRAY,
  KC_PARAMETER_RESIDUALS,
  KC_PARAMETER_MAP,
  KC_PARAMETER_TEXTURE,
  KC_PARAMETER_SURFACE
} kc_parameter_kind;

/* CUDA wraps and mirrors only normalised coordinates, so the texture objects of those two modes take them. */
typedef enum kc_address_mode {
  KC_ADDRESS_CLAMP,
  KC_ADDRESS_WRAP,
  KC_ADDRESS_MIRROR,
  KC_ADDRESS_BORDER
} kc_address_mode;

typedef struct kc_parameter_info {
  const char *name;
  const char *type; /* As the user would write it: "mut vec3[n]". */
  uint32_t kind;    /* kc_parameter_kind */

  /* Of a value. */
  uint32_t scalar_count;
  const kc_scalar_info *scalars;

  /* Of an array, a map, a texture or a surface. Channels are the axis of a vector. */
  uint32_t dtype; /* kc_dtype; KC_STRUCT for structs */
  uint32_t rank;  /* With the axes of a vector or matrix. */
  uint32_t element_size;
  uint32_t element_alignment;
  uint32_t use;         /* kc_array_use flags */
  uint32_t packed_from; /* The fast variants take this axis and the later ones to be row-major, with no gaps. */
  /* The number of its axes up to and with the last of the kernel's `joinable_axes`, or 0 if it has none of those. */
  uint32_t joinable_end;
  const kc_axis_info *axes;
  uint32_t derivative_of; /* With KC_USE_DERIVATIVE: the number of the parameter that it belongs to. */
  uint32_t field_count;   /* Of a struct, with those of the structs in it. */
  const kc_field_info *fields;

  uint32_t minimum_bytes; /* Of a map. */
  uint32_t address_mode;  /* Of a texture: kc_address_mode. */
} kc_parameter_info;

/* Evaluates a kernel's prologue on the host. `results` has
 *   - whether the conditions that the fast variant was compiled under hold,
 *   - the number of points along each grid axis, which is not negative,
 *   - the expected extent of each axis of each array, map, texture and surface,
 *   - with KC_KERNEL_HAS_RESIDUALS, their bytes.
 * The plan may fault, into the record that the slots name. */
typedef void kc_plan(const uint64_t *slots, int64_t *results);

/* Runs the grid points begin <= p < end, counted in row-major order; 0 <= begin < end. With `streams` its stores may go
 * past the caches, and need a fence afterwards. */
typedef void kc_cpu_entry(const uint64_t *slots, int64_t begin, int64_t end, int32_t streams);

typedef enum kc_cpu_arch { KC_CPU_V2, KC_CPU_V3, KC_CPU_V4, KC_CPU_ARCH_COUNT } kc_cpu_arch;

/* A box may have only the rows or columns that whole boxes would leave over, if they leave any. Columns are rounded up
 * to a multiple of 8. */
typedef enum kc_box_rest { KC_REST_NONE, KC_REST_OF_ROWS, KC_REST_OF_COLUMNS } kc_box_rest;

/* A CUtensorMap of an array of half floats, for swizzled boxes in its last two axes. */
typedef struct kc_tensor_map_info {
  uint32_t slot; /* The array's first. */
  uint32_t rank;
  uint32_t rows;
  uint32_t columns;    /* 16, 32 or 64 */
  uint32_t inner_axes; /* A bit for each axis along which a loop moves the boxes. */
  uint32_t optional;   /* It is all zeros where the array does not allow it. Its boxes may be stored. */
  uint32_t rest;       /* A kc_box_rest. */
} kc_tensor_map_info;

/* The threads along x of a launch may stand for a band of short rows, one after another, so that warps stay full.
 * Thread (x, y) then acts as (x - row * width, y * height + row), where row is (x * reciprocal) >> 32. Without bands,
 * the width is that of the launch, the height 1 and the reciprocal 0. A band may end early at a multiple of 4 rows that
 * covers the grid. */
typedef enum kc_band_slot { KC_BAND_RECIPROCAL, KC_BAND_WIDTH, KC_BAND_HEIGHT, KC_BAND_SLOTS } kc_band_slot;

/* The clusters that an entry may be launched in, one kind at a time. */
enum kc_cluster_use {
  KC_CLUSTERS_PAIR = 1,  /* Two programs along x share their copies. */
  KC_CLUSTERS_SLICE = 2, /* Up to eight blocks along z run one program. */
};

/* How an entry's tile programs cover a grid axis whose points have windows side by side. All zero for one a point. */
typedef struct kc_span {
  uint32_t given;     /* The elements of a point. */
  uint32_t taken;     /* Those of a program. The axis needs at least so many, unless it reaches the edge. */
  uint32_t edge_slot; /* Unless 0: no program but the first starts past so many elements as this slot holds. */
} kc_span;

/* The last grid axis goes to x, the one before to y and the product of the others to z. An entry strides over what one
 * launch does not cover, so any geometry is correct whose blocks hold whole warps and no more threads than `block`, and
 * that has at most one block more along an axis than cover it. */
typedef struct kc_cuda_entry {
  const char *symbol; /* Null if there is no such entry. */
  uint32_t parameter_count;
  const uint16_t *parameter_slots;
  uint32_t block[3];          /* The best shape for a grid that is large along every axis; powers of two. */
  uint32_t points_per_thread; /* Along x. */
  uint32_t trips;             /* In a large grid, a thread is best given so many times that: a power of two, or 0. */
  uint32_t persistent;        /* Threads sum privately: launch only enough blocks to fill the GPU a few times. */
  uint32_t sums_rows;         /* They do so along a row: cut rows only as far as that takes. */
  uint32_t band_slot;         /* Unless 0, the first of those for kc_band_slot, which follow the kernel's own. */
  uint32_t row_margin;        /* Threads are best launched for rows that are so many points longer. */
  uint32_t pinned; /* A block has exactly the shape `block`, which may be any size: `@block`, and tile kernels. */
  uint32_t threads_per_point; /* Of a tile kernel, along x; otherwise 0 or 1. */
  uint32_t shared_bytes;      /* Dynamic shared memory of a block. */
  uint32_t flat;              /* It takes all points of the grid along x, and needs fewer than 2^31. */
  uint32_t range_slot;        /* Unless 0, it runs the flat points from that in this slot, up to that in the next. */
  uint32_t head_start;   /* Best with a block for each multiprocessor. In clusters it needs one for each program. */
  uint32_t starts_early; /* It waits for the launches before it by itself, and so may start while they end. */
  uint32_t clusters;     /* The kc_cluster_use flags. */
  uint32_t parts;        /* Unless 0, it is for small grids, with so many points for each along the grid's last axis. */
  kc_span spans[2];      /* Along x and y. */
  kc_span cuts[2];       /* The sides of a program, `given`, and of a part. If an edge lies in the first half of one,
                            the second has no parts, and so on within the first. */
  uint32_t sums;         /* The elements in the largest result of its products, with sides of at least 64. */
  uint32_t for_hopper;   /* Only the machine code for sm_90 has it. */
  uint32_t tensor_map_count; /* They are its last parameters. It runs only with all that are not optional. */
  const kc_tensor_map_info *tensor_maps;
} kc_cuda_entry;

typedef struct kc_global_info {
  const char *name;
  uint64_t size;
  void *cpu_address;       /* Null if the CPU is no target. */
  const char *cuda_symbol; /* Null if CUDA is no target. */
} kc_global_info;

typedef struct kc_global_use {
  uint32_t index;
  uint32_t written;
} kc_global_use;

typedef struct kc_kernel_info kc_kernel_info;

typedef struct kc_module_info {
  uint32_t abi_version; /* Stays first. */
  const char *name;
  void **state; /* The runtime's own, and null at first. */
  const void *fatbin;
  const char *reflection;
  uint32_t kernel_count;
  const kc_kernel_info *kernels;
  uint32_t global_count;
  const kc_global_info *globals;
  uint32_t targets_cpu; /* As `fatbin` tells for CUDA. */
} kc_module_info;

/* The derivatives of a kernel f are kernels too. Each takes the parameters of f, and then its own. */
typedef enum kc_kernel_role {
  KC_ROLE_PRIMAL,
  KC_ROLE_RECORD, /* Takes the residuals. Where there are none, it has the entries of f. */
  KC_ROLE_GRAD,   /* Takes the residuals and the gradients. */
  KC_ROLE_JVP     /* Takes the tangents. */
} kc_kernel_role;

typedef enum kc_kernel_flag {
  KC_KERNEL_HAS_RESIDUALS = 1,
  KC_KERNEL_WRITES_VIEWS = 2, /* It writes through a pointer view: for a gradient, to a view's `adjoint:` buffer. */
  KC_KERNEL_SHARES_ADDS = 4,  /* It has a KC_USE_SHARED_ADDS array. */
  KC_KERNEL_HAS_ADD_REACH = 8,
  KC_KERNEL_IS_TILE_PROGRAM = 16, /* One point fills the SIMD lanes, so a thread may take a single one. */
  KC_KERNEL_TAKES_BANDS = 32,     /* Its fast CPU entries read down columns, so a call should have many rows. */
  KC_KERNEL_HAS_INNER_ADD_REACH = 64
} kc_kernel_flag;

/* The fast variants run if the plan allows it, the launch is separate and every touched array is packed. On CUDA they
 * use 32-bit offsets as well, so they need fewer than 2^31 points along each axis and in z, and every
 * touched array to span fewer than 2^31 - KC_CUDA_OFFSET_MARGIN scalars (bytes, for structs). */
struct kc_kernel_info {
  const kc_module_info *module; /* Stays first. */
  const char *name;
  uint32_t parameter_count;
  const kc_parameter_info *parameters;
  uint32_t index64;
  uint32_t grid_rank;
  /* So many of the last grid axes only index arrays of those extents, side by side. Where no array has gaps between
   * them, the slots may describe them as one long row. */
  uint32_t joinable_axes;
  uint32_t cost; /* Roughly the scalar operations of one grid point, taking a loop of unknown length for 256 trips. */
  uint32_t global_use_count;
  const kc_global_use *global_uses;
  const kc_fault_site *fault_sites;
  kc_plan *plan;

  kc_cpu_entry *cpu_fast[KC_CPU_ARCH_COUNT]; /* Null for an instruction set that was not compiled. */
  kc_cpu_entry *cpu_general[KC_CPU_ARCH_COUNT];
  /* Where there is a gather, it and then any rest may each run over the whole grid, in place of `cpu_fast`. */
  kc_cpu_entry *cpu_gather[KC_CPU_ARCH_COUNT];
  kc_cpu_entry *cpu_rest[KC_CPU_ARCH_COUNT];
  kc_cuda_entry cuda_fast;
  kc_cuda_entry cuda_general;
  /* Where there is this entry, it has a part of the work of `cuda_fast`, and runs ahead of it. */
  kc_cuda_entry cuda_gather;
  /* These may run in place of `cuda_fast`, with its products on Hopper's tensor cores or in tiles of other sizes. Those
   * with a range and the same spans count the programs alike, each with its parts in a row. */
  uint32_t cuda_tiling_count;
  const kc_cuda_entry *cuda_tilings;

  uint32_t flags; /* kc_kernel_flag */
  /* With KC_KERNEL_HAS_ADD_REACH: points further apart than this along the first grid axis never add to one element of
   * a KC_USE_SHARED_ADDS array. With KC_KERNEL_HAS_INNER_ADD_REACH, as many at either end of the axis are exempt. */
  uint32_t add_reach;
  uint32_t role;                /* kc_kernel_role */
  const kc_kernel_info *record; /* Both are null without `@grad`. */
  const kc_kernel_info *grad;
};

/* `arguments` points to each value, to a kc_array for each array, to a kc_buffer for each map and for the residuals,
 * and to the pointer to each kc_texture. */
kc_status kc_launch(kc_stream *stream, const kc_kernel_info *kernel, const void *const *arguments);

/* Refuses what kc_launch would refuse, but runs nothing. */
kc_status kc_check_launch(kc_stream *stream, const kc_kernel_info *kernel, const void *const *arguments);

/* Behind NAME_f_residual_bytes. `kernel` and `arguments` are those of f. */
kc_status kc_residual_bytes(kc_stream *stream, const kc_kernel_info *kernel, const void *const *arguments,
                            size_t *bytes);

/* Behind NAME_load. */
kc_status kc_module_load(kc_stream *stream, const kc_module_info *module);

/* Behind each global's accessor: where it lies on the stream's device. */
kc_status kc_module_global(kc_stream *stream, const kc_module_info *module, uint32_t index, kc_buffer *result);

/* &module->kernels[index], or null past the end: for loaders in other languages, which need not know the size. */
const kc_kernel_info *kc_module_kernel(const kc_module_info *module, uint32_t index);

/* A module exports `const kc_module_info *NAME_module_info(void)`. Its shared library libNAME.so exports the same as
 * `kc_this_module`, for loaders that know only the file. */

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
