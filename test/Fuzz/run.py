"""Runs the fuzzer from the repository's own sources. The arguments are the fuzzer, then flags of libFuzzer.

An input that fails is left in the current folder; the fuzzer, given that file, runs it again.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MAX_BYTES = 1000


def seeds() -> set[str]:
    """Each paragraph of each source: small inputs run quickly, and their mutations stay close to valid."""
    paths = [*ROOT.glob("test/**/*.kc"), *ROOT.glob("examples/**/*.kc")]
    texts = (re.sub(r"(?m)^ *//(?!/).*\n", "", path.read_text(errors="replace")) for path in paths)
    return {part for text in texts for part in re.split(r"\n\n(?=\S)", text) if len(part) <= MAX_BYTES}


def words() -> set[str]:
    """The tokens, the built-ins and other names that the front end knows, and numbers at the ends of ranges."""
    paths = [ROOT / "include/kernelc/Syntax/TokenKinds.def", *ROOT.glob("lib/Sema/*.cpp")]
    known = {word for path in paths for word in re.findall(r'"([^"\\\s]{1,20})"[,)]', path.read_text())}
    return known | {str(2**bits - less) for bits in (7, 12, 31, 32, 63, 64, 127) for less in (0, 1)}


def main() -> int:
    fuzzer, *flags = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        corpus, dictionary = Path(folder, "corpus"), Path(folder, "words")
        corpus.mkdir()
        for number, seed in enumerate(sorted(seeds())):
            (corpus / f"{number:05}").write_text(seed)
        dictionary.write_text("".join(f'"{word}"\n' for word in sorted(words())))
        fixed = f"-max_len={MAX_BYTES} -timeout=120 -rss_limit_mb=4096 -reload=0 -verbosity=0 -print_final_stats=1"
        return subprocess.call([fuzzer, *fixed.split(), f"-dict={dictionary}", *flags, corpus])


if __name__ == "__main__":
    sys.exit(main())
