"""What turns a kernel's source into the machine's calls."""
