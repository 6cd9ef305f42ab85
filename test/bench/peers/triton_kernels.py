"""The Triton peers of the tile kernels in ../kernels, for contiguous arrays of sizes that need no masks."""

import triton
import triton.language as tl


@triton.jit
def softmax(x, out, width: tl.constexpr):
    at = tl.program_id(0).to(tl.int64) * width + tl.arange(0, width)
    row = tl.load(x + at)
    weights = tl.exp(row - tl.max(row, 0))
    tl.store(out + at, weights / tl.sum(weights, 0))


@triton.jit
def attention(q, k, v, out, length, depth: tl.constexpr, queries: tl.constexpr, keys: tl.constexpr):
    """`length` is a multiple of `queries` and `keys`, so this needs no masks."""
    head = tl.program_id(1).to(tl.int64) * length * depth + tl.arange(0, depth)[None, :]
    own = head + (tl.program_id(0) * queries + tl.arange(0, queries))[:, None] * depth
    asked = tl.load(q + own)
    highest = tl.full((queries,), -1e30, tl.float32)
    total_weight = tl.zeros((queries,), tl.float32)
    total = tl.zeros((queries, depth), tl.float32)
    for first in range(0, length, keys):
        at = head + (first + tl.arange(0, keys))[:, None] * depth
        scores = tl.dot(asked, tl.trans(tl.load(k + at))) * (1.4426950408889634 / depth**0.5)
        raised = tl.maximum(highest, tl.max(scores, 1))
        weights = tl.exp2(scores - raised[:, None])
        fade = tl.exp2(highest - raised)
        total_weight = total_weight * fade + tl.sum(weights, 1)
        total = tl.dot(weights.to(tl.float16), tl.load(v + at), total * fade[:, None])
        highest = raised
    tl.store(out + own, (total / total_weight[:, None]).to(tl.float16))


def _tiling(rows, columns, inner, warps, stages):
    return triton.Config({"rows": rows, "columns": columns, "inner": inner}, num_warps=warps, num_stages=stages)


TILINGS = [(128, 256, 64, 8, 4), (128, 128, 64, 4, 3), (64, 128, 64, 4, 5), (64, 64, 128, 4, 5), (64, 32, 128, 4, 6)]


@triton.autotune([_tiling(*each) for each in TILINGS], key=["m", "n", "k"])
@triton.jit
def matmul(a, b, c, m, n, k, rows: tl.constexpr, columns: tl.constexpr, inner: tl.constexpr):
    """Sums in order, as kernelc has to."""
    down = tl.program_id(0) * rows + tl.arange(0, rows)[:, None]
    across = tl.program_id(1) * columns + tl.arange(0, columns)[None, :]
    total = tl.zeros((rows, columns), tl.float32)
    for first in range(0, k, inner):
        at = first + tl.arange(0, inner)
        total = tl.dot(tl.load(a + down * k + at[None, :]), tl.load(b + at[:, None] * n + across), total)
    tl.store(c + down * n + across, total.to(tl.bfloat16))
