"""All-pairs loops give the same sums in whatever order a warp takes their trips."""

import numpy as np
from numpy.testing import assert_array_equal
from samples import whole

# Points and trips: whole warps, last warps of 1 to 31 threads, and loops that end within a lap.
SIZES = ((1, 1), (3, 40), (4, 9), (32, 32), (37, 31), (64, 100), (95, 257), (300, 64), (33, 0))


def small(shape, seed=0):
    return whole(shape, "f4", low=-2, high=3, seed=seed)


def test_gradients_by_both_sets_of_points(m):
    for n, k in SIZES:
        p, q, weights, seed = small((n, 3)), small((k, 3), 1), small(k, 2), small((n, 3), 3)
        d = q[None] - p[:, None]
        squares, along = (d * d).sum(2), (d * seed[:, None]).sum(2)
        by_d = 2 * weights[:, None] * (squares[..., None] * seed[:, None] + 2 * along[..., None] * d)
        expected = {
            "adj_p": -by_d.sum(1),
            "adj_q": by_d.sum(0),
            "adj_weights": 2 * (squares * along).sum(0),
            "adj_scale": np.array((weights * squares * along).sum(), "f4"),
        }
        for wanted in (list(expected), ["adj_weights"], ["adj_p", "adj_q"]):
            buffers = {name: np.zeros_like(expected[name]) for name in wanted}
            m.attract.vjp(p, q, weights, 2.0, np.zeros_like(p), adj_f=seed.copy(), **buffers)
            for name, buffer in buffers.items():
                assert_array_equal(buffer, expected[name], f"{name}, {n} x {k}")


def test_a_zero_gradient_silences_a_point_that_is_not_a_number(m):
    p, q, weights, seed = small((70, 3)), small((90, 3), 1), small(90, 2), small((70, 3), 3)
    seed[41] = 0
    results = []
    for odd_one in (0, np.nan, np.inf):
        p[41], by_q, by_weights = odd_one, np.zeros_like(q), np.zeros_like(weights)
        m.attract.vjp(p, q, weights, 1.0, np.zeros_like(p), adj_f=seed.copy(), adj_q=by_q, adj_weights=by_weights)
        results.append(np.append(by_q, by_weights))
    assert np.isfinite(results).all() and results[0].any()
    assert_array_equal(results[1:], [results[0]] * 2)


def test_an_infinite_slope_on_the_diagonal_adds_nothing(m):
    for n in (1, 5, 32, 45, 60):
        x, seed = np.random.default_rng(n).permutation(n).astype("f8"), whole(n, "f8")
        by_x = np.zeros(n)
        m.spacing.vjp(x, np.zeros(n), adj_x=by_x, adj_total=seed.copy())
        np.testing.assert_allclose(by_x, (np.sign(x[:, None] - x) * (seed[:, None] + seed)).sum(1), atol=1e-9)


def test_rows_with_their_own_elements_and_lengths(m):
    for b, n, k in ((1, 64, 70), (5, 4, 40), (9, 16, 99), (3, 100, 131), (40, 33, 36)):
        v, u, kinds = whole((b, n), "f4"), whole((b, k), "f4", seed=1), whole(k, "i8") << 33
        lengths = (k + 2 - 5 * np.arange(b)).astype("i4")
        sums, counts, j = np.zeros_like(u), np.zeros(k, "i8"), np.arange(k)
        m.batches(v, u, lengths, kinds, sums, counts)
        runs = (j >= 3) & (j < lengths[:, None])
        assert_array_equal(sums, runs * np.maximum(v[:, :, None] - u[:, None], 0).sum(1))
        assert_array_equal(counts, runs.sum(0) * (n * kinds + j * (n * (n - 1) // 2)))


def test_only_some_points_enter_the_loop(m):
    for n, k in SIZES:
        i, u = np.arange(n), whole(k, seed=1)
        for enters in (i >= 0, i % 32 < 11, i % 32 > 5, i % 3 == 0):
            v, sums, own = np.where(enters, i, -1).astype("i4"), np.zeros(k, "i4"), np.zeros(n, "i4")
            m.some_points(v, u, sums, own)
            assert_array_equal(sums, i[enters].sum() * u)
            assert_array_equal(own, enters * -(u * np.arange(k)).sum())


def test_a_float_variable_is_summed_in_order(m):
    v, u = whole(64, "f4"), (np.random.default_rng(0).normal(size=200) * 10.0 ** (np.arange(200) % 9)).astype("f4")
    sums, rounded, expected = np.zeros_like(u), np.zeros_like(v), v.copy()
    m.in_order(v, u, sums, rounded)
    for each in u:
        expected += each
    assert_array_equal(rounded, expected)
    assert_array_equal(sums, np.full_like(u, v.sum()))


def test_a_sum_that_the_loop_reads_is_made_in_order(m):
    v, u, sums = whole(96), whole(100, seed=1), np.zeros(100, "i4")
    m.running(v, u, sums)
    assert_array_equal(sums, v.sum() + len(v) * u.cumsum())


def test_sums_that_cross_the_lanes_together_stay_apart(m):
    for n, k in SIZES:
        x, u = small(n).astype("f8"), small(k, 1).astype("f8")
        wide, narrow, d = np.zeros((k, 2)), np.zeros((k, 4), "f4"), x - u[:, None]
        m.moments(x, u, wide, narrow)
        assert_array_equal(wide, np.stack([d, d * d], 2).sum(1))
        chosen = np.stack([2 * d, d * d, d + 1], 2).sum(1) * (np.arange(k) % 3 != 0)[:, None]
        assert_array_equal(narrow, np.column_stack([chosen, (d - 1).sum(1)]))
