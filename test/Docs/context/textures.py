import kernelc
import numpy as np

m = kernelc.load("out/libpage.so")
image, small = np.ones((4, 4, 4), "f4"), np.zeros((2, 2, 4), "f4")
volume = kernelc.Texture(image)
at, dat = np.ones((2, 5, 3), "f4")
out, dout = np.ones((2, 5), "f4")
