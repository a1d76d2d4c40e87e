"""Notes that tell the user what was guessed, dropped or merged while their input was read."""

import warnings
from typing import NamedTuple

from trisim.core.errors import InputWarning
from trisim.core.wording import count, escaped


class Note(NamedTuple):
    text: str
    risky: bool = False  # True if the guess or change could make a result wrong
    of_folder: bool = False  # True if the note is about the whole input, and not about one file


class Notes(list[Note]):
    """The notes on one input. Commands print them all, and Python warns of the risky ones."""

    def add(self, text: str, *, risky: bool = False) -> None:
        self.append(Note(escaped(text), risky))

    def add_count(self, template: str, number: int, noun: str, *, risky: bool = False) -> None:
        """Add a note with a count such as '3 rows' in place of {}, unless the count is 0."""
        if number:
            self.add(template.format(count(int(number), noun)), risky=risky)

    @property
    def texts(self) -> list[str]:
        return [note.text for note in self]

    def warn(self, source: str = "") -> None:
        for note in self:
            if note.risky:
                message = f"{escaped(source)}: {note.text}" if source else note.text
                warnings.warn(message, InputWarning, stacklevel=4)
