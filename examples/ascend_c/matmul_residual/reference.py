import numpy as np


def reference(x, weight, residual):
    return x.astype(np.float64) @ weight.T.astype(np.float64) + residual
