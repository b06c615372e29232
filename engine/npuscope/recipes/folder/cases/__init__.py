"""The launches that an operator's own tests and examples describe."""
