from npuscope.machine.reference import reference_page
from paths import DOCS


def test_the_reference_page_matches_the_instruction_table():
    assert (DOCS / "instructions.md").read_text("utf-8") == reference_page()
