"""Compiles the suite's modules into a folder, with the compiler that KERNELC names, unless they are current."""

import argparse
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import differentiable_generator
import filter_generator
import program_generator
import stencil_generator
import tile_generator

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
COMPILER = Path(os.environ.get("KERNELC", BUILD / "bin/kernelc")).resolve()
RUNTIME = COMPILER.parent / "../lib/libkernelc_rt.so"
FLAGS = os.environ.get("KERNELC_FLAGS", "")


class BuildError(Exception):
    pass


def is_current(library, copy, text):
    if not (library.exists() and copy.exists() and copy.read_text() == text):
        return False
    return all(tool.stat().st_mtime <= library.stat().st_mtime for tool in (COMPILER, RUNTIME) if tool.exists())


def build(folder, name, source):
    """Gives the module's library. A copy of the source stays beside it, to tell what it was compiled from."""
    library, copy = folder / f"lib{name}.so", folder / f"{name}.kc"
    if not COMPILER.exists():
        if library.exists() and copy.read_text().startswith(source):
            return library
        raise BuildError(f"{library} is missing or out of date, and there is no compiler at {COMPILER}")
    text = f"{source}// Flags: {FLAGS}\n"
    if is_current(library, copy, text):
        return library
    folder.mkdir(parents=True, exist_ok=True)
    library.unlink(missing_ok=True)
    copy.write_text(text)
    command = [COMPILER, copy.name, "--shared", "-o", ".", *shlex.split(FLAGS)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        raise BuildError(f"kernelc exited with {done.returncode} on {copy}:\n{done.stderr}")
    for unused in (".o", ".h", ".json", ".fatbin"):
        copy.with_suffix(unused).unlink(missing_ok=True)
    return library


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, help="how many random programs")
    options = parser.parse_args()
    sources = {path.stem: path.read_text() for path in sorted(HERE.glob("*.kc"))}
    for generator in (program_generator, differentiable_generator, filter_generator, stencil_generator, tile_generator):
        seeds = range(0, options.seeds or generator.QUICK_SEEDS, generator.SEEDS_PER_MODULE)
        sources.update(map(generator.module_of, seeds))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = [pool.submit(build, options.folder, name, source) for name, source in sources.items()]
    errors = [str(job.exception()) for job in jobs if job.exception()]
    if errors:
        sys.exit("\n".join(errors))


if __name__ == "__main__":
    main()
