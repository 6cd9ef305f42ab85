"""../compile/seven.kc in Warp. As a program, it prints the seconds that Warp takes to compile it for sm_90."""

# Warp makes a variable of `int(0)`, and a constant of `0`.
# ruff: noqa: UP018

import sys
import tempfile
import time

import warp as wp


@wp.kernel
def saxpy(a: float, x: wp.array(dtype=float), y: wp.array(dtype=float), out: wp.array(dtype=float)):
    i = wp.tid()
    out[i] = a * x[i] + y[i]


@wp.kernel
def stencil(u: wp.array3d(dtype=float), out: wp.array3d(dtype=float)):
    z, y, x = wp.tid()
    if z > 0 and z < u.shape[0] - 1 and y > 0 and y < u.shape[1] - 1 and x > 0 and x < u.shape[2] - 1:
        c = u[z, y, x]
        out[z, y, x] = c + 0.1 * (
            u[z - 1, y, x]
            + u[z + 1, y, x]
            + u[z, y - 1, x]
            + u[z, y + 1, x]
            + u[z, y, x - 1]
            + u[z, y, x + 1]
            - 6.0 * c
        )
    else:
        out[z, y, x] = u[z, y, x]


@wp.kernel
def nbody(p: wp.array(dtype=wp.vec3), m: wp.array(dtype=float), f: wp.array(dtype=wp.vec3)):
    i = wp.tid()
    pi = p[i]
    acc = wp.vec3(0.0)
    for j in range(p.shape[0]):
        d = p[j] - pi
        r = 1.0 / wp.sqrt(wp.dot(d, d) + 0.01)
        acc += d * (m[j] * r * r * r)
    f[i] = acc


@wp.kernel
def loss(x: wp.array(dtype=float), t: wp.array(dtype=float), total: wp.array(dtype=float)):
    i = wp.tid()
    d = x[i] - t[i]
    wp.atomic_add(total, 0, d * d)


@wp.kernel
def ragged(
    addr: wp.array(dtype=wp.uint64),
    hs: wp.array(dtype=int),
    ws: wp.array(dtype=int),
    which: wp.array2d(dtype=int),
    out: wp.array3d(dtype=float),
):
    y, x = wp.tid()
    k = which[y, x]
    h = hs[k]
    w = ws[k]
    img = wp.array(ptr=addr[k], shape=(h, w, 3), dtype=float)
    for c in range(3):
        out[y, x, c] = img[y % h, x % w, c]


@wp.kernel
def mandelbrot(out: wp.array2d(dtype=int)):
    y, x = wp.tid()
    cr = -2.0 + 3.0 * float(x) / float(out.shape[1])
    ci = -1.0 + 2.0 * float(y) / float(out.shape[0])
    zr = float(cr)
    zi = float(ci)
    k = int(0)
    while k < 256 and zr * zr + zi * zi <= 4.0:
        t = zr * zr - zi * zi + cr
        zi = 2.0 * zr * zi + ci
        zr = t
        k += 1
    out[y, x] = k


@wp.kernel
def product(x: wp.array2d(dtype=float), out: wp.array(dtype=float)):
    i = wp.tid()
    p = float(1.0)
    for j in range(x.shape[1]):
        p = p * x[i, j]
    out[i] = p


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        wp.config.kernel_cache_dir = folder
        wp.init()
        start = time.perf_counter()
        wp.compile_aot_module(sys.modules[__name__], arch=90, module_dir=folder, use_ptx=False)
        print(time.perf_counter() - start)
