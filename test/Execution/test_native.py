"""Native sections see the arrays and values that they are given, once for each grid point and in program order."""

import kernelc
import numpy as np
import pytest
from device import DEVICE, to_device, to_host
from numpy.testing import assert_array_equal
from samples import whole

N = 45
ON_GPU = DEVICE != "cpu"


def small(shape, dtype="f4", offset=0):
    return ((np.arange(np.prod(shape)) * 7 + offset) % 11 - 5).reshape(shape).astype(dtype)


def bodies_for(m, count):
    bodies = np.zeros(count, m.raw.dtype("Body"))
    bodies["class"], bodies["velocity"], bodies["charge"] = small(count), small((count, 3), offset=3), small(count)
    return bodies


def test_views_of_every_kind(m):
    def weighted(row):
        return row @ np.arange(1, len(row) + 1)

    a, b, out = small((N, 4, 5)), small((N, 7)), np.zeros((7, N), "f4")
    m.views(a, b, out)
    for i, plane in enumerate(a):
        sums = map(weighted, (plane[1], plane[1:4, i % 5], b[i] if i % 3 == 0 else plane[2]))
        assert out[:, i].tolist() == [*sums, 321, plane[2, 2] + plane[3, 1], plane[1, 0], 305]


def test_local_array_is_contiguous(m):
    a, out = whole((N, 3)), np.zeros(N, "i4")
    m.medians(a, out)
    assert_array_equal(out, np.sort(a)[:, 1])


def test_vectors_matrices_and_structs(m):
    points, turns, bodies, out = small((N, 3)), small((N, 2, 2)), bodies_for(m, N), np.zeros((N, 2, 2), "f4")
    moved, before = 2 * points + [1, 2, 3] - np.outer(points[:, 2], [0, 1, 0]), bodies.copy()
    m.aggregates(points, turns, bodies, out)
    assert_array_equal(points, moved)
    assert_array_equal(out, np.stack([turns[:, 1], turns[:, 0, ::-1]], 1))
    assert_array_equal(bodies["velocity"], before["velocity"] + [8, 10, 12])
    assert_array_equal(bodies["charge"], before["charge"] + 0.5)
    assert_array_equal(bodies["tag"], -7)


def test_unsigned_half_and_generic_scalars(m):
    index = np.arange(N)
    numbers, half = (255 - index).astype("u1"), small(N, "f2")
    sums, product, doubled = np.zeros(N, "u4"), np.zeros(N, "f2"), np.zeros(N)
    m.scalars(numbers, half, sums, product, doubled)
    assert_array_equal(sums, (256 - index) * (2 - index % 2))
    assert_array_equal(product, half * np.where(index % 2, -2, 1.5))
    assert_array_equal(doubled, 2 * (index + 0.1))


def test_each_active_point_makes_its_own_call(m):
    count, wide, total, out = np.zeros((), "i4"), np.zeros(2, "i8"), np.zeros(1, "f4"), np.full(40_000, -1, "i4")
    m.tickets(count, wide, total, out)
    assert (count, *wide, *total) == (30_000, 3 << 32, -30_000, 45_000)
    assert_array_equal(out[1::4], -1)
    assert_array_equal(np.sort(out[out >= 0]), np.arange(30_000))


def test_calls_keep_their_place_among_accesses(m):
    a, out = np.zeros(N, "i4"), np.zeros(N, "i4")
    m.in_order(a, out)
    assert_array_equal(out, 10 * np.arange(1, N + 1) + (2 if ON_GPU else 1))


def test_pinned_block_shares_memory_and_is_left_out_on_the_cpu(m):
    a, out, total = whole(96 * 3000), np.zeros(96 * 3000, "i4"), np.zeros((), "i4")
    if not ON_GPU:
        with pytest.raises(kernelc.Error, match="mirrored"):
            m.mirrored(a, out, total)
        return
    m.mirrored(a, out, total)
    assert_array_equal(out, a.reshape(-1, 96)[:, ::-1].ravel())
    assert total == len(a)


def test_pinned_grid_is_whole_blocks(m):
    out = np.zeros(192, "i4")
    m.pinned(out)
    assert_array_equal(out, np.arange(192) + (2 if ON_GPU else 1))
    m.pinned(out[:0])
    with pytest.raises(kernelc.Error, match="'n' is 100, but @block needs a multiple of 96"):
        m.pinned(out[:100])


def test_gradients_of_aggregates(m):
    bodies, path, seed, end_seed = bodies_for(m, N), small((N, 3)), small(N, offset=1), small((N, 2), offset=2)
    adj = {"bodies": np.zeros_like(bodies), "path": np.ones_like(path), "out": seed.copy(), "ends": end_seed.copy()}
    adj |= {"scale": np.zeros(2, "f4"), "gain": np.zeros((), "f4")}
    outputs = np.zeros(N, "f4"), np.zeros((N, 2), "f4")
    m.worked.vjp(bodies, path, [2, 3], 0.5, *outputs, **{f"adj_{name}": array for name, array in adj.items()})
    assert_array_equal(adj["out"], 0)
    assert_array_equal(adj["bodies"]["class"], seed * path[:, 1] * 0.5)
    assert_array_equal(adj["bodies"]["velocity"], np.outer(end_seed @ [2, 3], [1, 0, 0]))
    assert_array_equal(adj["path"], 1 + np.outer(seed * bodies["class"] * 0.5, [0, 1, 0]))
    assert_array_equal(adj["scale"], bodies["velocity"][:, 0] @ end_seed)
    assert adj["gain"] == (seed * bodies["class"]) @ path[:, 1]


def test_absent_gradients_read_as_zero_and_drop_writes(m):
    bodies, end_seed, adj_scale, adj_gain = bodies_for(m, N), small((N, 2)), np.zeros(2, "f4"), np.zeros((), "f4")
    arguments = bodies, small((N, 3)), [2, 3], 0.5, np.zeros(N, "f4"), np.zeros((N, 2), "f4")
    m.worked.vjp(*arguments, adj_ends=end_seed.copy(), adj_scale=adj_scale, adj_gain=adj_gain)
    assert_array_equal(adj_scale, bodies["velocity"][:, 0] @ end_seed)
    assert adj_gain == 0


@pytest.mark.parametrize("wants_rows", [True, False])
def test_shared_gradient_loses_no_update(m, wants_rows):
    a, b, seed = small((20_000, 3)), small(3), small(20_000, offset=4)
    adj_a, adj_b = np.zeros_like(a), np.zeros_like(b)
    rows = {"adj_a": adj_a} if wants_rows else {}
    m.products.vjp(a, b, np.zeros_like(seed), adj_b=adj_b, adj_out=seed.copy(), **rows)
    assert_array_equal(adj_b, seed @ a + [seed.sum(), 0, 0])
    assert_array_equal(adj_a, np.outer(seed, b) * wants_rows)


def test_components_that_lie_apart(once):
    columns, bodies = small((3, N)), to_device(np.zeros((N, once.raw.dtype("Body").itemsize), "u1"))
    points, out = to_device(columns), to_device(np.zeros((N, 2, 2), "f4"))
    turns = small((2, 2, N))
    once.raw.aggregates(points.T, to_device(turns).T, bodies, out)
    kernelc.sync()
    assert_array_equal(to_host(points).T, 2 * columns.T + [1, 2, 3] - np.outer(columns[2], [0, 1, 0]))
    assert_array_equal(to_host(out)[:, 0], turns.T[:, 1])


def test_a_returned_bool_decides_a_choice(m):
    out = np.zeros(37, "i4")
    m.odd_ones(out)
    assert_array_equal(out, np.where(np.arange(37) % 2, 7, -1))
