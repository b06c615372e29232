def reference(x, start, width):
    return x[:, start : start + width]
