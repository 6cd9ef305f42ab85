"""Writes docs/builtins.md from the compiler's tables of built-ins, whose rows each have a `/// forms - meaning`."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs/builtins.md"
TABLES = "lib/Sema/Builtins.cpp", "lib/Sema/TileBuiltins.cpp"

OPENING = """\
<!-- Made by tools/docs/generate_builtins.py. Edit the tables in lib/Sema, or that script. -->

# Built-ins

Built-in names are not reserved: a variable or an item of the same name hides one. `PI`, `INF` and `NAN` are
[literals](language.md#literals). [Hash maps](hash-maps.md) and [textures](textures.md) have methods instead.
"""

INTRODUCTIONS = {
    "Per element": """\
These take scalars, and apply to each element of a vector, a matrix or a tile, with scalars broadcast. Math functions
are within 4 ulp, unless the kernel has `@fastmath`.""",
    "Vectors, matrices and quaternions": "A quaternion is a vector of four, with its scalar last.",
    "Random numbers": """\
These are pure functions of three integers of any type, which are converted to `u64`. They run Philox4x32-10 with the
key (seed low, seed high) on the counter (counter low, counter high, stream low, stream high), and use its words `w0`
and `w1`. The last two give an `f32`.""",
    "Memory": "[Arrays](language.md#arrays) has the rules for views. `view` also makes a [map](hash-maps.md).",
    "Atomics": """\
Each changes an element [that grid points share](language.md#sharing-elements-between-grid-points), and returns its old
value. Where that is not needed, `a[i] += v` is as safe as `atomic_add`, and often faster.""",
    "Effects": r"""`print` takes any values but arrays and tiles. The escapes of a string are `\n \t \r \\ \" \'`.""",
    "Derivatives": "See [Derivatives](derivatives.md).",
    "Tiles": """\
These are for [tile kernels](tiles.md). `R, C` stands for 1 to 4 constant extents, and offsets and named arguments may
be left out. Without `axis`, a reduction takes the whole tile, and a scan or a sort the last axis.""",
}

ENTRY = re.compile(r' *// (?P<title>.+)\n| */// (?P<forms>.+?\)) - (?P<meaning>.+)\n *\{"(?P<name>\w+)"(?P<row>.*)\n')


def format_row(entry: re.Match[str]) -> str:
    forms = re.split(r"(?<=\)), ", entry["forms"])
    if not all(re.match(entry["name"] + "[(<]", form) for form in forms):
        raise ValueError(f"the comment on '{entry['name']}' is about {entry['forms']}")
    domain = re.search(r"\b(Numbers|numbers|Floats|Integers|Bools)\b", entry["row"])
    cells = ", ".join(f"`{form}`" for form in forms), domain[0].capitalize() if domain else "", entry["meaning"]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"


def format_table(source: str) -> str:
    (rows,) = re.findall(r"Builtin table\[\] = \{\n(.*?\n)  \};", source, re.DOTALL)
    if undescribed := ENTRY.sub("", rows):
        raise ValueError(f"these rows lack a comment of the form `/// name(x) - meaning`:\n{undescribed}")
    heading = "\n## {}\n\n{}\n\n| Built-in | Takes | Meaning |\n|---|---|---|\n"
    return "".join(
        heading.format(entry["title"], INTRODUCTIONS[entry["title"]]) if entry["title"] else format_row(entry)
        for entry in ENTRY.finditer(rows)
    )


def format_page() -> str:
    return OPENING + "".join(format_table((ROOT / table).read_text("utf-8")) for table in TABLES)


if __name__ == "__main__":
    PAGE.write_text(format_page(), "utf-8")
