"""Checks and times kernelc beside its peers. A missed target prints as MISS; only an error makes the exit status 1."""

import argparse
import json
import statistics
import sys
import time
from contextlib import closing
from fnmatch import fnmatchcase
from pathlib import Path

from compiler import CompilerSuite
from cpu import CpuSuite
from gpu import GpuSuite
from harness import Unavailable
from report import Row, Target, print_heading, print_row
from worker import Worker

SUITES = {"gpu": GpuSuite, "cpu": CpuSuite, "compiler": CompilerSuite}


def parse_options():
    parser = argparse.ArgumentParser(prog="tools/dev bench", description=__doc__)
    parser.add_argument(
        "--suite", action="append", choices=SUITES, help="repeatable; default: all that this host can run"
    )
    parser.add_argument(
        "--only", action="append", metavar="NAME", help="a row's name or a pattern like 'stencil*'; repeatable"
    )
    parser.add_argument("--json", type=argparse.FileType("w"), metavar="FILE", help="also write the results there")
    parser.add_argument(
        "--built", type=Path, default="build/bench", metavar="DIR", help="the compiled kernels and peers"
    )
    parser.add_argument("--timeout", type=float, default=300, metavar="SECONDS", help="after which a row fails")
    return parser.parse_args()


def cost_of_checks(rows):
    """Of the rows that have a goal, so that adding a cousin or an everyday kernel does not move the figure."""
    ratios = [row.value / row.unchecked for row in rows if row.unchecked and row.target and row.target.goal]
    if len(ratios) < 2:
        return None
    return Row(f"mean of {len(ratios)} rows", "%", 100 * (statistics.geometric_mean(ratios) - 1), Target(5, 1))


def run_suite(worker, patterns):
    """Gives the title, and then the rows and the errors, each by name."""
    rows, errors = {}, {}
    title, names = worker.describe()
    for name in names:
        if not any(fnmatchcase(name, pattern) for pattern in patterns):
            continue
        if not rows and not errors:
            print_heading(title)
        try:
            rows[name] = worker.measure(name)
            print_row(name, rows[name])
        except Exception as error:
            errors[name] = f"{type(error).__name__}: {error}"
            print(error.__cause__ or "", file=sys.stderr)  # The traceback in the worker.
            print(f"{name:20}FAILED: {errors[name]}", flush=True)
    if cost := cost_of_checks(rows.values()):
        rows["cost-of-checks"] = cost
        print_row("cost-of-checks", cost)
    return title, rows, errors


def main():
    options = parse_options()
    results, verdicts, failures, start = {}, [], 0, time.monotonic()
    for name in options.suite or SUITES:
        try:
            with closing(Worker(SUITES[name], options.built.resolve(), options.timeout)) as worker:
                title, rows, errors = run_suite(worker, options.only or ["*"])
        except Unavailable as reason:
            print(f"\nThe {name} suite is SKIPPED: {reason}", flush=True)
            results[name] = {"skipped": str(reason)}
            failures += bool(options.suite)
            continue
        results[name] = {
            "title": title,
            "rows": {key: row.as_json() for key, row in rows.items()},
            "errors": errors,
        }
        verdicts += [row.verdict for row in rows.values()]
        failures += len(errors)

    if options.json:
        with options.json as file:
            json.dump(results, file, indent=2)
    if not verdicts and not failures:
        sys.exit("error: no row was run")
    seconds = time.monotonic() - start
    print(f"\nMeasured: {len(verdicts)}, in {seconds:.0f} s. Missed: {verdicts.count('MISS')}. Failed: {failures}.")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
