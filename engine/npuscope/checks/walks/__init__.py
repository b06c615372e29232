"""The checker's walks over the rows. Each is compiled when a run first needs it."""
