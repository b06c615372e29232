import json

import pytest

from paths import SHARED

FACTS = SHARED / "facts"


@pytest.fixture(scope="session")
def upstream_json():
    """Reads one of upstream's tables of test values."""

    def read(name):
        if not (FACTS / name).exists():
            pytest.skip(f"upstream's test values ({name}) are not beside the checkout")
        return json.loads((FACTS / name).read_text("utf-8"))

    return read
