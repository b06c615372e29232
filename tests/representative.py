"""The operators that stand for all, in tests that run over every page, table or format."""

REPRESENTATIVE = ("hans_pdf", "add", "ones_like", "reduce_var_empty", "adjacent_difference", "scatter_add")
