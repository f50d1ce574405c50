"""A long paste stands in the draft as one character, so that it is quick to draw and to delete."""

from __future__ import annotations

import re

from prompt_toolkit.formatted_text.utils import fragment_list_to_text
from prompt_toolkit.layout.processors import Processor, Transformation, TransformationInput
from prompt_toolkit.layout.utils import explode_text_fragments

from lc_shared.text import plural

LONGEST_PASTE = 4000
LONGEST_DRAFT = 16_000
KEPT_ENDS = 200
_FIRST_MARK = 0x10F000  # The end of the last private-use plane, which no keyboard types.
_MARK = re.compile("[\U0010f000-\U0010fffd]")


class Folds(Processor):
    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._labels: dict[str, str] = {}

    def of_paste(self, text: str, draft: str) -> str:
        fits = len(text) <= LONGEST_PASTE and len(draft) + len(text) <= LONGEST_DRAFT
        return text if fits else self._fold(text)

    def of_draft(self, draft: str) -> str:
        """Its ends stay in view: one may hold a command, and the other is where the user types."""
        if len(draft) <= LONGEST_DRAFT:
            return draft
        return draft[:KEPT_ENDS] + self._fold(self.unfold(draft[KEPT_ENDS:-KEPT_ENDS])) + draft[-KEPT_ENDS:]

    def unfold(self, draft: str) -> str:
        return _MARK.sub(lambda mark: self._texts.get(mark[0], mark[0]), draft)

    def labelled(self, draft: str) -> str:
        return _MARK.sub(lambda mark: self._labels.get(mark[0], mark[0]), draft)

    def apply_transformation(self, line: TransformationInput) -> Transformation:
        text = fragment_list_to_text(line.fragments)
        labels = {m.start(): self._labels[m[0]] for m in _MARK.finditer(text) if m[0] in self._labels}
        if not labels:
            return Transformation(line.fragments)
        return Transformation(
            [
                ("reverse dim", labels[column]) if column in labels else fragment
                for column, fragment in enumerate(explode_text_fragments(line.fragments))
            ],
            lambda column: column + sum(len(label) - 1 for at, label in labels.items() if at < column),
        )

    def _fold(self, text: str) -> str:
        if not _MARK.match(mark := chr(_FIRST_MARK + len(self._texts))):
            return text  # All 4,094 marks are taken.
        lines = plural(text.rstrip("\n").count("\n") + 1, "line")
        self._texts[mark], self._labels[mark] = text, f"[{lines}, {len(text):,} characters]"
        return mark
