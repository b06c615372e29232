"""Loading a kernel, and launching it on arrays."""
