"""A model's decoder layer as a sequence of built-in operators: `config` reads it, and `decoder` writes it."""

from npuscope.recipes.layer.decoder import decoder_layer

__all__ = ["decoder_layer"]
