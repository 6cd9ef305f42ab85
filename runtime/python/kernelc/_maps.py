"""The sizes of hash maps. They follow <kernelc/map_layout.h>, so that asking needs no loaded module."""

import operator
import re
from typing import SupportsIndex

from ._errors import Error

_BUCKET_BYTES = 64
_MINIMUM_BUCKETS = 4
_MAP_TYPE = re.compile(
    r"\s*(?:mut\s+)?(?P<kind>hashmap|hashset|multimap)\s*"
    r"<\s*[iu](?P<key>32|64)\s*(?:,\s*[iuf](?P<value>32|64)\s*)?>\s*"
)


def _layout(map_type: str) -> tuple[int, int, int]:
    """The bytes of the header, the bytes of a bucket with its nodes, and the slots of a bucket."""
    match = _MAP_TYPE.fullmatch(str(map_type))
    if not match or (match["kind"] == "hashset") != (match["value"] is None):
        raise Error(
            f"hashmap_bytes: {map_type!r} is not hashmap<K, V>, hashset<K> or multimap<K, V>, "
            "where K is a 32- or 64-bit integer and V any 32- or 64-bit scalar"
        )
    pair_bytes = (int(match["key"]) + int(match["value"] or 0)) // 8
    if match["kind"] == "multimap":
        return _BUCKET_BYTES, _BUCKET_BYTES + 3 * (12 if pair_bytes == 8 else 24), 3
    return 0, _BUCKET_BYTES, (_BUCKET_BYTES - 8) // pair_bytes if pair_bytes <= 8 else 3


def _divide_up(a: int, b: int) -> int:
    return -(-a // b)


def hashmap_bytes(map_type: str, entries: SupportsIndex) -> int:
    """The bytes of a map, such as a "hashmap<i32, u32>", that holds `entries` at half load. Zeroed, it is empty."""
    header_bytes, bytes_per_bucket, slots_per_bucket = _layout(map_type)
    if not isinstance(entries, SupportsIndex) or not 0 <= operator.index(entries) < 2**56:
        raise Error(f"hashmap_bytes: 'entries' is {entries!r}, but must be an integer from 0 to 2^56 - 1")
    buckets = max(_divide_up(2 * operator.index(entries), slots_per_bucket), _MINIMUM_BUCKETS)
    return _divide_up(header_bytes + buckets * bytes_per_bucket, _BUCKET_BYTES) * _BUCKET_BYTES
