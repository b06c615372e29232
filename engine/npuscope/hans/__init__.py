"""The HANS codec: the sizes that it gives, how a run counted its histogram, and whether it is worth it."""
