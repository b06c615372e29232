"""The app: one file for each page. The folders beside them hold their parts."""
