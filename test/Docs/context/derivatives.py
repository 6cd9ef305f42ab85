import kernelc
import numpy as np

m = kernelc.load("out/libpage.so")
x, y, dx, dy, tx, ty = np.ones((6, 3), "f4")
