// Races inserts, erasures and finds in one map over many launches, and holds it against std::unordered_map.
// usage: map_stress [DEVICE [SEED]]
#include "map_stress.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <unordered_map>
#include <vector>

namespace {

using Operation = map_stress_Operation;
using Operations = std::vector<Operation>;
using Contents = std::unordered_map<uint64_t, uint64_t>;
using Kernel = kc_status (*)(kc_stream *, kc_buffer, kc_array);

enum Action { Insert, Find, Erase };
enum Outcome { No, Yes, Full, Untouched };

struct MapType {
  kc_dtype word;
  uint64_t mask;
  Kernel grow, churn, find, list;
};

constexpr MapType types[] = {
    {KC_U32, UINT32_MAX, map_stress_grow_narrow, map_stress_churn_narrow, map_stress_find_narrow,
     map_stress_list_narrow},
    {KC_U64, UINT64_MAX, map_stress_grow_wide, map_stress_churn_wide, map_stress_find_wide, map_stress_list_wide}};

// The weights of the actions in each phase. Together they take the map from empty to full and back.
struct Phase {
  double insert, find, erase;
};
constexpr Phase phases[] = {{1, 1, 1}, {3, 1, 0}, {8, 2, 1}, {1, 1, 1}, {1, 2, 8}, {0, 1, 3}};

constexpr int cycles = 3, launchesPerPhase = 4, operationsPerLaunch = 10'000, exitSkipped = 77;

void check(kc_status status) {
  if (status == KC_OK)
    return;
  std::fprintf(stderr, "%s\n", kc_last_error());
  std::exit(status == KC_ERROR_NO_DRIVER || status == KC_ERROR_NO_DEVICE ? exitSkipped : EXIT_FAILURE);
}

// All that one launch did to one key. The order is unknown, but only some histories have a possible order.
struct History {
  std::vector<uint64_t> added, seen;
  int erased = 0;
  bool wasPresent = false, wasAbsent = false;

  void note(const Operation &operation) {
    if (operation.outcome != Yes)
      (operation.action == Insert && operation.outcome == No ? wasPresent : wasAbsent) = true;
    else if (operation.action == Erase)
      ++erased;
    else
      (operation.action == Insert ? added : seen).push_back(operation.value);
  }
};

class Trial {
public:
  Trial(kc_stream *stream, const MapType &type, size_t entries, uint64_t seed)
      : stream(stream), type(type), random(seed) {
    const auto bytes = static_cast<int64_t>(kc_hashmap_bytes(KC_HASHMAP, type.word, type.word, entries));
    check(kc_alloc(stream, &memory, KC_U8, 1, &bytes));
    check(kc_zero(stream, memory));
    slots = listSlots().size();
    keys = {0, 1, 2, type.mask, type.mask - 1, type.mask / 2, type.mask / 2 + 1};
    while (keys.size() < 2 * slots)
      keys.push_back(random() & type.mask);
  }

  ~Trial() { check(kc_free(stream, memory)); }

  void run() {
    for (int cycle = 0; cycle < cycles; ++cycle)
      for (const Phase &phase : phases)
        for (int i = 0; i < launchesPerPhase; ++i, ++launches)
          step(phase, i % 2 == 0 ? keys.size() : 16);
    require(refusals > 0, "the map was never full", 0);
    std::printf("%zu-byte keys, %zu slots: %d launches agree; the most keys were %zu\n", kc_dtype_size(type.word),
                slots, launches, mostKeys);
  }

private:
  void require(bool holds, const char *problem, uint64_t key) const {
    if (holds)
      return;
    std::fprintf(stderr, "%zu-byte keys, %zu slots, launch %d, key %#" PRIx64 ": %s\n", kc_dtype_size(type.word), slots,
                 launches, key, problem);
    std::exit(EXIT_FAILURE);
  }

  Operations launch(Kernel kernel, Operations operations) {
    const auto count = static_cast<int64_t>(operations.size());
    const kc_array host = kc_array_of_structs(operations.data(), sizeof(Operation), 1, &count);
    kc_array device;
    check(kc_alloc_like(stream, &device, host));
    check(kc_copy(stream, device, host));
    check(kernel(stream, {memory.data, static_cast<size_t>(memory.shape[0])}, device));
    check(kc_copy(stream, host, device));
    check(kc_sync(stream));
    check(kc_free(stream, device));
    return operations;
  }

  Operations listSlots() {
    Operations listed = launch(type.list, Operations(memory.shape[0] / 8, {0, 0, Find, Untouched}));
    std::erase_if(listed, [](const Operation &slot) { return slot.outcome == Untouched; });
    return listed;
  }

  // The keys come from a window of `width`, so a narrow one makes many duplicates.
  Operations draw(const Phase &phase, size_t width) {
    std::discrete_distribution<int> action{phase.insert, phase.find, phase.erase};
    const size_t first = random() % 2 == 0 ? 0 : random() % keys.size();
    Operations operations(operationsPerLaunch);
    for (Operation &operation : operations)
      operation = {keys[(first + random() % width) % keys.size()], random() & type.mask, action(random), Untouched};
    return operations;
  }

  void step(const Phase &phase, size_t width) {
    const Operations done = launch(phase.erase > 0 ? type.churn : type.grow, draw(phase, width));
    Contents stored;
    for (const Operation &slot : listSlots())
      require(slot.outcome == No || stored.emplace(slot.key, slot.value).second, "it is in two slots", slot.key);

    std::unordered_map<uint64_t, History> histories;
    size_t upperBound = model.size();
    for (const Operation &operation : done) {
      require(operation.outcome != Untouched, "an operation did not run", operation.key);
      histories[operation.key].note(operation);
      upperBound += operation.action == Insert && operation.outcome == Yes;
    }
    for (const Operation &operation : done) {
      refusals += operation.outcome == Full;
      require(operation.outcome != Full || 10 * upperBound >= 9 * slots, "it was refused below 90%", operation.key);
    }
    for (auto &[key, history] : histories)
      replay(key, history, stored);
    require(stored == model, "a key that the launch did not name has changed", 0);
    mostKeys = std::max(mostKeys, model.size());
    findAll();
  }

  // Of several inserts that added the key, only the map can tell which came last.
  void replay(uint64_t key, History &history, const Contents &stored) {
    const bool before = model.contains(key), after = stored.contains(key);
    const auto additions = static_cast<int>(history.added.size());
    require(before + additions - history.erased == after, "additions and erasures do not take turns", key);
    require(!history.wasPresent || before || additions > 0, "an insert met it, but it was never there", key);
    require(!history.wasAbsent || !before || history.erased > 0, "it was missed, but was there throughout", key);
    std::ranges::sort(history.added);
    const auto wasAdded = [&](uint64_t value) { return std::ranges::binary_search(history.added, value); };
    for (const uint64_t value : history.seen)
      require(wasAdded(value) || (before && value == model.at(key)), "a find gave a value that it never had", key);
    if (!after) {
      model.erase(key);
    } else if (additions > 0) {
      require(wasAdded(stored.at(key)), "it has a value that no winning insert gave", key);
      model[key] = stored.at(key);
    }
  }

  void findAll() {
    Operations finds;
    for (const uint64_t key : keys)
      finds.push_back({key, 0, Find, Untouched});
    for (const Operation &find : launch(type.find, finds)) {
      const auto expected = model.find(find.key);
      require(expected == model.end() ? find.outcome == No : find.outcome == Yes && find.value == expected->second,
              "a read-only find is wrong", find.key);
    }
  }

  kc_stream *stream;
  const MapType &type;
  std::mt19937_64 random;
  kc_array memory = {};
  std::vector<uint64_t> keys;
  Contents model;
  size_t slots = 0, mostKeys = 0, refusals = 0;
  int launches = 0;
};

} // namespace

int main(int argc, char **argv) {
  kc_stream *stream;
  check(kc_stream_create(&stream, argc > 1 ? argv[1] : "cpu"));
  const uint64_t seed = argc > 2 ? std::strtoull(argv[2], nullptr, 0) : 1;
  for (const MapType &type : types)
    for (const size_t entries : {1, 200, 2000})
      Trial(stream, type, entries, seed).run();
  kc_stream_destroy(stream);
}
