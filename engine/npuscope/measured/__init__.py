"""What real devices measured: captures, and the calibration of profiles."""
