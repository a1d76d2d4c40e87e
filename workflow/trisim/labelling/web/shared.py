"""What the server's threads share."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock, Thread
from typing import cast

from flask import current_app

from trisim.core.errors import InputError
from trisim.labelling.api import LabellingQueue
from trisim.labelling.links import Links


class Shared:
    def __init__(self, queue: LabellingQueue) -> None:
        self.queue = queue
        self.links = Links(queue)
        self.last_to_answer: int | None = None  # a link
        self._catching_up = Lock()

    def refit(self) -> None:
        with _logging_problems():
            self.links.refit()

    def catch_up_later(self) -> None:
        """Put suggested keywords to use and refit, while labellers carry on."""
        Thread(target=self._catch_up, daemon=True).start()

    def _catch_up(self) -> None:
        with self._catching_up, _logging_problems():
            if self.queue.add() != (0, 0) or self.last_to_answer is None:
                self.links.refit(wait=True)


@contextmanager
def _logging_problems() -> Iterator[None]:
    """For work that no request waits for."""
    try:
        yield
    except (InputError, OSError) as error:
        logging.getLogger(__name__).warning("%s", sentence(error))


def shared() -> Shared:
    return cast(Shared, current_app.extensions["trisim"])


def sentence(error: Exception) -> str:
    return str(error)[:1].upper() + str(error)[1:]
