"""What only the Vector page uses."""
