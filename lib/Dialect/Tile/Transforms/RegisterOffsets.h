/// Keeps an element's indices in the form of a part for its thread plus a constant for its register.
///
/// The CUDA compiler does not see that form through a division. It would compute each register's addresses apart, and
/// hold them all.
#pragma once

#include "TileBuilder.h"

namespace kernelc::tile {

/// Takes the constant out of each `(x + c) / d` and `(x + c) % d` in which `d` divides it.
void separateRegisterOffsets(array::KernelOp kernel);

} // namespace kernelc::tile
