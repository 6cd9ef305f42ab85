"""Prints a short program that inlining makes large: `calls.py SHAPE COUNT`."""

import sys

ARRAY = "a: i32[_, _, _, _, _, _]"
TWICE = "return {callee}(a, {callee}(a, k));"
# The innermost function's result, and the body of each of the others.
SHAPES = {
    "accesses": ("a[k, k, k, k, k, k]", TWICE),
    "arithmetic": ("i32(sin(f32(k)))", TWICE),
    "nesting": ("k", "var j = k; if k > 1 {{ if k < 9 {{ j = {callee}(a, k * k); }} }} return j;"),
}

(innermost, body), count = SHAPES[sys.argv[1]], int(sys.argv[2])
print(f"fn f0({ARRAY}, k: i32) -> i32 {{ return {innermost}; }}")
for level in range(1, count + 1):
    print(f"fn f{level}({ARRAY}, k: i32) -> i32 {{ {body.format(callee=f'f{level - 1}')} }}")
print(f"kernel grown({ARRAY}, out: mut i32[n]) for i in n {{ out[i] = f{count}(a, i); }}")
