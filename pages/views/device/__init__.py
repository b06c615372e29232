"""The parts of the Device page: where its capture comes from, the comparison, and calibration."""
