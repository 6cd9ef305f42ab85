/* Finds what the members of each club have spent: a group-by in a hash map, then a hash join through a multimap. */
#include "example.h"
#include "sales.h"

#include <inttypes.h>

enum { CUSTOMERS = 20000, ORDERS = 500000, MEMBERSHIPS = 30000, CLUBS = 8 };

typedef struct tables {
  int64_t order_customer[ORDERS], order_cents[ORDERS];
  int64_t member_customer[MEMBERSHIPS];
  int32_t member_club[MEMBERSHIPS];
} tables;

static int below(int limit) { return (int)(lrand48() % limit); }

/* Customers' numbers are too far apart to index an array. */
static int64_t number_of(int customer) { return customer * INT64_C(1000000007); }

/* It knows each customer's place, so it needs no map for the right answer. */
static void invent(tables *tables, int64_t expected[CLUBS]) {
  static int64_t spent[CUSTOMERS];
  for (int i = 0; i < ORDERS; ++i) {
    int customer = below(1 + below(CUSTOMERS));
    tables->order_customer[i] = number_of(customer);
    tables->order_cents[i] = 1 + below(9999);
    spent[customer] += tables->order_cents[i];
  }
  for (int i = 0; i < MEMBERSHIPS; ++i) {
    int customer = below(CUSTOMERS);
    tables->member_customer[i] = number_of(customer);
    tables->member_club[i] = below(CLUBS);
    expected[tables->member_club[i]] += spent[customer];
  }
}

static kc_array column(void *data, kc_dtype dtype, int64_t rows) { return kc_array_of(data, dtype, 1, &rows); }

/* Zeroed memory is an empty map. */
static kc_array empty_map(kc_stream *stream, size_t bytes) {
  kc_array memory;
  check(kc_alloc(stream, &memory, KC_U8, 1, (int64_t[]){(int64_t)bytes}));
  check(kc_zero(stream, memory));
  return memory;
}

static kc_buffer as_map(kc_array memory) { return (kc_buffer){memory.data, (size_t)memory.shape[0]}; }

/* The revenues are added to what `answer` holds. */
static void query(kc_stream *stream, tables *tables, int64_t answer[CLUBS]) {
  kc_array buyers = upload(stream, column(tables->order_customer, KC_I64, ORDERS));
  kc_array cents = upload(stream, column(tables->order_cents, KC_I64, ORDERS));
  kc_array totals = empty_map(stream, kc_hashmap_bytes(KC_HASHMAP, KC_I64, KC_I64, CUSTOMERS));
  check(sales_total_orders(stream, buyers, cents, as_map(totals)));

  kc_array members = upload(stream, column(tables->member_customer, KC_I64, MEMBERSHIPS));
  kc_array their_clubs = upload(stream, column(tables->member_club, KC_I32, MEMBERSHIPS));
  kc_array clubs = empty_map(stream, kc_hashmap_bytes(KC_MULTIMAP, KC_I64, KC_I32, MEMBERSHIPS));
  check(sales_index_memberships(stream, members, their_clubs, as_map(clubs)));

  kc_array revenue = upload(stream, column(answer, KC_I64, CLUBS));
  check(sales_join(stream, as_map(totals), as_map(clubs), revenue));
  download(stream, column(answer, KC_I64, CLUBS), revenue);

  const kc_array arrays[] = {buyers, cents, totals, members, their_clubs, clubs, revenue};
  free_arrays(stream, arrays, sizeof arrays / sizeof *arrays);
}

int main(int argc, char **argv) {
  static tables tables;
  int64_t expected[CLUBS] = {0};
  int64_t revenue[CLUBS] = {0};
  kc_stream *stream = open_stream("group_by", argc, argv);
  invent(&tables, expected);
  query(stream, &tables, revenue);

  printf("joined %d orders with %d memberships on %s\n", ORDERS, MEMBERSHIPS, kc_stream_device_name(stream));
  for (int club = 0; club < CLUBS; ++club) {
    printf("club %d: %" PRId64 " cents\n", club, revenue[club]);
    if (revenue[club] != expected[club]) {
      fprintf(stderr, "error: plain C gives %" PRId64 "\n", expected[club]);
      return EXIT_FAILURE;
    }
  }
  kc_stream_destroy(stream);
  return EXIT_SUCCESS;
}
