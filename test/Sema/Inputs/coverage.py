"""Prints each message of the compiler that no test expects. The argument is the repository."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
cases = [path for suffix in ("kc", "mlir", "test") for path in root.glob(f"test/**/*.{suffix}")]
expected = "\n".join(
    line for path in cases for line in re.findall(r"(?:error|warning|remark|note)\b.*", path.read_text())
)

table = (root / "include/kernelc/Support/DiagnosticKinds.def").read_text()
kinds = re.findall(r'^DIAGNOSTIC\((\w+), (\w+), "(.*)"', table, re.MULTILINE)
for severity, name, message in kinds:
    pattern = ".+".join(map(re.escape, re.split(r"\{\d\}", f"{severity.lower()}: {message}")))
    if not re.search(pattern, expected):
        print(f"untested: {name}")

# Passes build their messages where they report them, so a test must quote three words in a row of each.
REPORT = r"\b(?:emit(?:Error|Warning|Remark)\(|refuse\([^;\"]*<<)"
STRING = r'"(?:[^"\\\n]|\\.)*"'
reports = 0
for path in sorted(root.glob("lib/**/*.cpp")):
    for statement in re.findall(rf'{REPORT}(?:{STRING}|[^;"])*', path.read_text()):
        texts = [literal[1:-1].split() for literal in re.findall(STRING, statement)]
        phrases = [" ".join(words[at : at + 3]) for words in texts for at in range(len(words) - 2)]
        reports += bool(phrases)
        if phrases and "internal error" not in statement and not any(phrase in expected for phrase in phrases):
            print(f"untested: {path.name}: {phrases[0]} ...")
print(f"looked at {len(kinds)} kinds and {reports} other messages")
