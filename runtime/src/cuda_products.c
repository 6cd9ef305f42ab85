#include "cuda_products.h"

#include "cuda_tensor_map.h"

/* With shorter programs, or after more full waves, a last wave that is not full does not repay a launch of its own. */
enum { SHORTEST_AXIS_WITH_TAIL = 256, MAX_WAVES_WITH_TAIL = 16 };
/* Adding up the slices takes as long as a shorter axis would gain. */
enum { SHORTEST_SLICED_AXIS = 8192 };

typedef struct choice {
  const kc_cuda_entry *entry; /* Null if none suits. */
  void *function;
  unsigned slices;
} choice;

/* Parts read more than the whole, so they pay only if half of the GPU would be idle. */
static int64_t count_few(const kci_piece *piece) { return piece->cuda->multiprocessor_count / 2; }

static bool can_run(kci_piece *piece, const kc_cuda_entry *entry, void *function) {
  return function && kci_make_tensor_maps(piece, entry);
}

static choice choose_unjoined(kci_piece *piece, const kci_cuda_functions *functions) {
  const kc_kernel_info *kernel = piece->call->kernel;
  const kc_cuda_entry *whole = &kernel->cuda_hopper, *split = &kernel->cuda_split, *fine = &kernel->cuda_fine;
  int64_t programs = piece->limit - piece->first, most_parts = kci_max(kci_max(fine->parts, split->parts), 1);
  /* Slices read different operands, which the cache serves more slowly. So parts are preferred while they can fill more
   * than half of the GPU. */
  bool may_slice =
      programs * most_parts <= count_few(piece) && kci_inner_length(whole, piece->call->slots) >= SHORTEST_SLICED_AXIS;
  unsigned slices = may_slice ? kci_choose_slices(&functions->hopper_room, programs) : 1;
  if (slices == 1 && programs * fine->parts <= piece->cuda->multiprocessor_count &&
      can_run(piece, fine, functions->fine))
    return (choice){fine, functions->fine, 1};
  if (programs <= count_few(piece) && can_run(piece, split, functions->split))
    return (choice){split, functions->split,
                    may_slice ? kci_choose_slices(&functions->split_room, programs * split->parts) : 1};
  return (choice){can_run(piece, whole, functions->hopper) ? whole : NULL, functions->hopper, slices};
}

static choice choose_joined(kci_piece *piece, const kci_cuda_functions *functions) {
  const kc_cuda_entry *whole = &piece->call->kernel->cuda_joined, *split = &piece->call->kernel->cuda_joined_split;
  if (piece->limit - piece->first <= count_few(piece) && can_run(piece, split, functions->joined_split))
    return (choice){split, functions->joined_split, 1};
  return (choice){can_run(piece, whole, functions->joined) ? whole : NULL, functions->joined, 1};
}

/* Below three quarters of a wave, tiles of half the size do better by filling the GPU. Smaller ones never do. */
static bool repays_joining(const kci_piece *piece, int64_t programs) {
  const kc_cuda_entry *whole = &piece->call->kernel->cuda_joined, *split = &piece->call->kernel->cuda_joined_split;
  bool are_few = programs <= count_few(piece);
  return 4 * programs * (are_few ? split->parts : 1) >= 3 * piece->cuda->multiprocessor_count ||
         (!are_few && whole->joined[0] * whole->joined[1] > 2);
}

/* 0 unless joining pays, and the last programs of each axis repeat little of their neighbours. */
static int64_t count_joined(const kci_piece *piece, const kc_cuda_entry *entry) {
  const kci_call *call = piece->call;
  int64_t programs = call->point_count, covered = programs;
  for (uint32_t from_last = 0; from_last < 2 && from_last < call->kernel->grid_rank; ++from_last) {
    int64_t length = call->grid[call->kernel->grid_rank - 1 - from_last], factor = entry->joined[from_last];
    int64_t joined = length < factor ? 0 : kci_divide_up(length, factor);
    programs = programs / length * joined;
    covered = covered / length * joined * factor;
  }
  return repays_joining(piece, programs) && 8 * covered <= 9 * call->point_count ? programs : 0;
}

/* An entry with a head start runs in waves of one program for each multiprocessor. */
static int64_t count_tail(const kci_piece *piece, const kc_cuda_entry *whole, const kc_cuda_entry *split) {
  int64_t wave = piece->cuda->multiprocessor_count, last = piece->limit % wave;
  bool repays = whole->head_start && split->range_slot && piece->limit > wave &&
                piece->limit < MAX_WAVES_WITH_TAIL * wave && last <= count_few(piece) &&
                kci_inner_length(whole, piece->call->slots) >= SHORTEST_AXIS_WITH_TAIL;
  return repays ? last : 0;
}

bool kci_enqueue_product(kci_piece *piece, const kci_cuda_functions *functions, kci_cu_result *result) {
  const kc_kernel_info *kernel = piece->call->kernel;
  if (piece->limit > INT32_MAX)
    return false;
  int64_t joined = functions->joined ? count_joined(piece, &kernel->cuda_joined) : 0;
  if (joined && can_run(piece, &kernel->cuda_joined, functions->joined))
    piece->limit = joined;
  else
    joined = 0;
  choice (*choose)(kci_piece *, const kci_cuda_functions *) = joined ? choose_joined : choose_unjoined;
  choice first = choose(piece, functions);
  if (!first.entry)
    return false;

  int64_t tail = count_tail(piece, first.entry, joined ? &kernel->cuda_joined_split : &kernel->cuda_split);
  piece->limit -= tail;
  *result = kci_enqueue(piece, first.entry, first.function, first.slices);
  if (tail > 0 && *result == KCI_CUDA_SUCCESS) {
    piece->first = piece->limit;
    piece->limit += tail;
    /* The first entry could run, so this finds one too. */
    choice second = choose(piece, functions);
    *result = kci_enqueue(piece, second.entry, second.function, second.slices);
  }
  return true;
}
