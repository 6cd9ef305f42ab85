/// Takes the checks of a step ahead of its work, and tests all of a thread's elements at once.
///
/// NVRTC would otherwise put each element's loads behind the branch of the element before, so that a thread waited for
/// memory once for each index of a gather.
#pragma once

#include "EachDistributor.h"

namespace kernelc::tile {

/// On a step that does nothing but check, and none of whose loads relies on a check.
constexpr llvm::StringLiteral checksOnlyMark = "tile.checks_only";

/// Moves the first checks of the step to such a step before it.
void splitOffChecks(EachOp each);

void distributeChecks(EachOp checks, const Program &program);

} // namespace kernelc::tile
