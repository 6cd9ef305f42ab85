import numpy as np

y, dx, dout, tx, tout = np.ones((5, 3), "f4")
da = np.zeros((), "f4")
