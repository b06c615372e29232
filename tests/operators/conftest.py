import json

import pytest

from paths import shared


@pytest.fixture(scope="session")
def upstream_json():
    """Reads one of upstream's tables of test values."""
    return lambda name: json.loads((shared("facts") / name).read_text("utf-8"))
