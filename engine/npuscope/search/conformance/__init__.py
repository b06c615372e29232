"""Runs the operators and examples of a checkout, and says which run and which agree with a reference."""
