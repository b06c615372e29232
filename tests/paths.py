"""Where the tests find the checkout's files, and the reference material that may lie beside it."""

from pathlib import Path

TESTS = Path(__file__).parent
ROOT = TESTS.parent
DOCS, EXAMPLES = ROOT / "docs", ROOT / "examples"
SHARED = ROOT.parent / "shared"
