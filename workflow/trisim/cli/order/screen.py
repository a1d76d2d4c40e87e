"""The labelling screen: one document on the screen, and one key for each answer."""

import curses
import os
import unicodedata
from contextlib import suppress

from trisim.cli.order.shared import printable
from trisim.core.errors import InputError
from trisim.labelling.session import RENEWAL_SECONDS, Session, Task, highlighted
from trisim.labelling.store.votes import Outcome

_ANSWERS: dict[object, Outcome] = {"y": "yes", "1": "yes", "n": "no", "0": "no", "s": "skip"}
_KEYS = "y yes   n no   s skip   u undo   q quit"
_LONGEST_LINE = 100  # longer ones are hard to read


def check_terminal() -> None:
    if not (os.isatty(0) and os.isatty(1)):
        raise InputError("`label` needs a terminal. In a script, use `next` and `record`.")
    try:
        curses.setupterm(fd=1)
    except curses.error as error:
        raise InputError(f"cannot draw on this terminal ({error}). Set TERM=xterm.") from None


def show(session: Session) -> None:
    """Take over the terminal until the labeller quits."""
    session.advance()  # may be slow, so before the screen is cleared
    curses.wrapper(lambda window: Screen(window, session).run())


class Screen:
    def __init__(self, window: curses.window, session: Session) -> None:
        self.window = window
        self.session = session
        self.shown: Task | None = None
        self.notice = ""
        self.top = 0  # the first line in view
        self.page = 1
        self.progress = session.progress()
        self.highlight = curses.A_REVERSE
        with suppress(curses.error):  # a plain terminal has neither colours nor a hidden cursor
            curses.use_default_colors()
            curses.init_pair(1, curses.COLOR_BLACK, curses.COLOR_YELLOW)
            self.highlight = curses.color_pair(1)
            curses.curs_set(0)

    def run(self) -> None:
        acted = True
        while os.isatty(0):  # false once the connection has dropped
            task, self.progress = self.session.advance(), self.session.progress()
            if task != self.shown:
                if self.shown and not acted:
                    self.notice = "You were away, and someone else has taken that task."
                self._turn_to(task)
            self._draw()
            if (key := self._key(RENEWAL_SECONDS)) in ("q", "\x04"):
                return
            self._act(key)
            acted = key in (*_ANSWERS, *self.progress.reasons, "u")

    def _act(self, key: str | int | None) -> None:
        moves: dict[str | int | None, int] = {
            " ": self.page, curses.KEY_NPAGE: self.page, curses.KEY_DOWN: 1,
            "b": -self.page, curses.KEY_PPAGE: -self.page, curses.KEY_UP: -1,
        }  # fmt: skip
        self.top += moves.get(key, 0)
        reason = self.progress.reasons.get(str(key), "")
        if (reason or key in _ANSWERS) and self.shown is not None:
            outcome = _ANSWERS.get(key, "no")
            self.session.answer(self.shown.loan, outcome, reason=reason)
            self.notice = f"{self.shown.id}: {outcome}  {reason}"
        elif key == "u":
            if task := self.session.last():
                self.session.undo(task.loan)
            self.notice = f"{task.id}: undone, was {task.outcome}" if task else "Nothing to undo."

    def _turn_to(self, task: Task | None) -> None:
        self.shown, self.top = task, 0
        # An answer typed before the document is drawn cannot be about it.
        early = list(iter(lambda: self._key(0), None))
        for key in reversed(early):
            if key in ("q", "u"):
                curses.unget_wch(key)

    def _key(self, seconds: float) -> str | int | None:
        self.window.timeout(int(1000 * seconds))
        try:
            key = self.window.get_wch()
        except curses.error:
            return None
        if key == "\x1b":  # drop the rest of an escape sequence, or it could count as an answer
            curses.flushinp()
        return unicodedata.normalize("NFKC", key).lower() if isinstance(key, str) else key

    def _draw(self) -> None:
        self.window.erase()
        rows, columns = self.window.getmaxyx()
        question, _, documents, labelled, positives, _, reasons = self.progress
        progress = f"{labelled:,} of {documents:,} labelled, {positives:,} positive"
        self._line(0, f"{self.shown.id}   {progress}" if self.shown else progress, curses.A_BOLD)
        self._line(1, question)
        if self.shown is not None:
            fields = "".join(f"\n{name}: {cell}" for name, cell in self.shown.fields.items())
            text = printable((self.shown.text or "(no text)") + (fields and f"\n{fields}"), "\n")
        else:
            text = "No task is left for you: each is labelled, on loan, tied or skipped."
        lines = wrap(text, max(2, min(columns - 1, _LONGEST_LINE)))
        menu = printable("   ".join(f"{key} no: {reason}" for key, reason in reasons.items()))
        for line in reversed(wrap(menu, max(2, columns - 1)) if menu else []):
            rows -= 1
            self._line(rows, menu[line.start : line.stop])
        self.page = max(1, rows - 5)
        self.top = max(0, min(self.top, len(lines) - self.page))
        self._body(text, lines[self.top : self.top + self.page])
        if (below := len(lines) - self.top - self.page) > 0:
            self._line(rows - 3, f"-- {below:,} more below: space scrolls, b goes back --")
        self._line(rows - 2, self.notice)
        self._line(rows - 1, _KEYS, curses.A_BOLD)
        self.window.refresh()

    def _body(self, text: str, lines: list[range]) -> None:
        keywords = self.progress.keywords if self.shown else ()
        for row, line in enumerate(lines, 2):
            with suppress(curses.error):  # the window is too small
                self.window.move(row, 0)
                for piece, is_keyword in highlighted(text, keywords, line.start, line.stop):
                    self.window.addstr(piece, self.highlight if is_keyword else curses.A_NORMAL)

    def _line(self, row: int, text: str, style: int = curses.A_NORMAL) -> None:
        with suppress(curses.error):
            self.window.addnstr(row, 0, printable(text), self.window.getmaxyx()[1] - 1, style)


def width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def wrap(text: str, columns: int) -> list[range]:
    """Break a text into lines, after a space or a wide character. Give each line's positions."""
    lines = []
    start = last_break = used = 0
    for at, character in enumerate(text):
        if character == "\n":
            lines.append(range(start, at))
            start, used = at + 1, 0
            continue
        cells = width(character)
        while used + cells > columns and at > start:
            end = last_break if last_break > start else at
            lines.append(range(start, end))
            start, used = end, sum(map(width, text[end:at]))
        used += cells
        if character == " " or cells == 2:
            last_break = at + 1
    return [*lines, range(start, len(text))]
