"""Results, their targets, and how they are printed."""

from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Target:
    """`limit` must be reached; `goal` is hoped for. They bound a row's value, or else its ratio to the peer."""

    limit: float
    goal: float | None = None
    on_ratio: bool = False
    at_least: bool = False

    def verdict(self, figure):
        if figure is None:
            return "no peer"
        if not self._reaches(figure, self.limit):
            return "MISS"
        return "goal" if self.goal is not None and self._reaches(figure, self.goal) else "ok"

    def describe(self, unit):
        return f"{'>=' if self.at_least else '<='} {self.limit:g} {'x' if self.on_ratio else unit}"

    def _reaches(self, figure, bound):
        return figure >= bound if self.at_least else figure <= bound


@dataclass
class Row:
    size: str
    unit: str
    value: float
    target: Target | None = None
    peer: float | None = None
    unchecked: float | None = None  # The value with --unchecked.
    gb_per_s: float | None = None
    is_own_peer: bool = False  # The peer is another launch of kernelc's, such as a gradient's forward pass.

    @property
    def ratio(self):
        return None if self.peer is None else self.value / self.peer

    @property
    def verdict(self):
        return self.target and self.target.verdict(self.ratio if self.target.on_ratio else self.value)

    def as_json(self):
        return asdict(self) | {"ratio": self.ratio, "verdict": self.verdict}


_LINE = "{:23}{:18}{:>11}{:>11}{:>7}{:>7}{:>8}  {:13}{}"


def _print_line(*cells):
    print(_LINE.format(*cells).rstrip(), flush=True)


def print_heading(title):
    print(f"\n{title}")
    _print_line("", "size", "kernelc", "peer", "ratio", "GB/s", "checks", "target", "")


def print_row(name, row):
    _print_line(
        name,
        row.size,
        f"{row.value:.3g} {row.unit}",
        "" if row.peer is None else f"{row.peer:.3g} {row.unit}",
        "" if row.ratio is None else f"{row.ratio:.2f}",
        "" if row.gb_per_s is None else f"{row.gb_per_s:.0f}",
        "" if row.unchecked is None else f"{row.value / row.unchecked - 1:+.1%}",
        row.target.describe(row.unit) if row.target else "",
        row.verdict or "",
    )
