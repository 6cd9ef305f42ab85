"""Prints a kernel in which the ways to reach an array double with each line."""

print("kernel k(a: i32[_], b: i32[_], keys: i32[17], out: mut i32[]) {")
for level in range(17):
    print(f"let c = keys[{level}] > 0 ? a : b; let b = keys[{level}] > 9 ? b : a; let a = c;")
print("out[] = a[0]; }")
