/* Runs attention as one kernel, on sequences that end inside a tile, and checks against the formula in plain C. */
#include "attention.h"
#include "example.h"
#include "half.h"

enum { HEADS = 3, QUERIES = 150, KEYS = 200, DEPTH = 64 /* As in attention.kc. */ };

static half q[HEADS][QUERIES][DEPTH];
static half k[HEADS][KEYS][DEPTH];
static half v[HEADS][KEYS][DEPTH];

static void attend_with_kernel(kc_stream *stream, float out[HEADS][QUERIES][DEPTH]) {
  const int64_t of_queries[] = {HEADS, QUERIES, DEPTH};
  const int64_t of_keys[] = {HEADS, KEYS, DEPTH};
  kc_array result = kc_array_of(out, KC_F32, 3, of_queries);
  const kc_array arrays[] = {upload(stream, kc_array_of(q, KC_F16, 3, of_queries)),
                             upload(stream, kc_array_of(k, KC_F16, 3, of_keys)),
                             upload(stream, kc_array_of(v, KC_F16, 3, of_keys)), upload(stream, result)};
  check(attention_attend(stream, arrays[0], arrays[1], arrays[2], arrays[3]));
  download(stream, result, arrays[3]);
  free_arrays(stream, arrays, sizeof arrays / sizeof *arrays);
}

static double weight_of(const half *query, const half *key) {
  double product = 0;
  for (int d = 0; d < DEPTH; ++d)
    product += (double)query[d] * (double)key[d];
  return exp(product / sqrt(DEPTH));
}

static void attend_plainly(int head, int query, float out[DEPTH]) {
  double total_weight = 0;
  double total[DEPTH] = {0};
  for (int key = 0; key < KEYS; ++key) {
    double weight = weight_of(q[head][query], k[head][key]);
    total_weight += weight;
    for (int d = 0; d < DEPTH; ++d)
      total[d] += weight * (double)v[head][key][d];
  }
  for (int d = 0; d < DEPTH; ++d)
    out[d] = (float)(total[d] / total_weight);
}

int main(int argc, char **argv) {
  static float got[HEADS][QUERIES][DEPTH];
  static float expected[HEADS][QUERIES][DEPTH];
  kc_stream *stream = open_stream("attention", argc, argv);
  fill_with_noise(**q, HEADS * QUERIES * DEPTH, 2);
  fill_with_noise(**k, HEADS * KEYS * DEPTH, 2);
  fill_with_noise(**v, HEADS * KEYS * DEPTH, 1);
  attend_with_kernel(stream, got);
  for (int head = 0; head < HEADS; ++head)
    for (int query = 0; query < QUERIES; ++query)
      attend_plainly(head, query, expected[head][query]);

  printf("%d heads of %d queries attended to %d keys on %s\n", HEADS, QUERIES, KEYS, kc_stream_device_name(stream));
  /* The kernel rounds its weights to half floats. */
  require_near("the result", **got, **expected, HEADS * QUERIES * DEPTH, 1e-3F);
  kc_stream_destroy(stream);
  return EXIT_SUCCESS;
}
