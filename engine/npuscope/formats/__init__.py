"""Where tensors come from: seeded distributions, files and models."""
