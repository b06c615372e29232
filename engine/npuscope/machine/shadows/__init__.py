"""How junk moves through each instruction, as `units` says how values do. The checker walks the rows."""
