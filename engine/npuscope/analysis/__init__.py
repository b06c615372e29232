"""Independent functions of a trace and its timeline."""
