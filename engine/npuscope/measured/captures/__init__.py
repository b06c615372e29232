"""What Huawei's profilers measured on a device: reading it, ranking it, and setting it beside predictions."""

from npuscope.measured.captures.capture import Capture
from npuscope.measured.captures.reading import open_capture

__all__ = ["Capture", "open_capture"]
