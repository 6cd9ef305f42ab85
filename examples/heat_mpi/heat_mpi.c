/* A stencil over a plate that is cut into bands of rows, one for each MPI rank:
 *
 *     mpiexec -n 2 heat_mpi [--device cpu|cuda:N|auto]
 *
 * Each step, neighbours swap the rows at their edges while the rows between them are computed. No rank ever holds the
 * whole plate. The halos travel through host memory, so the MPI library need not know of GPUs. */
#include "example.h"
#include "heat.h"

#include <mpi.h>
#include <string.h>

enum { HEIGHT = 509, WIDTH = 384, TIME_STEPS = 40 };
enum { ABOVE, BELOW, SIDES };

static const float rate = 0.2F; /* As in heat.kc. */

typedef struct band {
  kc_stream *stream;
  int first, count;     /* Its rows of the plate. */
  int neighbour[SIDES]; /* MPI_PROC_NULL at the rim, whose halo stays cold. */
  kc_array now, next;   /* Rows 1 to `count`, between two rows of halo. */
} band;

static kc_array rows_of(kc_array array, int first, int count) {
  array.data = (char *)array.data + first * array.strides[0];
  array.shape[0] = count;
  return array;
}

static kc_array host_rows(float *cells, int count) { return kc_array_of(cells, KC_F32, 2, (int64_t[]){count, WIDTH}); }

/* The first temperatures of `count` rows, for the caller to free. Rows beyond the plate are cold. */
static float *first_rows(int first, int count) {
  float *cells = calloc((size_t)count * WIDTH, sizeof *cells);
  if (!cells) {
    perror("error");
    exit(EXIT_FAILURE);
  }
  for (int y = first; y < first + count; ++y)
    for (int x = 1; x < WIDTH - 1 && y >= 0 && y < HEIGHT; ++x)
      cells[(y - first) * WIDTH + x] = (float)((x / 24 + y / 17) % 5);
  return cells;
}

static band open_band(kc_stream *stream, int rank, int ranks) {
  band band = {.stream = stream, .first = HEIGHT * rank / ranks};
  band.count = HEIGHT * (rank + 1) / ranks - band.first;
  band.neighbour[ABOVE] = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  band.neighbour[BELOW] = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;

  float *cells = first_rows(band.first - 1, band.count + 2);
  band.now = upload(stream, host_rows(cells, band.count + 2));
  band.next = upload(stream, host_rows(cells, band.count + 2));
  check(kc_sync(stream));
  free(cells);
  return band;
}

static void diffuse_rows(const band *band, int first, int count) {
  check(
      heat_diffuse(band->stream, rows_of(band->now, first - 1, count + 2), rows_of(band->next, first - 1, count + 2)));
}

static void step(band *band) {
  static float sent[SIDES][WIDTH];
  static float received[SIDES][WIDTH];
  const int edge[SIDES] = {1, band->count};
  const int halo[SIDES] = {0, band->count + 1};

  for (int side = 0; side < SIDES; ++side)
    check(kc_copy(band->stream, host_rows(sent[side], 1), rows_of(band->now, edge[side], 1)));
  check(kc_sync(band->stream));

  MPI_Request requests[2 * SIDES];
  for (int side = 0; side < SIDES; ++side) {
    MPI_Irecv(received[side], WIDTH, MPI_FLOAT, band->neighbour[side], 0, MPI_COMM_WORLD, &requests[side]);
    MPI_Isend(sent[side], WIDTH, MPI_FLOAT, band->neighbour[side], 0, MPI_COMM_WORLD, &requests[SIDES + side]);
  }
  diffuse_rows(band, 2, band->count - 2);
  MPI_Status statuses[2 * SIDES];
  MPI_Waitall(2 * SIDES, requests, statuses);

  for (int side = 0; side < SIDES; ++side) {
    check(kc_copy(band->stream, rows_of(band->now, halo[side], 1), host_rows(received[side], 1)));
    diffuse_rows(band, edge[side], 1);
  }
  kc_array before = band->now;
  band->now = band->next;
  band->next = before;
}

/* Heat moves a row a step, so plain C gets the band's rows with no exchange from a halo of TIME_STEPS rows. */
static void compare_with_plain_c(const band *band) {
  const int first = band->first - TIME_STEPS;
  const int count = band->count + 2 * TIME_STEPS;
  float *now = first_rows(first, count);
  float *next = first_rows(first, count);
  for (int time = 0; time < TIME_STEPS; ++time) {
    for (int y = 1; y < count - 1; ++y) {
      for (int x = 1; x < WIDTH - 1 && first + y >= 0 && first + y < HEIGHT; ++x) {
        const float *cell = &now[y * WIDTH + x];
        next[y * WIDTH + x] = *cell + rate * (cell[-WIDTH] + cell[WIDTH] + cell[-1] + cell[1] - 4 * *cell);
      }
    }
    memcpy(now, next, (size_t)count * WIDTH * sizeof *now);
  }

  char name[64];
  snprintf(name, sizeof name, "the band from row %d on %s", band->first, kc_stream_device_name(band->stream));
  download(band->stream, host_rows(next, band->count), rows_of(band->now, 1, band->count));
  require_near(name, next, now + (ptrdiff_t)TIME_STEPS * WIDTH, band->count * WIDTH, 1e-5F);
  free(now);
  free(next);
}

int main(int argc, char **argv) {
  kc_stream *stream = open_stream("heat_mpi", argc, argv);
  /* The runtime has threads of its own, none of which calls MPI. */
  int threading;
  int rank;
  int ranks;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks > HEIGHT / 2) {
    fprintf(stderr, "error: a band needs two rows, so there can be at most %d ranks\n", HEIGHT / 2);
    MPI_Abort(MPI_COMM_WORLD, EXIT_USAGE);
  }

  band band = open_band(stream, rank, ranks);
  for (int time = 0; time < TIME_STEPS; ++time)
    step(&band);
  compare_with_plain_c(&band);

  free_arrays(stream, (kc_array[]){band.now, band.next}, 2);
  kc_stream_destroy(stream);
  MPI_Finalize();
  return EXIT_SUCCESS;
}
