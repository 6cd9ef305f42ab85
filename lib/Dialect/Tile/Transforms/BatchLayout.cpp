#include "BatchLayout.h"

using namespace mlir;

namespace kernelc::tile {

/// Shared memory serves so many wide accesses at once, if they are to different banks.
constexpr int64_t slotsAcrossBanks = 8;
constexpr int64_t wordsAcrossBanks = 32;
constexpr int64_t usualSlotsPerThread = 4;
/// One more keeps a length just past a power of two from halving the conflicts' remedy, or the threads' work.
constexpr int64_t maxSlotsPerThread = 5;
/// Up to here the lanes that are served together stay within a few rows, and so mostly in different banks.
constexpr int64_t maxShortLength = 9;
/// Shorter rows share their cache lines.
constexpr int64_t minScatteredLength = 48;

BatchLayout BatchLayout::choose(int64_t length, int64_t maxThreads) {
  if (length <= maxShortLength)
    return {length, usualSlotsPerThread * machine::warpSize / length, 1, machine::warpSize};
  auto fitting = int64_t(llvm::bit_floor<uint64_t>(maxSlotsPerThread * maxThreads / length));
  int64_t abreast = std::clamp<int64_t>(fitting, 1, slotsAcrossBanks);
  auto threads = int64_t(llvm::PowerOf2Ceil(llvm::divideCeil(abreast * length, maxSlotsPerThread)));
  return {length, abreast, abreast, std::max(threads, machine::warpSize)};
}

int64_t BatchLayout::slots() const {
  auto filled = int64_t(llvm::alignTo(usedSlots(), threads));
  return filled - usedSlots() < filled / 8 ? filled : usedSlots();
}

bool BatchLayout::scattersRows() const {
  return abreast == slotsAcrossBanks && (length >= minScatteredLength || length % wordsAcrossBanks == 0);
}

BatchLayout BatchLayout::alongRows() const {
  BatchLayout other = *this;
  other.abreast = 1;
  return other;
}

BatchLayout::Position BatchLayout::positionOf(TileBuilder &builder, Value slot) const {
  if (slots() > usedSlots())
    slot = builder.min(slot, builder.index(usedSlots() - 1));
  Value column = builder.quotient(slot, builder.index(abreast));
  Value tier = groups == abreast ? builder.index(0) : builder.quotient(column, builder.index(length));
  return {builder.add(builder.multiply(tier, abreast), builder.remainder(slot, builder.index(abreast))),
          builder.subtract(column, builder.multiply(tier, length))};
}

Value BatchLayout::slotOf(TileBuilder &builder, Position position) const {
  Value beside = builder.remainder(position.group, builder.index(abreast));
  Value first = groups == abreast
                    ? position.group
                    : builder.add(builder.multiply(builder.subtract(position.group, beside), length), beside);
  return builder.add(first, builder.multiply(position.element, abreast));
}

/// Readers take one slot from each of several runs at once, which an odd distance puts in different banks.
static int64_t slotsBetweenGaps(const BatchLayout &layout) {
  return layout.abreast > 1 ? layout.abreast : layout.length % 2 == 0 ? layout.length : INT32_MAX;
}

Value BatchLayout::withGaps(TileBuilder &builder, Value slot) const {
  int64_t run = slotsBetweenGaps(*this);
  return run >= slots() ? slot : builder.add(slot, builder.quotient(slot, builder.index(run)));
}

int64_t BatchLayout::slotsWithGaps() const { return slots() + (slots() - 1) / slotsBetweenGaps(*this); }

} // namespace kernelc::tile
