"""What only the Workbench page uses."""
