"""The Triton peers of ../kernels/tile.kc, for contiguous arrays whose rows are a power of two long."""

import triton
import triton.language as tl


@triton.jit
def softmax(x, out, width: tl.constexpr):
    at = tl.program_id(0).to(tl.int64) * width + tl.arange(0, width)
    row = tl.load(x + at)
    weights = tl.exp(row - tl.max(row, 0))
    tl.store(out + at, weights / tl.sum(weights, 0))
