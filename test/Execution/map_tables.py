"""Maps in the device's memory, among canaries, with the kernels of maps.kc that suit their types."""

from functools import partial

import kernelc
import numpy as np
from arithmetic import DTYPE
from device import address_of, to_device, to_host
from harness import CANARY

INSERT, TRY_INSERT, GET_OR_INSERT, ASSIGN, ADD, KEEP_LARGER, FIND, ERASE = range(8)
FULL = 2
VALUE_OF = {"i32": "u32", "u32": "f64", "i64": "f32", "u64": "i64"}  # Each key type names one type of map.
MARGIN = 272  # Aligned as a map must be, and on a GPU no better.


def distinct_keys(key, count, seed=0):
    """The first are those that another table would reserve, and pairs that differ in one half."""
    limits = np.iinfo(DTYPE[key])
    half = 2 ** (limits.bits // 2)
    special = np.array([0, 1, 2, -1, -2, limits.max >> 1, half, half + 1, -half]).astype(limits.dtype).tolist()
    others = np.random.default_rng(seed).integers(limits.min, limits.max, 2 * count, limits.dtype).tolist()
    return np.array(list(dict.fromkeys([*special, limits.min, limits.max, *others]))[:count], limits.dtype)


class Table:
    def __init__(self, m, type, entries, size=None):
        self.m, self.size = m, kernelc.hashmap_bytes(type, entries) if size is None else size
        self.padded = to_device(np.full(self.size + 2 * MARGIN, CANARY, "u1"))
        self.memory = self.padded[MARGIN : MARGIN + self.size]
        self.memory[...] = 0
        self.address = address_of(self.padded) + MARGIN

    def launch(self, kernel, *arguments, role=None, **keywords):
        """The table is the first argument, and other tables may follow it. Only the rest take the test's layout."""
        tables = [self, *(each for each in arguments if isinstance(each, Table))]
        function = getattr(self.m.raw[kernel], role or "__call__")
        try:
            bound = partial(function, *(table.memory for table in tables))
            self.m.launch(bound, *arguments[len(tables) - 1 :], **keywords)
        finally:
            for table in tables:
                table.check_canaries()

    def check_canaries(self):
        for margin in (self.padded[:MARGIN], self.padded[-MARGIN:]):
            assert (to_host(margin) == CANARY).all(), "the kernel wrote outside a map"

    def list_slots(self, kernel, *dtypes):
        """Gives the number of slots, and the columns of the occupied ones."""
        columns, states = [np.zeros(self.size // 4, dtype) for dtype in dtypes], np.full(self.size // 4, -1, "i4")
        self.launch(kernel, *columns, states)
        return int((states >= 0).sum()), *(column[states == 1].tolist() for column in columns)


class Map(Table):
    def __init__(self, m, key, entries, size=None):
        super().__init__(m, f"hashmap<{key}, {VALUE_OF[key]}>", entries, size)
        self.key, self.dtypes = key, (DTYPE[key], DTYPE[VALUE_OF[key]])

    def apply(self, actions, keys, values=0, sort="change"):
        """Gives the outcomes, and the values seen. The sort `churn` can erase too."""
        keys, outcomes = np.array(keys, self.dtypes[0]), np.zeros(len(keys), "i4")
        actions, values = np.full(len(keys), actions, "i4"), np.full(len(keys), values, self.dtypes[1])
        self.launch(f"{sort}_{self.key}", actions, keys, values, outcomes)
        return outcomes, values

    def erase(self, keys):
        return self.apply(ERASE, keys, sort="churn")[0] == 1

    def look(self, keys):
        """Gives those of the keys that it finds, with their values."""
        keys, values, found = (
            np.array(keys, self.dtypes[0]),
            np.full(len(keys), 7, self.dtypes[1]),
            np.zeros(len(keys), "?"),
        )
        self.launch(f"look_{self.key}", keys, values, found)
        assert (values[~found] == 7).all()
        return as_dict(keys[found], values[found])

    def slots(self):
        return self.list_slots(f"list_{self.key}", *self.dtypes)[0]

    def contents(self):
        _, keys, values = self.list_slots(f"list_{self.key}", *self.dtypes)
        assert len(set(keys)) == len(keys), "a key is there twice"
        return dict(zip(keys, values, strict=True))

    def clear(self):
        self.launch(f"clear_{self.key}")


class Set(Table):
    def __init__(self, m, key, entries):
        super().__init__(m, f"hashset<{key}>", entries)
        self.key = key

    def apply(self, actions, keys, sort="change"):
        outcomes = np.zeros(len(keys), "?")
        self.launch(f"{sort}_set_{self.key}", np.full(len(keys), actions, "i4"), np.array(keys), outcomes)
        return outcomes

    def list(self):
        return self.list_slots(f"list_set_{self.key}", DTYPE[self.key])


class Multimap(Table):
    def __init__(self, m, key, entries):
        super().__init__(m, f"multimap<{key}, {VALUE_OF[key]}>", entries)
        self.key, self.dtypes = key, (DTYPE[key], DTYPE[VALUE_OF[key]])

    def insert(self, keys, values):
        added = np.zeros(len(keys), "?")
        self.launch(f"group_{self.key}", *map(np.array, (keys, values), self.dtypes), added)
        return added

    def members(self, keys, room):
        """Gives each key's count, and up to `room` of its values, sorted."""
        out, counts = np.zeros((len(keys), room), self.dtypes[1]), np.zeros(len(keys), "i4")
        self.launch(f"members_{self.key}", np.array(keys, self.dtypes[0]), out, counts)
        return counts.tolist(), [sorted(row[:count].tolist()) for row, count in zip(out, counts, strict=True)]

    def list(self):
        return self.list_slots("list_groups", *self.dtypes)


def as_dict(keys, values):
    return dict(zip(keys.tolist(), np.broadcast_to(values, keys.shape).tolist(), strict=True))
