"""What the options that several verbs share stand for."""
