"""The hash map rows, on either device. Keys are distinct and scattered, and are looked up in another order."""

from dataclasses import dataclass
from functools import lru_cache, partial

import kernelc
from harness import describe_size, interleave, judge
from report import Row, Target
from workloads import POISON, scattered

OPERATIONS = ("insert", "hit", "miss")
FASTEST_ALIGNMENT = 64
REPEATS = (18, 19, 20)  # Of a multimap's one key, as powers of two.


@dataclass(frozen=True)
class MapBenchmark:
    name: str
    bits: int  # Of a key, and of a value.
    count: int
    load: float
    targets: tuple  # For each of OPERATIONS.


class Pairs:
    def __init__(self, device, benchmark):
        n, dtype = benchmark.count, f"i{benchmark.bits // 8}"
        self.keys, absent = (scattered(device, n, benchmark.bits, first).astype(dtype) for first in (0, n))
        self.values = device.xp.arange(n, dtype=dtype)
        order = scattered(device, n, n.bit_length() - 1).astype(dtype)
        self.queries = {"hit": self.keys.take(order), "miss": absent}
        self.answers = {"hit": order, "miss": -1}
        self.out = device.xp.empty_like(self.values)


def _empty_table(device, type, entries):
    size = kernelc.hashmap_bytes(type, entries)
    memory = device.xp.zeros(size + FASTEST_ALIGNMENT, "u1")
    return memory[-device.address(memory) % FASTEST_ALIGNMENT :][:size]


class CompiledMap:
    """Like a peer, it has `clear()`, `insert(keys, values)` and `find(keys, out)`."""

    def __init__(self, kernels, type, table):
        self.clear = partial(kernelc.zero, table)
        self.insert, self.find = (partial(kernels[f"{name}_{type}"], table) for name in ("insert", "find"))


def _check(contender, table, pairs):
    table.clear()
    table.insert(pairs.keys, pairs.values)
    for operation, keys in pairs.queries.items():
        pairs.out[...] = POISON
        table.find(keys, pairs.out)
        kernelc.sync()
        judge(f"{contender} {operation}", float((pairs.out != pairs.answers[operation]).any()), 0)


@lru_cache(maxsize=1)
def _prepare(device, benchmark):
    """Gives the pairs and the filled tables, which the rows of one benchmark share."""
    pairs, type = Pairs(device, benchmark), f"i{benchmark.bits}"
    memory = _empty_table(device, f"hashmap<{type}, {type}>", round(benchmark.count / 2 / benchmark.load))
    tables = {
        "checked": CompiledMap(device.kernels, type, memory),
        "unchecked": CompiledMap(device.unchecked_kernels, type, memory),
    }
    if peer := device.map_peer(benchmark.count, len(memory)):
        tables["peer"] = peer
    for contender, table in tables.items():
        if not getattr(table, "is_floor", False):
            _check(contender, table, pairs)
    return pairs, tables


def _timer(device, operation, table, pairs):
    if operation == "insert":
        return partial(device.time_once_ms, partial(table.insert, pairs.keys, pairs.values), table.clear)
    return partial(device.time_ms, partial(table.find, pairs.queries[operation], pairs.out))


def _map_row(device, benchmark, operation, target):
    pairs, tables = _prepare(device, benchmark)
    timers = {name: _timer(device, operation, table, pairs) for name, table in tables.items()}
    ms = interleave(timers, device.summarize, device.seconds_for_rounds)
    kernelc.sync()
    size = f"{describe_size([benchmark.count])} at {benchmark.load:.0%}"
    return Row(size, "ms", ms["checked"], target, ms.get("peer"), ms["unchecked"])


def _one_key_timer(device, count):
    table, keys = _empty_table(device, "multimap<i32, i32>", count), device.xp.full(count, 7, "i4")
    fill, total = partial(device.kernels["group"], table, keys), device.xp.empty((), "i8")
    fill()
    device.kernels["sum_group"](table, 7, total)
    kernelc.sync()
    judge("multimap's", abs(int(total) - count * (count + 1) // 2), 0)
    return partial(device.time_once_ms, fill, partial(kernelc.zero, table))


def _multimap_row(device, power):
    """The peer is the time of the smallest fill, scaled up as if it were linear."""
    timers = {each: _one_key_timer(device, 1 << each) for each in {REPEATS[0], power}}
    ms = interleave(timers, device.summarize, device.seconds_for_rounds)
    row = Row(f"2^{power} of one key", "ms", ms[power], is_own_peer=True)
    if power > REPEATS[0]:
        row.peer, row.target = ms[REPEATS[0]] * 2 ** (power - REPEATS[0]), Target(1.3, on_ratio=True)
    return row


def rows(device, benchmarks, has_targets=True):
    maps = {
        f"{each.name}-{operation}": partial(_map_row, device, each, operation, target if has_targets else None)
        for each in benchmarks
        for operation, target in zip(OPERATIONS, each.targets, strict=True)
    }
    return maps | {f"multimap-{power}": partial(_multimap_row, device, power) for power in REPEATS}
