/* Solves 1,024 linear systems on one tree by pointer jumping, and finds the gradient of a weighted sum of the
 * solutions. Plain C checks both by another method: substitution from the root down, and from the leaves up. */
#include "example.h"
#include "tree_solve.h"

enum { ROWS = 1024, NODES = 128, STEPS = 7 /* Enough for a tree of 2^7 levels. */ };

typedef struct coefficients {
  float diag[ROWS][NODES], rhs[ROWS][NODES], lower[NODES];
} coefficients;

typedef struct problem {
  coefficients given;
  int32_t ancestors[STEPS][NODES]; /* The first row has the parents, which come before their children. */
  float weights[ROWS][NODES];
} problem;

typedef struct answer {
  float x[ROWS][NODES];
  coefficients gradient;
} answer;

static void pose(problem *problem) {
  for (int node = 0; node < NODES; ++node) {
    int back = node % 16 == 0 ? 3 : 1; /* Long chains, with a short branch now and then. */
    problem->ancestors[0][node] = node == 0 ? 0 : node - back;
    for (int step = 1; step < STEPS; ++step)
      problem->ancestors[step][node] = problem->ancestors[step - 1][problem->ancestors[step - 1][node]];
    problem->given.lower[node] = 2 + noise() / 10;
    for (int row = 0; row < ROWS; ++row) {
      problem->given.diag[row][node] = 2 + noise() / 10;
      problem->given.rhs[row][node] = noise();
      problem->weights[row][node] = noise();
    }
  }
}

static kc_array rows_of(float values[ROWS][NODES]) { return kc_array_of(values, KC_F32, 2, (int64_t[]){ROWS, NODES}); }

static kc_array row_of(float values[NODES]) { return kc_array_of(values, KC_F32, 1, (int64_t[]){NODES}); }

/* The gradients are added to what `answer` holds. */
static void solve_with_kernel(kc_stream *stream, problem *problem, answer *answer) {
  kc_array diag = upload(stream, rows_of(problem->given.diag));
  kc_array rhs = upload(stream, rows_of(problem->given.rhs));
  kc_array lower = upload(stream, row_of(problem->given.lower));
  kc_array ancestors = upload(stream, kc_array_of(problem->ancestors, KC_I32, 2, (int64_t[]){STEPS, NODES}));
  kc_array x = upload(stream, rows_of(answer->x));
  check(tree_solve_solve(stream, diag, rhs, lower, ancestors, x));
  download(stream, rows_of(answer->x), x);

  kc_array adj_diag = upload(stream, rows_of(answer->gradient.diag));
  kc_array adj_rhs = upload(stream, rows_of(answer->gradient.rhs));
  kc_array adj_lower = upload(stream, row_of(answer->gradient.lower));
  kc_array adj_x = upload(stream, rows_of(problem->weights));
  const kc_buffer no_residuals = {NULL, 0};
  check(
      tree_solve_solve_grad(stream, diag, rhs, lower, ancestors, x, no_residuals, adj_diag, adj_rhs, adj_lower, adj_x));
  download(stream, rows_of(answer->gradient.diag), adj_diag);
  download(stream, rows_of(answer->gradient.rhs), adj_rhs);
  download(stream, row_of(answer->gradient.lower), adj_lower);

  const kc_array arrays[] = {diag, rhs, lower, ancestors, x, adj_diag, adj_rhs, adj_lower, adj_x};
  free_arrays(stream, arrays, sizeof arrays / sizeof *arrays);
}

static void solve_row_plainly(const problem *problem, int row, answer *answer) {
  const int32_t *parents = problem->ancestors[0];
  const float *diag = problem->given.diag[row];
  const float *lower = problem->given.lower;
  float *x = answer->x[row];
  for (int node = 0; node < NODES; ++node)
    x[node] = (problem->given.rhs[row][node] - (node > 0 ? lower[node] * x[parents[node]] : 0)) / diag[node];

  /* The gradient by the right-hand side solves the transposed system, and the others follow from it. */
  float *adj_rhs = answer->gradient.rhs[row];
  for (int node = NODES - 1; node >= 0; --node) {
    adj_rhs[node] = (adj_rhs[node] + problem->weights[row][node]) / diag[node];
    answer->gradient.diag[row][node] = -adj_rhs[node] * x[node];
    if (node > 0) {
      adj_rhs[parents[node]] -= lower[node] * adj_rhs[node];
      answer->gradient.lower[node] -= adj_rhs[node] * x[parents[node]];
    }
  }
}

int main(int argc, char **argv) {
  static problem problem;
  static answer got;
  static answer expected;
  kc_stream *stream = open_stream("tree_solve", argc, argv);
  pose(&problem);
  solve_with_kernel(stream, &problem, &got);
  for (int row = 0; row < ROWS; ++row)
    solve_row_plainly(&problem, row, &expected);

  const float tolerance = 1e-4F;
  const int count = ROWS * NODES;
  printf("solved %d systems of %d nodes on %s\n", ROWS, NODES, kc_stream_device_name(stream));
  require_near("the solution", *got.x, *expected.x, count, tolerance);
  require_near("the gradient by diag", *got.gradient.diag, *expected.gradient.diag, count, tolerance);
  require_near("the gradient by rhs", *got.gradient.rhs, *expected.gradient.rhs, count, tolerance);
  require_near("the gradient by lower", got.gradient.lower, expected.gradient.lower, NODES, tolerance);
  kc_stream_destroy(stream);
  return EXIT_SUCCESS;
}
