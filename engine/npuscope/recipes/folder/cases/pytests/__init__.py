"""A program that follows a PyTorch test without PyTorch, and writes down its calls of one operator.

It imports nothing else of npuscope, so that it starts at once.
"""
