import kernelc
import numpy as np

cupy = np
m, words = kernelc.load("out/libpage.so"), np.arange(3, dtype="u8")
