import kernelc
import numpy as np

m = kernelc.load("out/libwave.so")
u, v, x, y = np.ones((4, 3))
total, matrix = np.zeros(()), np.eye(3)
