/// What makes a map or a texture more than an array. Both are views of memory, and are passed like one.
#pragma once

#include "kernelc/Interface/ScalarKind.h"

#include <kernelc/map_layout.h>

#include <compare>
#include <string>
#include <string_view>

namespace kernelc {

/// Of an array of 64-bit words.
struct MapType {
  enum class Kind : uint8_t { Map, Set, Multimap };
  static constexpr int64_t wordBytes = 8;

  Kind kind = Kind::Map;
  ScalarKind key = ScalarKind::I32;
  /// A set stores none.
  ScalarKind value = ScalarKind::I32;

  auto operator<=>(const MapType &) const = default;
  bool hasValues() const { return kind != Kind::Set; }
  kc_map_layout layout() const;
  /// `hashmap`.
  std::string_view family() const;
  /// `hashmap<i32, f32>`.
  std::string str() const;
};

/// Of an array of texels.
struct TextureType {
  /// In the order of `kc_address_mode`.
  enum class AddressMode : uint8_t { Clamp, Wrap, Mirror, Border };
  static constexpr std::string_view addressModeNames[] = {"clamp", "wrap", "mirror", "border"};

  bool isSurface = false;
  bool isNearest = false;
  AddressMode addressMode = AddressMode::Clamp;
  bool isNormalized = false;
  bool isPrecise = false;

  auto operator<=>(const TextureType &) const = default;
  bool repeats() const { return addressMode == AddressMode::Wrap || addressMode == AddressMode::Mirror; }
  /// `texture<f32, wrap>`.
  std::string str(std::string_view texel) const;
};

} // namespace kernelc
