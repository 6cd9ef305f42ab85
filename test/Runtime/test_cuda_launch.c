/* What a GPU launch asks of the driver, seen through a fake one. */
#include "check.h"
#include "cuda_driver.h"
#include "fake_cuda.h"
#include "probe.h"

static kc_stream *stream;
static kc_array x, out;

static kc_array allocate(kc_stream *on) {
  kc_array array;
  CHECK_OK(kc_alloc(on, &array, KC_F32, 2, SHAPE(3, 8)));
  return array;
}

static kc_array unstated(kc_array array) {
  array.device = KC_DEVICE_UNSTATED;
  return array;
}

static bool runs(const char *entry, kc_array input) {
  fake_cuda.launched = "";
  CHECK_OK(probe_launch(stream, input, out));
  return strcmp(fake_cuda.launched, entry) == 0;
}

static void test_loading(void) {
  fake_cuda.load_result = KCI_CUDA_ERROR_NO_BINARY_FOR_GPU;
  CHECK_FAILS(kc_module_load(stream, &probe.module), KC_ERROR_NO_TARGET, "--cuda-arch");
  fake_cuda.load_result = 0;
  CHECK_OK(kc_module_load(stream, &probe.module));
  CHECK(fake_cuda.library_count == 1);

  CHECK(runs("fast", unstated(x)));
  fake_cuda.call_count = 0;
  CHECK(runs("fast", unstated(x)) && fake_cuda.call_count == 0);
  CHECK(fake_cuda.launch_stream == kc_stream_cuda_handle(stream) && fake_cuda.parameters[3] == (uintptr_t)out.data);

  probe.module.fatbin = NULL;
  CHECK_FAILS(probe_launch(stream, x, out), KC_ERROR_NO_TARGET, "probe was not compiled for CUDA");
}

static void test_variants(void) {
  kc_array shifted = x, padded = x, far = x;
  shifted.data = (float *)x.data + 1;
  padded.strides[0] = 36;
  far.strides[0] = 1LL << 32;
  probe.parameters[2].use = KC_USE_TOUCHED;
  CHECK(runs("fast", shifted) && runs("fast", padded) && runs("general", far));
  far.strides[0] -= 32 + 2 * KC_CUDA_OFFSET_MARGIN;
  CHECK(runs("fast", far));
}

static void test_grids(void) {
  probe.kernel.grid_rank = 4;
  probe.grid = SHAPE(5, 7, 400, 1024);
  CHECK(runs("fast", x) && fake_cuda.blocks[0] == 4 && fake_cuda.blocks[1] == 100 && fake_cuda.blocks[2] == 35);
  probe.grid = SHAPE(1 << 16, 1 << 15, 1, 1);
  CHECK(runs("general", x));
  probe.grid = SHAPE(1, 0, 1, 1);
  CHECK(runs("", x));
  probe.kernel.grid_rank = 0;
  CHECK(runs("fast", x) && fake_cuda.blocks[0] == 1 && fake_cuda.threads[0] == 32);
}

static void test_globals(void) {
  kc_buffer global;
  CHECK_OK(kc_module_global(stream, &probe.module, 0, &global));
  CHECK(global.data != probe.global.cpu_address && global.bytes == probe.global.size);
  probe.global_use.written = 1;
  CHECK(runs("general", kc_array_of(global.data, KC_F32, 2, x.shape)) && fake_cuda.parameters[2] == 0);
}

static void test_faults(void) {
  CHECK(runs("fast", x));
  CHECK_OK(kc_sync(stream));
  probe_fault(fake_cuda.parameters, 777);
  CHECK_FAILS(kc_sync(stream), KC_ERROR_FAULT, "probe.kc:1:2: index 777");
  CHECK_OK(kc_sync(stream));
}

static void test_second_gpu(void) {
  kc_stream *second;
  CHECK_FAILS(kc_stream_create(&second, "cuda:2"), KC_ERROR_NO_DEVICE, "cuda:2");
  second = open_stream("cuda:1");
  kc_array there = allocate(second);
  CHECK_OK(probe_launch(second, there, there));
  CHECK(fake_cuda.current_context == fake_cuda_context(0) && fake_cuda.library_count == 1);

  float host[24];
  CHECK_FAILS(probe_launch(stream, there, out), KC_ERROR_DEVICE, "'x' is on cuda:1, but the stream is on cuda:0");
  CHECK_FAILS(probe_launch(stream, unstated(there), out), KC_ERROR_DEVICE, "'x' is on cuda:1");
  CHECK_FAILS(probe_launch(stream, kc_array_of(host, KC_F32, 2, x.shape), out), KC_ERROR_DEVICE, "not in GPU memory");
  CHECK_OK(kc_free(second, there));
  kc_stream_destroy(second);
}

static void test_borrowed_streams(void) {
  int allocation_count = fake_cuda.allocation_count;
  kc_stream *borrowed;
  fake_cuda.current_context = fake_cuda_context(1);
  CHECK_OK(kc_stream_from_cuda(&borrowed, NULL));
  CHECK(kc_stream_device(borrowed) == KC_DEVICE_CUDA(1));
  kc_stream_destroy(borrowed);

  CHECK_OK(kc_stream_from_cuda_device(&borrowed, NULL, 0));
  CHECK_OK(probe_launch(borrowed, x, out));
  CHECK(fake_cuda.launch_stream == NULL && fake_cuda.current_context == fake_cuda_context(1));
  kc_stream_destroy(borrowed);

  CHECK_OK(kc_stream_from_cuda(&borrowed, kc_stream_cuda_handle(stream)));
  CHECK(strcmp(kc_stream_device_name(borrowed), "cuda:0") == 0);
  kc_stream_destroy(borrowed);
  CHECK_FAILS(kc_stream_from_cuda_device(&borrowed, kc_stream_cuda_handle(stream), 1), KC_ERROR_DEVICE, "not cuda:1");
  CHECK(fake_cuda.allocation_count == allocation_count);
}

static kc_cuda_entry tile_entry(const char *symbol, uint32_t threads) {
  return (kc_cuda_entry){symbol,
                         4,
                         probe.kernel.cuda_fast.parameter_slots,
                         {threads, 1, 1},
                         .points_per_thread = 1,
                         .pinned = true,
                         .threads_per_point = threads};
}

static kc_cuda_entry tilings[KC_MAX_TILINGS];

/* Its sums are so many times 64 by 64. */
static kc_cuda_entry *add_tiling(kc_cuda_entry entry, uint32_t sums) {
  entry.sums = sums * 64 * 64;
  if (probe.kernel.cuda_tiling_count == 0)
    probe.kernel.cuda_fast.sums = entry.sums * (entry.parts ? entry.parts : 1);
  probe.kernel.cuda_tilings = tilings;
  tilings[probe.kernel.cuda_tiling_count] = entry;
  return &tilings[probe.kernel.cuda_tiling_count++];
}

static void test_hopper_entries(void) {
  static void *states[2];
  kc_cuda_entry *hopper = add_tiling(tile_entry("hopper", 384), 8);
  hopper->for_hopper = true;
  probe.module.state = &states[0];
  CHECK(runs("hopper", x) && fake_cuda.threads[0] == 384);

  hopper->tensor_map_count = 1;
  hopper->tensor_maps = &(kc_tensor_map_info){PROBE_SLOT_X, 2, 64, 16, .inner_axes = 0};
  CHECK(runs("hopper", x));
  CHECK(fake_cuda.map_extents[0] == 8 && fake_cuda.map_extents[1] == 3 && fake_cuda.map_stride == 16);
  kc_array shifted = x, padded = x;
  shifted.data = (float *)x.data + 1;
  padded.strides[0] = 36;
  probe.parameters[2].use = KC_USE_TOUCHED;
  CHECK(runs("fast", shifted) && runs("fast", padded));

  hopper->tensor_maps = &(kc_tensor_map_info){PROBE_SLOT_X, 2, 64, 16, .optional = true};
  CHECK(runs("hopper", x) && runs("hopper", shifted) && runs("hopper", padded));

  hopper->tensor_maps = &(kc_tensor_map_info){PROBE_SLOT_X, 2, 64, 16, .rest = KC_REST_OF_ROWS};
  CHECK(runs("hopper", x) && fake_cuda.map_box[0] == 16 && fake_cuda.map_box[1] == 3);
  hopper->tensor_maps = &(kc_tensor_map_info){PROBE_SLOT_X, 2, 1, 16, .rest = KC_REST_OF_ROWS};
  CHECK(runs("hopper", x) && fake_cuda.map_box[1] == 1);
  hopper->tensor_maps = &(kc_tensor_map_info){PROBE_SLOT_X, 2, 64, 16, .rest = KC_REST_OF_COLUMNS};
  CHECK(runs("hopper", x) && fake_cuda.map_box[0] == 8 && fake_cuda.map_box[1] == 64);

  hopper->symbol = "missing";
  probe.module.state = &states[1];
  CHECK(runs("fast", x) && fake_cuda.threads[0] != 384);
}

static void test_gathers_run_first_on_large_grids(void) {
  static void *state;
  probe.kernel.cuda_gather = probe.kernel.cuda_fast;
  probe.kernel.cuda_gather.symbol = "gather";
  probe.module.state = &state;
  probe.kernel.grid_rank = 2;
  probe.grid = SHAPE(1024, 512);
  CHECK(runs("fast", x) && strcmp(fake_cuda.launched_before, "gather") == 0);
  probe.grid = SHAPE(1024, 511);
  CHECK(runs("general", x) && strcmp(fake_cuda.launched_before, "") == 0);
}

static void test_programs_run_in_batches_on_large_grids(void) {
  probe.kernel.grid_rank = 1;
  probe.kernel.cuda_fast = tile_entry("fast", 128);
  probe.kernel.cuda_fast.points_per_thread = 16;
  probe.grid = SHAPE(8193);
  CHECK(runs("fast", x) && fake_cuda.blocks[0] == 513);
  probe.grid = SHAPE(8191);
  CHECK(runs("general", x));
  probe.kernel.cuda_fast.points_per_thread = 40;
  probe.grid = SHAPE(8201);
  CHECK(runs("fast", x) && fake_cuda.blocks[0] == 206);
}

static void test_small_programs_run_along_one_axis(void) {
  probe.kernel.grid_rank = 2;
  probe.kernel.cuda_fast = tile_entry("fast", 256);
  probe.kernel.cuda_fast.threads_per_point = 4;
  probe.kernel.cuda_fast.flat = true;
  probe.grid = SHAPE(1000, 3);
  CHECK(runs("fast", x) && fake_cuda.blocks[0] == 47 && fake_cuda.blocks[1] == 1);
  probe.grid = SHAPE(1 << 15, 1 << 16);
  CHECK(runs("general", x) && fake_cuda.blocks[1] > 1);
}

static void test_few_programs_run_in_parts(void) {
  static void *state;
  probe.kernel.cuda_fast = tile_entry("fast", 256);
  kc_cuda_entry split = tile_entry("split", 128);
  split.parts = 4;
  add_tiling(split, 2);
  probe.module.state = &state;
  probe.grid = SHAPE(2, 3);
  CHECK(runs("split", x) && fake_cuda.blocks[0] == 12 && fake_cuda.blocks[1] == 2);
  probe.grid = SHAPE(20, 30);
  CHECK(runs("fast", x) && fake_cuda.blocks[0] == 30);
}

static void test_a_single_part_runs_while_each_has_a_multiprocessor(void) {
  static void *state;
  probe.kernel.cuda_fast = tile_entry("fast", 128);
  add_tiling(tile_entry("fine", 128), 1)->parts = 1;
  add_tiling(tile_entry("hopper", 128), 1);
  probe.module.state = &state;
  probe.grid = SHAPE(1, 132);
  CHECK(runs("fine", x) && fake_cuda.blocks[0] == 132);
  probe.grid = SHAPE(1, 133);
  CHECK(runs("hopper", x));
}

static void test_a_thin_result_has_fewer_parts(void) {
  static void *state;
  probe.kernel.cuda_fast = tile_entry("fast", 256);
  kc_cuda_entry *split = add_tiling(tile_entry("split", 128), 1);
  probe.kernel.cuda_fast.sums *= 8;
  split->parts = 8;
  probe.module.state = &state;
  probe.grid = SHAPE(2, 3);
  /* The array has 3 rows of 8. */
  split->cuts[0] = (kc_span){4, 2, PROBE_SLOT_X + 1};
  split->cuts[1] = (kc_span){16, 4, PROBE_SLOT_X + 2};
  CHECK(runs("split", x) && fake_cuda.blocks[0] == 3 * 2 * 2);
  split->cuts[0] = (kc_span){6, 3, PROBE_SLOT_X + 1};
  split->cuts[1].edge_slot = 0;
  CHECK(runs("split", x) && fake_cuda.blocks[0] == 3 * 4);
}

static void add_hopper_entry(uint32_t clusters, uint32_t sums) {
  static const kc_tensor_map_info map = {PROBE_SLOT_X, 2, 64, 16, .inner_axes = 1};
  kc_cuda_entry *hopper = add_tiling(tile_entry("hopper", 128), sums);
  hopper->clusters = clusters;
  hopper->tensor_map_count = 1;
  hopper->tensor_maps = &map;
  probe.parameters[2].use = KC_USE_TOUCHED;
  probe.kernel.grid_rank = 2;
}

static void test_blocks_pair_up_where_rows_split_sectors(void) {
  static void *state;
  add_hopper_entry(KC_CLUSTERS_PAIR, 8);
  probe.module.state = &state;
  probe.grid = SHAPE(3, 5);
  CHECK(runs("hopper", x) && fake_cuda.cluster_width == 2 && fake_cuda.blocks[0] == 6 && fake_cuda.blocks[1] == 3);
  kc_array padded = x;
  padded.strides[0] *= 2;
  CHECK(runs("hopper", padded) && fake_cuda.cluster_width == 0 && fake_cuda.blocks[0] == 5);
  probe.grid = SHAPE(3, 1);
  CHECK(runs("hopper", x) && fake_cuda.cluster_width == 0 && fake_cuda.blocks[0] == 1);
}

static void test_a_head_start_gives_way_to_pairs_on_a_long_axis(void) {
  static void *state;
  add_hopper_entry(KC_CLUSTERS_PAIR, 8);
  tilings[0].head_start = true;
  probe.module.state = &state;
  probe.grid = SHAPE(3, 5);
  CHECK(runs("hopper", x) && fake_cuda.cluster_width == 0);
  kc_array tall = x, usual = out;
  tall.shape[0] = out.shape[0] = 768;
  out.data = (char *)x.data + (1 << 20);
  tall.strides[0] *= 4;
  CHECK(runs("hopper", tall) && fake_cuda.cluster_width == 2);
  tall.strides[0] *= 2;
  CHECK(runs("hopper", tall) && fake_cuda.cluster_width == 0);
  out = usual;
}

static void test_only_entries_that_wait_start_early(void) {
  static void *state;
  add_hopper_entry(KC_CLUSTERS_PAIR, 8);
  probe.module.state = &state;
  probe.grid = SHAPE(3, 5);
  CHECK(runs("hopper", x) && !fake_cuda.starts_early);
  tilings[0].starts_early = true;
  CHECK(runs("hopper", x) && fake_cuda.starts_early && fake_cuda.cluster_width == 2);
  probe.grid = SHAPE(3, 1);
  CHECK(runs("hopper", x) && fake_cuda.starts_early && fake_cuda.cluster_width == 0);
}

static void test_few_programs_with_a_long_axis_run_in_slices(void) {
  static void *state;
  add_hopper_entry(KC_CLUSTERS_PAIR | KC_CLUSTERS_SLICE, 8);
  probe.module.state = &state;
  probe.grid = SHAPE(1, 2);
  CHECK(runs("hopper", x) && fake_cuda.cluster_depth == 1 && fake_cuda.blocks[2] == 1);
  kc_array tall = x, usual = out;
  tall.shape[0] = out.shape[0] = 8192;
  out.data = (char *)x.data + (1 << 20);
  CHECK(runs("hopper", tall) && fake_cuda.cluster_width == 1 && fake_cuda.cluster_depth == 5);
  CHECK(fake_cuda.blocks[0] == 2 && fake_cuda.blocks[2] == 5);
  probe.grid = SHAPE(2, 2);
  CHECK(runs("hopper", tall) && fake_cuda.cluster_depth == 2 && fake_cuda.blocks[2] == 2);
  probe.grid = SHAPE(1, 5);
  CHECK(runs("hopper", tall) && fake_cuda.cluster_width == 2 && fake_cuda.blocks[2] == 1);
  out = usual;
}

static kc_cuda_entry ranged_entry(const char *symbol, uint32_t parts) {
  static const uint16_t slots[] = {PROBE_SLOT_COUNT, PROBE_SLOT_COUNT + 1, KC_SLOT_SEPARATE, PROBE_SLOT_OUT};
  kc_cuda_entry entry = tilings[0];
  entry.symbol = symbol;
  entry.parameter_slots = slots;
  entry.flat = true;
  entry.range_slot = PROBE_SLOT_COUNT;
  entry.parts = parts;
  return entry;
}

static bool ran_range(uint64_t first, uint64_t limit, unsigned blocks) {
  return fake_cuda.parameters[0] == first && fake_cuda.parameters[1] == limit && fake_cuda.blocks[0] == blocks;
}

static void add_spanning_entry(const char *symbol, uint32_t parts, uint32_t sums, uint32_t across, uint32_t down) {
  kc_cuda_entry *entry = add_tiling(ranged_entry(symbol, parts), sums);
  entry->spans[0] = (kc_span){.given = across ? 64 : 0, .taken = across};
  entry->spans[1] = (kc_span){.given = down ? 64 : 0, .taken = down};
  entry->head_start = parts == 0;
}

static void add_entries_of_large_tile(void) {
  add_hopper_entry(0, 8);
  tilings[0] = ranged_entry("hopper", 0);
  tilings[0].head_start = true;
  add_spanning_entry("split", 4, 2, 0, 0);
  add_spanning_entry("fine", 8, 1, 0, 0);
}

static void test_parts_take_a_short_last_wave(void) {
  static void *state;
  add_entries_of_large_tile();
  probe.module.state = &state;
  probe.grid = SHAPE(4, 4);
  CHECK(runs("fine", x) && ran_range(0, 128, 128));
  probe.grid = SHAPE(1, 17);
  CHECK(runs("split", x) && ran_range(0, 68, 68));
  probe.grid = SHAPE(2, 70);
  CHECK(runs("hopper", x) && ran_range(0, 140, 132));

  kc_array tall = x, usual = out;
  tall.shape[0] = out.shape[0] = 1024;
  out.data = (char *)x.data + (1 << 20);
  CHECK(runs("fine", tall) && strcmp(fake_cuda.launched_before, "hopper") == 0 && ran_range(1056, 1120, 64));
  probe.grid = SHAPE(3, 110);
  CHECK(runs("split", tall) && strcmp(fake_cuda.launched_before, "hopper") == 0 && ran_range(1056, 1320, 264));
  probe.grid = SHAPE(1, 331);
  CHECK(runs("hopper", tall) && strcmp(fake_cuda.launched_before, "") == 0 && ran_range(0, 331, 132));
  out = usual;
}

static void test_narrower_tiles_fill_a_wave(void) {
  static void *state;
  add_entries_of_large_tile();
  add_spanning_entry("three_quarters", 0, 6, 48, 0);
  add_spanning_entry("half", 0, 4, 32, 0);
  probe.module.state = &state;
  probe.grid = SHAPE(8, 8);
  CHECK(runs("half", x) && ran_range(0, 128, 128));
  probe.grid = SHAPE(12, 8);
  CHECK(runs("three_quarters", x) && ran_range(0, 132, 132));
  probe.grid = SHAPE(13, 8);
  CHECK(runs("hopper", x) && ran_range(0, 104, 104));
  probe.grid = SHAPE(320, 160);
  CHECK(runs("hopper", x));

  /* The array has 8 columns. */
  tilings[4].spans[0] = (kc_span){64, 32, PROBE_SLOT_X + 2};
  CHECK(runs("half", x) && ran_range(0, 320, 132));
}

static void test_many_programs_run_joined(void) {
  static void *state;
  add_hopper_entry(0, 1);
  tilings[0] = ranged_entry("hopper", 0);
  add_spanning_entry("joined", 0, 8, 256, 128);
  add_spanning_entry("joined_split", 4, 2, 256, 128);
  probe.module.state = &state;
  probe.grid = SHAPE(20, 40);
  CHECK(runs("joined", x) && ran_range(0, 100, 100));
  probe.grid = SHAPE(19, 39);
  CHECK(runs("joined", x) && ran_range(0, 100, 100));
  probe.grid = SHAPE(10, 20);
  CHECK(runs("joined_split", x) && ran_range(0, 100, 100));
  probe.grid = SHAPE(6, 20);
  CHECK(runs("hopper", x) && ran_range(0, 120, 120));
  probe.grid = SHAPE(1000, 3);
  CHECK(runs("hopper", x));
}

static void test_a_short_grid_is_joined_if_it_reaches_the_edge(void) {
  static void *state;
  add_hopper_entry(0, 1);
  tilings[0] = ranged_entry("hopper", 0);
  add_spanning_entry("joined", 0, 2, 256, 0);
  probe.module.state = &state;
  /* The array has 8 columns. */
  tilings[1].spans[0] = (kc_span){2, 16, PROBE_SLOT_X + 2};
  probe.grid = SHAPE(132, 4);
  CHECK(runs("joined", x) && ran_range(0, 132, 132));
  probe.grid = SHAPE(132, 3);
  CHECK(runs("hopper", x));
}

static void test_parts_go_before_a_tile_of_their_size(void) {
  static void *state;
  add_hopper_entry(0, 8);
  tilings[0] = ranged_entry("hopper", 0);
  add_spanning_entry("quarter", 0, 2, 16, 0);
  add_spanning_entry("split", 4, 2, 0, 0);
  probe.module.state = &state;
  probe.grid = SHAPE(8, 4);
  CHECK(runs("split", x));
}

int main(void) {
  stream = open_stream("auto");
  x = allocate(stream);
  out = allocate(stream);
  void (*tests[])(void) = {test_loading,
                           test_variants,
                           test_grids,
                           test_globals,
                           test_faults,
                           test_second_gpu,
                           test_borrowed_streams,
                           test_hopper_entries,
                           test_gathers_run_first_on_large_grids,
                           test_programs_run_in_batches_on_large_grids,
                           test_small_programs_run_along_one_axis,
                           test_few_programs_run_in_parts,
                           test_a_single_part_runs_while_each_has_a_multiprocessor,
                           test_a_thin_result_has_fewer_parts,
                           test_blocks_pair_up_where_rows_split_sectors,
                           test_a_head_start_gives_way_to_pairs_on_a_long_axis,
                           test_only_entries_that_wait_start_early,
                           test_few_programs_with_a_long_axis_run_in_slices,
                           test_parts_take_a_short_last_wave,
                           test_narrower_tiles_fill_a_wave,
                           test_many_programs_run_joined,
                           test_a_short_grid_is_joined_if_it_reaches_the_edge,
                           test_parts_go_before_a_tile_of_their_size};
  for (size_t i = 0; i < sizeof tests / sizeof *tests; ++i) {
    probe_reset();
    tests[i]();
  }
  kc_stream_destroy(stream);
}
