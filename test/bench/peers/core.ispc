// The CPU peers of ../kernels, on one thread.

export uniform int lanes() { return programCount; }

export void saxpy(uniform float a, uniform const float x[], uniform const float y[], uniform float out[], uniform int n) {
    foreach (i = 0 ... n) out[i] = a * x[i] + y[i];
}

export void stencil(uniform const float u[], uniform float out[], uniform int n) {
    for (uniform int z = 0; z < n; z++)
        for (uniform int y = 0; y < n; y++)
            foreach (x = 0 ... n) {
                int i = (z * n + y) * n + x;
                float c = u[i];
                if (z > 0 && z < n - 1 && y > 0 && y < n - 1 && x > 0 && x < n - 1)
                    c += 0.1 * (u[i - n * n] + u[i + n * n] + u[i - n] + u[i + n] + u[i - 1] + u[i + 1] - 6 * c);
                out[i] = c;
            }
}

// The ends of a row are done apart, so that the rest needs no gathers. `n` is at least 2.
export void torus(uniform const float u[], uniform float out[], uniform int n) {
    for (uniform int z = 0; z < n; z++)
        for (uniform int y = 0; y < n; y++) {
            uniform int row = (z * n + y) * n;
            uniform int below = row + (z > 0 ? -1 : n - 1) * n * n, above = row + (z < n - 1 ? 1 : 1 - n) * n * n;
            uniform int before = row + (y > 0 ? -1 : n - 1) * n, after = row + (y < n - 1 ? 1 : 1 - n) * n;
#define POINT(x, left, right) out[row + x] = \
    u[below + x] + u[above + x] + u[before + x] + u[after + x] + u[row + left] + u[row + right] - 6 * u[row + x]
            POINT(0, n - 1, 1);
            foreach (x = 1 ... n - 1) POINT(x, x - 1, x + 1);
            POINT(n - 1, n - 2, 0);
        }
}

export void nbody(uniform const float p[], uniform const float m[], uniform float f[], uniform int n) {
    foreach (i = 0 ... n) {
        float px = p[3 * i], py = p[3 * i + 1], pz = p[3 * i + 2], fx = 0, fy = 0, fz = 0;
        for (uniform int j = 0; j < n; j++) {
            float dx = p[3 * j] - px, dy = p[3 * j + 1] - py, dz = p[3 * j + 2] - pz;
            float r = rsqrt(dx * dx + dy * dy + dz * dz + 0.01);
            float s = m[j] * r * r * r;
            fx += dx * s, fy += dy * s, fz += dz * s;
        }
        f[3 * i] = fx, f[3 * i + 1] = fy, f[3 * i + 2] = fz;
    }
}

export void mandelbrot(uniform int out[], uniform int n) {
    for (uniform int y = 0; y < n; y++)
        foreach (x = 0 ... n) {
            float cx = -2 + 3.0 * x / n, cy = -1 + 2.0 * y / n;
            float zx = cx, zy = cy;
            int k = 0;
            while (k < 256 && zx * zx + zy * zy <= 4) {
                float next = zx * zx - zy * zy + cx;
                zy = 2 * zx * zy + cy;
                zx = next;
                k++;
            }
            out[y * n + x] = k;
        }
}
