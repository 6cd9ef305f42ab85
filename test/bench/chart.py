"""Draws, from the JSON that run.py writes, a bar for each row that has a peer: kernelc's time over the peer's."""

import argparse
import json
import math
from html import escape
from pathlib import Path

WIDTH, NAMES_END, AXIS_START, AXIS_END, ROW_HEIGHT = 760, 140, 190, 560, 20
OCTAVES = 2  # On either side of 1. A longer bar is cut, and its label tells its length.
FASTER, SLOWER, INK, RULE = "#2a7f9e", "#d9822b", "#24292f", "#d0d7de"


def position(ratio):
    octaves = max(-OCTAVES, min(OCTAVES, math.log2(ratio)))
    return AXIS_START + (AXIS_END - AXIS_START) * (octaves + OCTAVES) / (2 * OCTAVES)


def text(x, y, words, anchor="start", weight="normal"):
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}" font-weight="{weight}">{escape(words)}</text>'


def draw_axis(top, bottom):
    for octave in range(-OCTAVES, OCTAVES + 1):
        x = position(2**octave)
        yield text(x, top - 6, f"{2**octave:g}×", "middle")
        yield f'<path d="M{x:.1f} {top}V{bottom}" stroke="{RULE if octave else INK}"/>'


def draw_row(top, name, row):
    left, right = sorted((position(1), position(row["ratio"])))
    colour, baseline = FASTER if row["ratio"] <= 1 else SLOWER, top + 14
    yield text(NAMES_END, baseline, name, "end")
    yield f'<rect x="{left:.1f}" y="{top + 3}" width="{right - left:.1f}" height="14" fill="{colour}"/>'
    yield text(AXIS_END + 50, baseline, f"{row['ratio']:.2f}×", "end", "bold")
    yield text(AXIS_END + 62, baseline, f"{row['value']:.3g} / {row['peer']:.3g} {row['unit']}")


def draw(suites):
    parts, y = [text(16, 24, "kernelc's time over its peer's; left of 1× is faster", weight="bold")], 32
    for suite in suites:
        rows = {name: row for name, row in suite.get("rows", {}).items() if row["ratio"] and not row.get("is_own_peer")}
        if not rows:
            continue
        parts.append(text(16, y + 22, suite["title"].partition(";")[0]))
        top = y + 48
        y = top + ROW_HEIGHT * len(rows)
        parts += draw_axis(top, y)
        for index, (name, row) in enumerate(rows.items()):
            parts += draw_row(top + ROW_HEIGHT * index, name, row)
    style = f'font-family="sans-serif" font-size="12" fill="{INK}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 16}" {style}>'
    return "\n".join([opening, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path)
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="FILE.svg")
    options = parser.parse_args()
    suites = [suite for path in options.results for suite in json.loads(path.read_bytes()).values()]
    options.output.write_text(draw(suites), encoding="utf-8")


if __name__ == "__main__":
    main()
