/// Finds the CUDA code that has a meaning only if the shape of its block is known.
#pragma once

#include "SnippetFiles.h"

namespace kernelc {

/// Fills in `report.blockFeatures`, looking through the functions that each snippet calls.
void findBlockFeatures(clang::ASTContext &context, const SnippetFiles &files, SnippetReport &report);

} // namespace kernelc
