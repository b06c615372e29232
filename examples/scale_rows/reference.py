import numpy as np


def reference(x, scale, alpha):
    return x.astype(np.float64) * alpha * (1 if scale is None else scale.astype(np.float64))
