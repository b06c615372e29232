import numpy as np


def reference(gate, up, beta):
    gate, up = gate.astype(np.float64), up.astype(np.float64)
    return gate / (1 + np.exp(-beta * gate)) * up
