"""The `FileQueue` class, with which the commands write batches and exports and read answers."""

import hashlib
import html
import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from trisim.core.errors import InputError, parameter
from trisim.core.outputs import TABLE_SUFFIXES, check_outputs, local_path
from trisim.data.cells import as_text, to_numbers, yes_no
from trisim.data.corpus import Corpus
from trisim.data.table import Table
from trisim.io.keywords import Suggestion
from trisim.io.ownership import bare_table
from trisim.io.table import read_table
from trisim.io.write import to_csv, write_outputs
from trisim.labelling import contents, exports
from trisim.labelling.api import ANSWER_COLUMNS, BATCH_COLUMNS, LabellingQueue
from trisim.labelling.recording import Receipt, Sheet
from trisim.labelling.results import with_standard_columns
from trisim.labelling.store.votes import majority

Export = Literal["labels", "all", "answers", "positives"]


class FileQueue(LabellingQueue):
    """A queue that reads and writes files, and never overwrites a file with unrecorded work."""

    def add_corpus(
        self, corpus: Corpus | None, suggestions: list[Suggestion], prefix: str
    ) -> contents.Change:
        """Add documents and keywords as `add` does, and return details for the command to print."""
        return contents.change(self._lender, corpus, suggestions, prefix)

    def count_likely_duplicates(self) -> int:
        """Count the likely duplicates, or return 0 if the user chose to keep duplicates."""
        with self._lender.reading() as db:
            if db.settings["keep_duplicates"]:
                return 0
        return len(self.duplicates(likely=True))

    def remember_columns(self, **named: str) -> None:
        """Store the corpus's id and text column names, so `record` can read that file later."""
        with self._lender.writing() as db:
            db.settings.update(named_columns=named)

    def record_table(
        self, table: Table, labeller: str | None, replace: bool, partial: bool, **reading: Any
    ) -> Receipt:
        """Record the answers in a table that was read from a file.

        It may be a completed batch, a platform's results, an edited export or a labelled corpus.
        """
        try:
            with self._lender.writing() as db:
                table = with_standard_columns(db, table, files_are_workers=not labeller, **reading)
                return Sheet(db, table, labeller).record(replace, partial)
        except InputError as error:
            raise InputError(f"{error} Nothing was recorded.") from None

    def write_batch(self, out: str, platform: str | None, **terms: Any) -> pd.DataFrame:
        """Write the next batch, and return it. If it cannot be written, nothing stays on loan."""
        upload, batch = self._upload(out, platform), self.next(**terms)
        try:
            self._write(out, upload(batch[["id", "text"]]) if upload else batch)
        except BaseException:
            if len(batch):
                self.release(batch.attrs["batch"])
            raise
        return batch

    def write_asking(self, out: str, platform: str | None, size: int) -> None:
        """Write a file of tasks that ask workers to suggest keywords."""
        upload, tasks = self._upload(out, platform), self.ask(size)
        self._write(out, upload(tasks[["id", "question"]]) if upload else tasks)

    def write_export(self, out: str | Path, rows: Export) -> pd.DataFrame:
        """Write one kind of export as a table or as RIS, and return the table."""
        self._check(out, TABLE_SUFFIXES if rows == "answers" else (*TABLE_SUFFIXES, ".ris"))
        if rows in ("answers", "positives"):
            table = self.answers() if rows == "answers" else self.positives()
        else:
            table = self.export(unlabelled=rows == "all")
        if Path(out).suffix.lower() != ".ris":
            self._write(out, table)
            return table
        if rows == "positives":  # RIS also needs their labels
            labelled = self.export()
            table = labelled[labelled["id"].isin(table["id"])].assign(duplicate_of="")
        with self._lender.reading() as db:
            text = exports.to_ris(db, table)
        self._write(out, text)
        return table

    def write(self, out: str, content: pd.DataFrame | str) -> None:
        """Write any table or HTML page, unless that would overwrite unrecorded work."""
        self._check(out, (".html",) if isinstance(content, str) else TABLE_SUFFIXES)
        self._write(out, content)

    def _upload(self, out: str, platform: str | None) -> Callable[[pd.DataFrame], str] | None:
        """Check the output's name, and return the formatter for its platform, if it has one."""
        suffix = Path(out).suffix.lower()
        platform = platform or _PLATFORM_OF_SUFFIX.get(suffix)
        wanted, upload = _UPLOADS[platform] if platform else (suffix, None)
        if suffix != wanted:
            option = parameter("platform")
            raise InputError(f"{option} {platform} needs a name that ends in {wanted}.")
        self._check(out, (*TABLE_SUFFIXES, *_PLATFORM_OF_SUFFIX))
        return upload

    def _write(self, out: str | Path, content: pd.DataFrame | str) -> None:
        write_outputs({out: content})
        digest = _digest(out)
        with suppress(OSError), self._lender.writing() as db:  # the queue may be read-only
            db.remember_output(digest)

    def _check(self, out: str | Path, suffixes: tuple[str, ...]) -> None:
        check_outputs([out], [self.path], suffixes)
        if not local_path(out).exists() or not local_path(out).stat().st_size:
            return
        digest = _digest(out)
        with self._lender.reading() as db:
            if db.is_output(digest):
                return
        with suppress(InputError):
            if self._holds_nothing_new(out):
                return
        raise InputError(
            f"{out} exists, and may hold work that the queue lacks. "
            "Choose another name, or remove it once its work is in the queue."
        )

    def _holds_nothing_new(self, path: str | Path) -> bool:
        """Whether a file is safe to overwrite: a batch or export with no unrecorded edits."""
        sheets = [BATCH_COLUMNS, [*BATCH_COLUMNS, "worker"], ANSWER_COLUMNS]
        if (table := bare_table(path, sheets)) is not None:
            if table.cells.empty:
                return True
            with self._lender.reading() as db:
                return Sheet(db, with_standard_columns(db, table)).is_recorded()
        cells = read_table(path).cells
        if list(cells)[:6] != exports.LABEL_COLUMNS or not bare_table(path, [list(cells.columns)]):
            return False
        now = self.export(unlabelled=True).set_index("id").reindex(cells["id"])
        votes = (to_numbers(cells[name]).fillna(0) for name in ("no", "yes"))
        voted = pd.Series(map(majority, *votes), cells.index, float)
        labels, current = yes_no(cells["label"]), now["label"].astype(float).to_numpy()
        is_typed = (cells["label"] != "") & (labels != voted) & (labels != current)
        return not is_typed.any() and all(
            name in now and as_text(cells[name]).tolist() == as_text(now[name]).tolist()
            for name in cells.columns[5:]
        )


def _digest(path: str | Path) -> str:
    with local_path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _toloka(tasks: pd.DataFrame) -> str:
    """Write Toloka's TSV, with INPUT: headers. Line breaks are unsafe there, so become spaces."""
    return to_csv(tasks.replace(r"[\t\r\n]+", " ", regex=True).add_prefix("INPUT:"), separator="\t")


def _label_studio(tasks: pd.DataFrame) -> str:
    """Write JSON, since Label Studio's CSV import would turn the id 007 into 7."""
    data = [{"data": task} for task in tasks.to_dict("records")]
    return json.dumps(data, ensure_ascii=False, indent=1) + "\n"


def _mechanical_turk(tasks: pd.DataFrame) -> str:
    """Write Mechanical Turk's and Turkle's CSV. Cells are pasted into HTML, so are escaped."""

    def as_html(text: str) -> str:
        # Escape a leading = or the like, or `to_csv` would add an apostrophe that workers see.
        escaped = re.sub("^[-=+@']", lambda found: f"&#{ord(found[0])};", html.escape(text))
        return "<br>".join(escaped.splitlines())

    return to_csv(tasks.map(as_html))


_UPLOADS = {
    "toloka": (".tsv", _toloka),
    "label-studio": (".json", _label_studio),
    "mturk": (".csv", _mechanical_turk),
}
_PLATFORM_OF_SUFFIX = {".tsv": "toloka", ".json": "label-studio"}
