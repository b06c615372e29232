"""What only the Accuracy page uses."""
