"""What any layer may use. Nothing here knows of Ascend."""

import time

IMPORTED_AT = time.time()
"""Source that has changed since then may differ from the modules in memory."""
