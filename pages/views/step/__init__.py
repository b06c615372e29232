"""What only the Stepper page uses."""
