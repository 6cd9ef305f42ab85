"""The code in the manual compiles, and what it prints is what the page says.

| A block marked | Is |
|---|---|
| With nothing | kernelc source. A first line `// name.kc` makes it that file; the others of a page are `page.kc` |
| `c` | A program if it has a `main`. Otherwise statements or a static function, which see `context/PAGE.h` |
| `python` | Run after `context/PAGE.py` and the page's earlier blocks |
| `console` | Commands after `$`, each with its output, in which `...` stands for any text |
| `sh` | Commands, of which those that compile are run |
| `mlir` | Parsed, with operations by themselves inside `context/PAGE.mlir` |
| `text`, `cmake`, `json` | Not checked here |

A page works in a folder that looks like a checkout's root, with each `context/*.kc` and C header in it.
"""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).resolve().parents[2]
CONTEXT = Path(__file__).with_name("context")
BIN = Path(os.environ.get("KERNELC", ROOT / "build/bin/kernelc")).resolve().parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CC = "cc -std=c99 -Wall -Werror -Wno-unused -Wno-unknown-pragmas -I out -I runtime/include"


class Block(NamedTuple):
    line: int
    text: str


def blocks_of(page):
    """By language."""
    text, blocks = page.read_text("utf-8"), {}
    for match in re.finditer(r"^```(\w*)\n(.*?)^```$", text, re.MULTILINE | re.DOTALL):
        blocks.setdefault(match[1], []).append(Block(text.count("\n", 0, match.start(2)) + 1, match[2]))
    return blocks


def at_their_lines(blocks):
    """One text, so that messages give the page's line numbers."""
    text = ""
    for block in blocks:
        text += "\n" * (block.line - 1 - text.count("\n")) + block.text
    return text


class Folder:
    def __init__(self, page, path):
        self.page, self.path, self.blocks = page, path, blocks_of(page)
        for source in [*CONTEXT.glob("*.kc"), *CONTEXT.glob("*.[ch]")]:
            shutil.copy(source, path)
        (path / "build").symlink_to(BIN.parent)
        (path / "runtime").symlink_to(ROOT / "runtime")

    def context(self, suffix):
        path = CONTEXT / (self.page.stem + suffix)
        return path.read_text() if path.exists() else ""

    def write(self, name, text):
        (self.path / name).write_text(text, "utf-8")

    def shell(self, command, check=True):
        environment = {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"}
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "timeout": 300}
        done = subprocess.run(["bash", "-c", command], cwd=self.path, env=environment, **options)
        assert not check or done.returncode == 0, f"{command}\n{done.stdout}"
        return re.sub(r"kernelc: note: .* CPU alone\n", "", done.stdout)

    def compile_modules(self):
        """The page's own, and those of `context/` whose header or library its code uses."""
        names, unnamed = set(), []
        for block in self.blocks.get("", []):
            if named := re.match(r"// (\w+)\.kc\n", block.text):
                self.write(f"{named[1]}.kc", block.text)
            else:
                unnamed.append(block)
            names.add(named[1] if named else "page")
        self.write("page.kc", at_their_lines(unnamed))
        code = self.page.read_text("utf-8") + self.context(".h") + self.context(".py")
        names |= {source.stem for source in CONTEXT.glob("*.kc") if re.search(rf'{source.stem}\.(h|so)"', code)}
        for name in sorted(names):
            assert self.shell(f"kernelc {name}.kc --shared -o out --cpu-arch x86-64-v2") == ""

    def check_c(self, block):
        if "int main(" in block.text:
            self.write("main.c", block.text)
            self.shell(f"{CC} main.c out/*.o build/lib/libkernelc_rt.a -lm -lpthread -ldl -o main && ./main")
            return
        code = block.text if block.text.startswith("static ") else f"void fragment(void) {{\n{block.text}}}\n"
        self.write("fragment.c", f"#include <kernelc/runtime.h>\n#include <stdio.h>\n{self.context('.h')}\n{code}")
        self.shell(f"{CC} -fsyntax-only fragment.c")

    def check_sh(self, block):
        for line in block.text.splitlines():
            if re.match(r"(build/bin/)?kernelc|cc |\./", line) and "pkg-config" not in line:
                self.shell(line)

    def check_console(self, block):
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block.text, re.MULTILINE):
            printed = self.shell(command, check="error" not in shown)
            pattern = ".*".join(map(re.escape, shown.split("...")))
            assert re.fullmatch(pattern, printed, re.DOTALL), f"{command}\n{printed}"

    def check_mlir(self, block):
        is_fragment = block.text.startswith("%")
        self.write("page.mlir", self.context(".mlir").replace("// BLOCK", block.text) if is_fragment else block.text)
        self.shell("kernelc-opt page.mlir")

    def check_python(self):
        """Returns the libraries for want of which a block was only parsed."""
        blocks, missing = [], set()
        for block in self.blocks["python"]:
            compile(block.text, self.page.name, "exec")
            lacks = {
                name for name in re.findall(r"^import (torch|cupy)", block.text, re.MULTILINE) if not is_installed(name)
            }
            missing |= lacks
            blocks += [] if lacks else [block]
        self.write("page.py", at_their_lines(blocks))
        self.write("main.py", self.context(".py") + "\nexec(compile(open('page.py').read(), 'page.py', 'exec'))\n")
        self.shell(f"'{sys.executable}' main.py")
        return missing


def is_installed(name):
    return importlib.util.find_spec(name) is not None


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)], ids=lambda page: page.stem)
def test_page(page, tmp_path):
    folder = Folder(page, tmp_path)
    assert set(folder.blocks) <= {"", "c", "python", "console", "sh", "mlir", "text", "cmake", "json"}
    folder.compile_modules()
    for language in ("c", "sh", "console", "mlir"):
        for block in folder.blocks.get(language, []):
            getattr(folder, f"check_{language}")(block)
    if "python" in folder.blocks and (missing := folder.check_python()):
        pytest.skip(f"all passed but the blocks that need {', '.join(missing)}")
