"""What the live timeline draws: plain data for whatever stretch of a run the browser asks for."""
