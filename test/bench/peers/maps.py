"""The peers of the hash map rows."""

import ctypes
import weakref

from peers.cuda import launcher


class Floor:
    """For each key it only makes one read, or one compare-and-swap, at random in a table of the map's size."""

    is_floor = True

    def __init__(self, xp, random_numbers, size):
        table, places = xp.zeros(size // 8, "u8"), (random_numbers % (size // 8)).astype("u4")
        arguments = ((len(places) // 256,), (256,), table, places, xp.empty_like(places))
        swap, read = launcher("floors", "random_cas", *arguments), launcher("floors", "random_read", *arguments)
        self.clear = lambda: table.fill(0)
        self.insert, self.find = lambda keys, values: swap(), lambda keys, out: read()


class AbseilMap:
    """Of i32 pairs, with room reserved for `count`."""

    def __init__(self, library, count):
        self.library, self.count = ctypes.CDLL(library), count
        self.library.map_create.restype = ctypes.c_void_p
        self.map = ctypes.c_void_p(self.library.map_create())
        weakref.finalize(self, self.library.map_destroy, self.map)

    def clear(self):
        self.library.map_clear(self.map, self.count)

    def insert(self, keys, values):
        self.library.map_insert(self.map, keys.ctypes, values.ctypes, len(keys))

    def find(self, keys, out):
        self.library.map_find(self.map, keys.ctypes, out.ctypes, len(keys))
