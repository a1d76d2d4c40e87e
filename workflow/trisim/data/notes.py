"""What was guessed, dropped or merged on the way in."""

import warnings
from typing import NamedTuple

from trisim.core.errors import InputWarning
from trisim.core.wording import count, escaped


class Note(NamedTuple):
    text: str
    risky: bool = False  # it could mean a wrong result
    of_folder: bool = False  # it is about the files together, and not the one that carries it


class Notes(list[Note]):
    """A command prints them all. Python callers are warned of the risky ones."""

    def add(self, text: str, *, risky: bool = False) -> None:
        self.append(Note(escaped(text), risky))

    def add_count(self, template: str, number: int, noun: str, *, risky: bool = False) -> None:
        """Add `template` with '3 rows', say, in place of {}. A count of 0 is not worth a note."""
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
