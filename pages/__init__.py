"""The app: one file for each page, and what they share in `widgets/`."""
