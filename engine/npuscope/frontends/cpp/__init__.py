"""Ascend C kernels in C++: our headers, the build, and the process that runs them. `source` is the way in."""

SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".cce", ".asc", ".h", ".hpp")
