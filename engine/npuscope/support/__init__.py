"""What any layer may use. Nothing here knows of Ascend."""
