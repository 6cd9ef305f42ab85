#include "kernelc/Interface/ViewTypes.h"

#include "kernelc/Interface/Types.h"

#include <fmt/format.h>

namespace kernelc {

kc_map_layout MapType::layout() const {
  constexpr kc_map_kind kinds[] = {KC_HASHMAP, KC_HASHSET, KC_MULTIMAP};
  return kc_map_layout_of(kinds[static_cast<int>(kind)], scalarSize(key), scalarSize(value));
}

std::string_view MapType::family() const {
  constexpr std::string_view names[] = {"hashmap", "hashset", "multimap"};
  return names[static_cast<int>(kind)];
}

std::string MapType::str() const {
  return hasValues() ? fmt::format("{}<{}, {}>", family(), scalarName(key), scalarName(value))
                     : fmt::format("{}<{}>", family(), scalarName(key));
}

std::string TextureType::str(std::string_view texel) const {
  std::string text = fmt::format("{}<{}", isSurface ? "surface" : "texture", texel);
  auto add = [&](bool isSet, std::string_view option) { text += isSet ? fmt::format(", {}", option) : ""; };
  add(isNearest, "nearest");
  add(addressMode != AddressMode::Clamp, addressModeNames[static_cast<int>(addressMode)]);
  add(isNormalized, "normalized");
  add(isPrecise, "precise");
  return text + ">";
}

} // namespace kernelc
