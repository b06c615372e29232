import numpy as np


def reference(x):
    return x.sum(dtype=np.float64)
