"""What is written down twice stays the same: the page of built-ins, and the grammar for editors."""

import json
import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def test_the_page_of_builtins_is_current():
    generator = runpy.run_path(ROOT / "tools/docs/generate_builtins.py")
    assert generator["PAGE"].read_text("utf-8") == generator["format_page"](), "run tools/docs/generate_builtins.py"


def test_a_builtin_without_a_description_is_refused():
    generator = runpy.run_path(ROOT / "tools/docs/generate_builtins.py")
    with pytest.raises(ValueError, match="lack a comment"):
        generator["format_table"]('Builtin table[] = {\n      {"abs", &Check::operation},\n  };')


def scopes(line):
    """The scope of each piece of a line that the grammar's single-line rules match, as an editor would apply them."""
    grammar = json.loads((ROOT / "tools/editors/vscode/kernelc.tmLanguage.json").read_text())
    rules = [rule for rule in grammar["patterns"] if "match" in rule and "name" in rule]
    either = "|".join(f"(?P<rule{number}>{rule['match']})" for number, rule in enumerate(rules))
    return {
        found[0]: rules[int(found.lastgroup[4:])]["name"].removesuffix(".kernelc")
        for found in re.finditer(either, line)
    }


def test_the_grammar_knows_every_keyword_and_attribute():
    keywords = re.findall(r'^KEYWORD\(\w+, "(\w+)"', (ROOT / "include/kernelc/Syntax/TokenKinds.def").read_text(), re.M)
    attributes = re.findall(r'(?:Case\(|== )"(\w+)"', (ROOT / "lib/Syntax/ParseAttributes.cpp").read_text())
    words = {*keywords, *(f"@{name}" for name in attributes)}
    assert {"kernel", "@grad", "@warps"} < words and set(scopes(" ".join(words))) == words


def test_the_grammar_minds_the_place_of_a_word():
    assert scopes("tile, step, body") == {}
    assert scopes("for j in 0..16 step 2.5e-3f") == {
        **dict.fromkeys(["for", "in", "step"], "keyword.control"),
        **dict.fromkeys(["0", "16", "2.5e-3f"], "constant.numeric"),
        "..": "keyword.operator",
    }
    assert scopes("a @ load<8>(b)")["load"] == "support.function"
