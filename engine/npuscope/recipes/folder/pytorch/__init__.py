"""Operators whose host code is a function on `at::Tensor`, which launches the kernel itself."""
