"""Findings that someone has reviewed and accepted: in a launch file, or in a comment beside the line."""

import re
from collections.abc import Iterator, Mapping, Sequence

from npuscope.criteria import Waiver
from npuscope.machine.trace import Finding
from npuscope.support.translation import tr

_COMMENT = re.compile(r"(?:#|//|/\*).*?\bnpuscope\s*[:：]\s*waive\b(.*?)(?:\*/|$)", re.IGNORECASE)
_KINDS_AND_REASON = re.compile(r"([\w\s,，-]+)[:：]\s*(\S.*)")
_COMMENT_STARTS = ("# ", "#npuscope", "//", "/*")


class Waivers:
    def __init__(self, listed: Sequence[Waiver], sources: Mapping[str, str]) -> None:
        self._listed = listed
        self._lines = {file: text.split("\n") for file, text in sources.items()}

    def reason(self, finding: Finding) -> str | None:
        """Why the finding is waived, if it is. Either of its lines may say so."""
        for file, line in _places(finding):
            source = "".join(self._lines.get(file, [])[line - 1 : line])
            for waiver in self._listed:
                if waiver.kind == finding.kind and waiver.covers(file, line, source):
                    return waiver.reason
        for comment in self._comments(finding):
            parts = _KINDS_AND_REASON.fullmatch(comment)
            if parts and finding.kind in re.split(r"[\s,，]+", parts[1].lower()):
                return parts[2]
        return None

    def hint(self, finding: Finding) -> str:
        """A sentence for a finding whose line has a waiver that does not hold."""
        if next(self._comments(finding), None) is None:
            return ""
        return tr(
            'The waiver beside it must name this kind and a reason: "npuscope: waive {kind}: why".',
            kind=finding.kind,
        )

    def _comments(self, finding: Finding) -> Iterator[str]:
        """What follows `npuscope: waive`, on the finding's lines and in the comments right above them."""
        for file, line in _places(finding):
            lines = self._lines.get(file, [])[:line]
            for above, text in enumerate(reversed(lines)):
                if above and not text.lstrip().startswith(_COMMENT_STARTS):
                    break
                if found := _COMMENT.search(text):
                    yield found[1].strip()


def _places(finding: Finding) -> Iterator[tuple[str, int]]:
    yield finding.file, finding.line
    if finding.other_line is not None:
        yield getattr(finding, "other_file", None) or finding.file, finding.other_line
