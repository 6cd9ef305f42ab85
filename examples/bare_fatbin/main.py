"""Initialises, fills and searches a hash map in CuPy's memory, from the fatbin and its JSON alone: no kernelc runtime.

kernelc table.kc --target cuda -o out
python3 main.py out
"""

import argparse
import json
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np

EXIT_NO_DEVICE = 77
BLOCKS = 1024  # An entry loops over the grid points that its launch does not cover, so any number is right.
FAULT_RECORD = np.dtype([("claimed", "u4"), ("site", "u4"), ("tag", "u8"), ("values", "i8", 3)])


class Fault(Exception):
    pass


class Module:
    """Launches kernels whose parameters are maps, arrays and integers. It does not check them."""

    def __init__(self, cupy: Any, stem: Path) -> None:
        self.code = cupy.RawModule(path=str(stem.with_suffix(".fatbin")))
        self.kernels = {each["name"]: each for each in json.loads(stem.with_suffix(".json").read_bytes())["kernels"]}
        self.fault_record = cupy.zeros(FAULT_RECORD.itemsize, "u1")

    def launch(self, name: str, **arguments: Any) -> None:
        kernel = self.kernels[name]
        for parameter in kernel["parameters"]:
            if parameter["kind"] == "map":  # The entry takes it as an array of 8-byte words.
                arguments[parameter["name"]] = arguments[parameter["name"]].view("u8")
        entry = kernel["cuda"]
        packed = tuple(
            np.int64(self.number_for(each, arguments)).astype(f"u{each['bytes']}") for each in entry["parameters"]
        )
        self.code.get_function(entry["symbol"])(
            (BLOCKS,), tuple(entry["block"]), packed, shared_mem=entry["shared_bytes"]
        )
        self.raise_fault(kernel)

    def number_for(self, parameter: dict[str, Any], arguments: dict[str, Any]) -> Any:
        argument = arguments.get(parameter.get("parameter", ""))
        match parameter["role"]:
            case "value":
                return argument
            case "address":
                return argument.data.ptr
            case "extent":
                return argument.shape[parameter["axis"]]
            case "stride":
                return argument.strides[parameter["axis"]] // parameter["unit"]
            case "fault_record":
                return self.fault_record.data.ptr
            case "fault_tag" | "separate" | "exclusive":
                return 0
        raise ValueError(f"the role '{parameter['role']}' is not supported")

    def raise_fault(self, kernel: dict[str, Any]) -> None:
        (record,) = self.fault_record.get().view(FAULT_RECORD)
        if record["claimed"]:
            self.fault_record.fill(0)
            site, values = kernel["fault_sites"][record["site"]], iter(record["values"])
            message = re.sub(r"\{u?\}", lambda _: str(next(values)), site["message"])
            raise Fault(f"{site['position']}: {message}")


def demonstrate(cupy: Any, module: Module) -> None:
    count, missing = 50_000, 0xFFFFFFFF
    table = cupy.asarray(np.random.default_rng(0).integers(0, 256, 1 << 20, "u1"))  # Any bytes, and room for 100,000.
    keys, values = np.arange(2 * count, dtype="i4") * 7 - count, np.arange(count, dtype="u4") * 2
    found = cupy.empty(2 * count, "u4")

    module.launch("clear", table=table)
    module.launch("insert", table=table, keys=cupy.asarray(keys[:count]), values=cupy.asarray(values))
    module.launch("find", table=table, keys=cupy.asarray(keys), missing=missing, values=found)
    if found.get().tolist() != values.tolist() + [missing] * count:
        sys.exit("error: the table gave wrong values")
    print(f"found the {count} keys that were inserted, and none of {count} others")

    try:
        module.launch("clear", table=table[:1024])
        module.launch("insert", table=table[:1024], keys=cupy.asarray(keys), values=found)
    except Fault as fault:
        print(f"a table of 1 kB is too small for them: {fault}")
    else:
        sys.exit("error: a full table was not reported")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where table.fatbin and table.json are")
    folder = parser.parse_args().folder
    try:
        import cupy

        cupy.cuda.Device().use()
    except (ImportError, RuntimeError) as error:
        print(f"this example needs a GPU and CuPy: {error}", file=sys.stderr)
        sys.exit(EXIT_NO_DEVICE)
    demonstrate(cupy, Module(cupy, folder / "table"))


if __name__ == "__main__":
    main()
