"""Prints each kind of diagnostic that no test expects. The arguments are the table of kinds, then folders of tests."""

import re
import sys
from pathlib import Path

table, *folders = map(Path, sys.argv[1:])
tests = "\n".join(path.read_text() for folder in folders for path in folder.iterdir() if path.is_file())
kinds = re.findall(r'^DIAGNOSTIC\((\w+), (\w+), "(.*)"', table.read_text(), re.MULTILINE)

for severity, name, message in kinds:
    pattern = ".+".join(map(re.escape, re.split(r"\{\d\}", f"{severity.lower()}: {message}")))
    if not re.search(pattern, tests):
        print(f"untested: {name}")
print(f"looked at {len(kinds)} kinds")
