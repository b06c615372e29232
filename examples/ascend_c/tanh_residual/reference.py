import numpy as np


def reference(x, a):
    x = x.astype(np.float64)
    return a * np.tanh(x) + x
