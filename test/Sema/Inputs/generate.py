"""Prints the oversized program that the first argument names."""

import sys


def kernel(body, items=""):
    return f"{items}\nkernel k(x: i32, c: bool, v: vec3, a: i32[n, n], out: mut i32[]) {{ {body} }}"


def numbered(template, count):
    """One line for each i below `count`, in which j is the next number."""
    return "".join(template.format(i=i, j=i + 1) + "\n" for i in range(count))


def calls(body, count):
    last = f"fn f{count}(x: i32) -> i32 {{ return x; }}"
    return numbered("fn f{i}(x: i32) -> i32 {{ return " + body + "; }}", count) + last


PROGRAMS = {
    "flat-chains": lambda: kernel("out[] = x" + " + x" * 100_000 + "; assert(c" + " && c" * 10_000 + ");"),
    "else-ifs": lambda: kernel(numbered("if x == {i} {{ out[] = {j}; }} else", 5000) + "{ return; }"),
    "early-returns": lambda: kernel(numbered("let y{i} = x + {i}; if y{i} == 0 {{ return; }}", 5000) + "out[] = y99;"),
    "constants-in-order": lambda: kernel("", "const C0 = 0;" + numbered("const C{j} = C{i} + 1;", 20_000)),
    "deepest-nesting": lambda: kernel("out[] = " + "(" * 256 + "1" + ")" * 256 + ";"),
    "parentheses": lambda: kernel("out[] = " + "(" * 257 + "1" + ")" * 257 + ";"),
    "blocks": lambda: kernel("{" * 100_000),
    "signs": lambda: kernel("out[] = " + "-" * 100_000 + "1;"),
    "choices": lambda: kernel("out[] = " + "c ? 1 : " * 100_000 + "0;"),
    "swizzles": lambda: kernel("let w = v" + ".zyx" * 100_000 + ";"),
    "generics": lambda: kernel("let w = " + "vec<" * 100_000 + "f32" + ", 2>" * 100_000 + "(0);"),
    "structs": lambda: "struct S0 { a: i32 }" + numbered("struct S{j} {{ a: S{i} }}", 1000),
    "doubling-structs": lambda: "struct S0 { a: i32 }" + numbered("struct S{j} {{ a: S{i}, b: S{i} }}", 100),
    "constants-ahead": lambda: numbered("const C{i} = C{j} + 1;", 5000) + "const C5000 = 0;",
    "call-chain": lambda: kernel("f0(x);", calls("f{j}(x)", 2000)),
    "doubling-calls": lambda: kernel("f0(x);", calls("f{j}(x) + f{j}(x)", 80)),
    "doubling-constant": lambda: calls("f{j}(x) + f{j}(x)", 80) + "const C = f0(1);",
    "doubling-instances": lambda: kernel(
        "f0(x);", numbered("fn f{i}<T>(x: T) {{ f{j}((x, 1)); f{j}((x, true)); }}", 80) + "fn f80<T>(x: T) {}"
    ),
    "views-and-returns": lambda: kernel(numbered("let row = a[{i}]; if row[0] == 0 {{ return; }}", 2000)),
    "long-number": lambda: "const C = " + "9" * 100_000 + ";",
    "large-file": lambda: "//" + "x" * (16 << 20),
    "many-errors": lambda: kernel(numbered("out[] = missing{i};", 1000)),
}

print(PROGRAMS[sys.argv[1]]())
