"""Maps, sets and multimaps keep each key with its value, however full, worn or contended they are."""

import math
from contextlib import suppress

import kernelc
import numpy as np
import pytest
from device import DEVICE, to_device, to_host
from map_tables import (
    ADD,
    ASSIGN,
    ERASE,
    FIND,
    FULL,
    GET_OR_INSERT,
    INSERT,
    KEEP_LARGER,
    TRY_INSERT,
    VALUE_OF,
    Map,
    Multimap,
    Set,
    Table,
    as_dict,
    distinct_keys,
)
from numpy.testing import assert_array_equal
from samples import whole

each_map = pytest.mark.parametrize("key", VALUE_OF)
each_set = pytest.mark.parametrize("key", ["u32", "i64"])
each_multimap = pytest.mark.parametrize("key", ["i32", "u32", "i64"])
each_sort = pytest.mark.parametrize("sort", ["change", "churn"])
RACERS = 20_011


def apply_to_dict(model, action, key, value):
    """Gives what `change_or_erase` in maps.kc should."""
    was_there = key in model
    if action == ERASE:
        model.pop(key, None)
        return was_there, value
    if action == FIND:
        return was_there, model.get(key, value)
    old = model.setdefault(key, value)
    if was_there:
        model[key] = {ASSIGN: value, ADD: old + value, KEEP_LARGER: max(old, value)}.get(action, old)
    return action in (INSERT, TRY_INSERT) and not was_there, old if action == GET_OR_INSERT else value


@each_map
def test_operations_on_distinct_keys_agree_with_a_dict(m, key):
    table, model, keys, random = Map(m, key, 400), {}, distinct_keys(key, 601), np.random.default_rng(0)
    for launch in range(8):
        sort, last_action = ("churn", ERASE) if launch % 2 else ("change", FIND)
        actions, values = random.integers(0, last_action + 1, len(keys)), random.integers(0, 1000, len(keys))
        expected = [apply_to_dict(model, *each) for each in zip(actions, keys.tolist(), values.tolist(), strict=True)]
        assert_array_equal(np.transpose(table.apply(actions, keys, values, sort)), expected)
        assert table.contents() == model
        assert table.look(keys) == model


@each_map
def test_every_bit_of_a_value_is_kept(once, key):
    table, keys = Map(once, key, 20), distinct_keys(key, 12)
    width = np.dtype(table.dtypes[1]).itemsize
    patterns = np.repeat(np.array([0, 0xFF, 0x80, 0x01], "u1"), width).view(table.dtypes[1])
    for shift, action in enumerate((INSERT, ASSIGN, ASSIGN, ASSIGN)):
        values = np.resize(np.roll(patterns, shift), len(keys))
        table.apply(action, keys, values)
        found, seen = table.apply(FIND, keys)
        assert found.all() and seen.tobytes() == values.tobytes()


@each_map
@each_sort
def test_racers_have_one_winner(once, key, sort):
    keys, values = distinct_keys(key, 37)[whole(RACERS, low=0, high=37)], np.arange(RACERS)
    table = Map(once, key, 37)
    won = table.apply(INSERT, keys, values, sort)[0] == 1
    assert won.sum() == 37 and table.contents() == as_dict(keys[won], values[won])
    removed = table.erase(keys)
    assert sorted(keys[removed]) == sorted(set(keys)) and table.contents() == {}
    _, seen = table.apply(GET_OR_INSERT, keys, values, sort)
    stored = table.contents()
    assert seen.tolist() == [stored[each] for each in keys.tolist()]
    assert_array_equal(keys[seen.astype(int)], keys)


@each_map
@each_sort
def test_racing_updates_lose_nothing(once, key, sort):
    keys, which, values = distinct_keys(key, 37), whole(RACERS, low=0, high=37), whole(RACERS, low=0, high=999, seed=1)
    sums, tops = Map(once, key, 37), Map(once, key, 37)
    sums.apply(ADD, keys[which], values, sort)
    tops.apply(KEEP_LARGER, keys[which], values, sort)
    assert sums.contents() == as_dict(keys, np.bincount(which, values))
    assert tops.contents() == as_dict(keys, [values[which == k].max() for k in range(37)])


@each_map
@pytest.mark.parametrize("entries", [1, 50, 5000])
@pytest.mark.parametrize("step", [None, 1, 4096], ids=["scattered", "consecutive", "spaced"])
def test_nine_tenths_of_the_slots_can_be_filled(once, key, entries, step):
    table = Map(once, key, entries)
    assert table.slots() >= 2 * entries
    count = math.ceil(0.9 * table.slots())
    keys = np.arange(2 * count) * step if step else distinct_keys(key, 2 * count)
    assert table.apply(INSERT, keys[:count], np.arange(count))[0].all()
    assert table.look(keys) == as_dict(keys[:count], np.arange(count))


@each_map
@each_sort
def test_a_full_map_says_so_and_still_works(once, key, sort):
    table = Map(once, key, 100)
    keys = distinct_keys(key, 3 * table.slots())
    outcomes, _ = table.apply(TRY_INSERT, keys, 1, sort)
    kept, refused = keys[outcomes == 1], keys[outcomes == FULL]
    assert len(kept) + len(refused) == len(keys) and len(kept) >= 0.9 * table.slots()
    assert not table.apply(TRY_INSERT, kept, 5, sort)[0].any()
    assert not table.erase(refused).any()
    table.apply(ADD, kept, 2, sort)
    assert table.look(keys) == as_dict(kept, 3)
    lines = {INSERT: "i32(table.insert(", GET_OR_INSERT: "table.get_or_insert", ASSIGN: "table[key] = "}
    for action, line in (lines | {ADD: "table[key] += ", KEEP_LARGER: "table.merge"}).items():
        with once.faulting(line, "full"):
            table.apply(action, refused, 1, sort)
    assert table.erase(kept).all() and table.contents() == {}


@each_map
def test_long_churn_does_not_wear_a_map(once, key):
    """It stays 85% full while keys that it has never seen replace the oldest, sixty times over."""
    table = Map(once, key, 150)
    live, batch = int(0.85 * table.slots()), table.slots() // 2
    keys = distinct_keys(key, live + 120 * batch)
    table.apply(INSERT, keys[:live])
    for first in range(0, 120 * batch, batch):
        assert table.erase(keys[first:][:batch]).all()
        assert table.apply(INSERT, keys[first + live :][:batch])[0].all()
    assert table.contents() == table.look(keys) == as_dict(keys[-live:], 0)


def garbage(size, small_words):
    """On a GPU a key of 1 looks like work in progress, and is waited on for a second."""
    yield whole(size, "u1", 0, 256)
    yield np.array(small_words, "u4")[whole(size // 4, low=0, high=len(small_words))].view("u1")
    yield from (np.full(size, byte, "u1") for byte in (0x01, 0x80, 0xFF))


@each_map
def test_garbage_neither_hangs_nor_strays_and_can_be_reset(once, key):
    table, keys = Map(once, key, 30), distinct_keys(key, 16)
    for image in garbage(table.size, [0, 2, 3, 4]):
        for sort in ("change", "churn"):
            table.memory[...] = to_device(image)
            for action in range(ERASE + 1):
                with suppress(kernelc.Fault):
                    table.apply(action, keys, 1, sort)
        table.clear()
        assert table.contents() == {}
        assert table.apply(INSERT, keys, 4)[0].all() and table.erase(keys[:8]).all()
        assert table.look(keys) == as_dict(keys[8:], 4)


def test_garbage_in_a_multimap(once):
    groups, keys = Multimap(once, "i32", 30), distinct_keys("i32", 16)
    for image in garbage(groups.size, [0, 2, 3, 4, 5]):
        groups.memory[...] = to_device(image)
        for step in (lambda: groups.insert(keys, keys), lambda: groups.members(keys, 1000), groups.list):
            with suppress(kernelc.Fault):
                step()
        groups.launch("clear_groups")
        assert groups.list()[1] == []
        assert groups.insert([5, 5], [1, 2]).all() and groups.members([5, 0], 3) == ([2, 0], [[1, 2], []])


@pytest.mark.parametrize("extra", [0, 1, 8, 63, 64, 100])
def test_a_buffer_of_any_size_from_the_smallest_works(once, extra):
    table = Map(once, "i32", 0, kernelc.hashmap_bytes("hashmap<i32, u32>", 0) + extra)
    keys = distinct_keys("i32", 200)
    kept = keys[table.apply(TRY_INSERT, keys, 9)[0] == 1]
    assert len(kept) >= 0.9 * table.slots() > 0
    assert table.contents() == table.look(keys) == as_dict(kept, 9)


@pytest.mark.parametrize("size", [0, 8, 64, 255])
def test_a_smaller_buffer_is_refused(once, size):
    table = Map(once, "i32", 0, size)
    with pytest.raises(kernelc.Error, match="'table'"):
        table.apply(INSERT, [1])


@pytest.mark.parametrize("size", [0, 8, 63, 64, 255])
def test_a_tiny_view_holds_what_it_can(once, size):
    table, counts = Map(once, "i32", 0, size), np.zeros(40, "u4")
    with once.faulting("counts[keys[i]] += 1", "full"):
        once.count_at(np.array([table.address], "u8"), np.array([size], "i8"), np.arange(40, dtype="i4"))
    once.recall_at(table.address, size, counts)
    assert set(counts) == ({1, 7} if size >= 64 else {7})
    table.check_canaries()


@pytest.mark.parametrize(("offset", "size"), [(8, 512), (0, -512)])
def test_a_view_that_is_misaligned_or_negative_faults(once, offset, size):
    table = Map(once, "i32", 100)
    with once.faulting("view<mut hashmap"):
        once.count_at(np.array([table.address + offset], "u8"), np.array([size], "i8"), np.ones(1, "i4"))
    assert not to_host(table.memory).any()


@each_set
def test_sets(m, key):
    set = Set(m, key, 300)
    count = math.ceil(0.9 * set.list()[0])
    keys = distinct_keys(key, 2 * count)
    racers = np.tile(keys[:count], 9)
    assert sorted(racers[set.apply(INSERT, racers)]) == sorted(set.list()[1]) == sorted(keys[:count])
    assert_array_equal(set.apply(FIND, keys), np.arange(2 * count) < count)
    assert sorted(racers[set.apply(ERASE, racers, "churn")]) == sorted(keys[:count])
    assert set.apply(INSERT, keys[::2], "churn").all()
    assert_array_equal(set.apply(FIND, keys, "churn"), np.arange(2 * count) % 2 == 0)


@each_multimap
def test_a_multimap_keeps_every_pair(m, key):
    keys, which, values = distinct_keys(key, 210), whole(3000, low=0, high=200), whole(3000, low=0, high=9, seed=1)
    groups, expected = Multimap(m, key, 3000), [sorted(values[which == k].tolist()) for k in range(210)]
    for half in (slice(1500), slice(1500, None)):
        assert groups.insert(keys[which[half]], values[half]).all()
    assert groups.members(keys, 50) == (list(map(len, expected)), expected)
    counts, firsts = groups.members(keys, 2)
    assert all(
        len(some) == min(2, len(every)) and set(some) <= set(every)
        for some, every in zip(firsts, expected, strict=True)
    )


@pytest.mark.parametrize("distinct", [1, 50, 10**6])
def test_a_multimap_fills_with_any_share_of_duplicates(once, distinct):
    groups = Multimap(once, "i32", 2000)
    slots = groups.list()[0]
    keys, values = np.arange(2 * slots) % distinct, np.arange(2 * slots)
    added = groups.insert(keys, values)
    assert 0.9 * slots <= added.sum() <= slots
    assert groups.members(np.unique(keys), 1)[0] == np.bincount(keys, added).tolist()
    assert sorted(zip(*groups.list()[1:], strict=True)) == sorted(zip(keys[added], values[added], strict=True))


def test_a_global_map_starts_empty_and_has_an_address(once):
    before, after, viewed = (np.zeros(1100, "u4") for _ in range(3))
    once.recall_squares(before)
    once.remember_squares(1000)
    once.recall_squares(after)
    address, size = once.raw.global_address("squares", DEVICE)
    once.recall_at(address, size, viewed)
    assert size == kernelc.hashmap_bytes("hashmap<i32, u32>", 1000)
    assert_array_equal(before, 7)
    assert_array_equal([after, viewed], [[i * i if i < 1000 else 7 for i in range(1100)]] * 2)


def test_each_point_views_its_own_map(m):
    tables, keys = [Map(m, "i32", entries) for entries in (40, 300, 77)], whole(5000, low=-20, high=20)
    m.count_at(np.array([each.address for each in tables], "u8"), np.array([each.size for each in tables], "i8"), keys)
    for k, table in enumerate(tables):
        assert table.contents() == as_dict(*np.unique(keys[k::3], return_counts=True))


@each_map
def test_the_bytes_mean_the_same_on_the_host(once, key):
    table, keys = Map(once, key, 500), distinct_keys(key, 850)
    table.apply(INSERT, keys, np.arange(850))
    table.erase(keys[800:])
    values, found = np.zeros(850, table.dtypes[1]), np.zeros(850, "?")
    once.raw[f"look_{key}"](to_host(table.memory), keys, values, found)
    assert as_dict(keys[found], values[found]) == as_dict(keys[:800], np.arange(800))


def test_a_point_sees_its_own_changes_through_another_parameter(m):
    table, out = Map(m, "i32", 1000), np.zeros((1000, 4), "u4")
    table.launch("through_both", table, out)
    assert_array_equal(out, [(7, i, i + 5, 7 if i % 2 else i + 5) for i in range(1000)])


def test_one_parameter_inserts_while_another_erases(once):
    table, balance = Map(once, "i32", 30), np.zeros(40, "i4")
    table.launch("insert_and_erase", table, balance, 500)
    assert set(balance) <= {0, 1}
    assert table.contents() == as_dict(np.flatnonzero(balance), 1)


def test_maps_in_a_tile_kernel(m):
    names, counts = Map(m, "i32", 10), Map(m, "i32", 100)
    keys, out = whole((33, 100), low=0, high=20), np.zeros((33, 100), "u4")
    names.apply(INSERT, range(10), np.arange(10) * 100)
    names.launch("translate_rows", counts, keys, out)
    assert_array_equal(out, np.where(keys < 10, keys * 100, 7) + np.arange(33)[:, None])
    by_scalars = {-1: 33} | {-2 - row: row for row in range(33)}
    assert counts.contents() == as_dict(*np.unique(keys, return_counts=True)) | by_scalars


def test_values_of_a_read_only_map_are_constants(m):
    gains, x, index = Map(m, "i64", 100), whole(100, "f4"), np.arange(100)
    gains.apply(INSERT, index[::2], index[::2])
    y, dx, ty = (np.zeros_like(x) for _ in range(3))
    gains.launch("weigh", x, y, role="vjp", adj_x=dx, adj_y=np.ones_like(x))
    gains.launch("weigh", x, y, role="jvp", tan_x=np.ones_like(x), tan_y=ty)
    assert_array_equal([dx, ty], [2 * np.where(index % 2, 1, index) * x] * 2)


def test_a_gradient_uses_what_a_mut_map_held_and_does_not_change_it(m):
    gains, x = Table(m, "hashmap<i32, f32>", 100), whole(100, "f4")
    for count, slope in ((50, 1), (100, np.where(np.arange(100) < 50, 2 * 12 * x, 1))):
        y, dx = np.zeros(count, "f4"), np.zeros(count, "f4")
        gains.launch("weigh_and_update", x[:count], y, role="vjp", adj_x=dx, adj_y=np.ones_like(y))
        assert_array_equal(dx, slope)
    gains.launch("weigh_and_update", x, y)
    assert_array_equal(y, np.where(np.arange(100) < 50, 22, 12) * x * x)


def test_a_loop_over_values_differentiates(m):
    groups, x = Multimap(m, "i64", 200), whole(40, "f4", 1, 4)
    members = [range(1, i % 5 + 1) for i in range(40)]
    groups.insert(*zip(*((i, value) for i in range(40) for value in members[i]), strict=True))
    y, dx = np.zeros_like(x), np.zeros_like(x)
    groups.launch("product_of_members", x, y, role="vjp", adj_x=dx, adj_y=np.ones_like(x))
    factors = [np.add(values, at) for values, at in zip(members, x, strict=True)]
    assert_array_equal([y, dx], [[each.prod() for each in factors], [(each.prod() / each).sum() for each in factors]])
