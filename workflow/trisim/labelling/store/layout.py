"""How the rows of a corpus are stored, and how they become a corpus again."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from trisim.core.errors import InputError, parameter
from trisim.data.cells import as_text
from trisim.data.corpus import Corpus
from trisim.io.formats import ris


class Record(NamedTuple):
    id: str
    flags: str  # a "0" or "1" for each of the queue's 0/1 feature columns
    text: str
    title_length: int  # the text starts with the title
    fields: str  # the corpus's other cells, as a JSON object
    scores: str  # a JSON list with a number or null for each of the queue's score columns
    source: str  # the name of the file that it came from, if that is known
    original: str  # the record as RIS, if it came from a file of references

    @property
    def title(self) -> str:
        return self.text[: self.title_length]

    @property
    def abstract(self) -> str:
        return self.text[self.title_length :].strip()

    def exported_fields(self) -> dict[str, str]:
        """The fields, with an earlier round's label reworded so that it cannot pass for ours."""
        cells = ris.as_earlier(self.fields) if "trisim_" in self.fields else self.fields
        return dict(json.loads(cells))

    def shown_fields(self, names: Iterable[str]) -> dict[str, str]:
        """These fields as a person reads them. A JSON list, as of authors, is joined by "; "."""
        stored = json.loads(self.fields)
        shown = {name: stored[name] for name in names if stored.get(name)}
        for name, cell in shown.items():
            if cell.startswith('["'):
                with suppress(ValueError):
                    shown[name] = "; ".join(map(str, json.loads(cell)))
        return shown


class Layout(NamedTuple):
    """The names of a queue's 0/1 features, of its scores, and of its records' other fields."""

    columns: list[str]
    score_columns: list[str]
    fields: list[str]

    def records(self, corpus: Corpus, prefix: str) -> list[Record]:
        """Turn a corpus into records, and add any new names to this layout's `fields`."""
        if not isinstance(prefix, str):
            raise InputError(f"{parameter('prefix')} must be text, such as 'b-', not {prefix!r}.")
        features, size = pd.DataFrame(corpus.features, index=corpus.texts.index), len(corpus)
        if set(features.columns) != {*self.columns, *self.score_columns}:
            wanted = ", ".join([*self.columns, *self.score_columns]) or "none"
            raise InputError(f"new documents need exactly the queue's feature columns: {wanted}.")
        flags, width = features[self.columns].fillna(0), len(self.columns)
        for name in flags.columns[~flags.isin([0, 1]).all()]:
            raise InputError(f"this queue's feature {name!r} is 0 or 1. Give it no other number.")
        digits = (flags.to_numpy(np.uint8) + ord("0")).tobytes().decode()
        scores = features[self.score_columns].to_numpy(float)
        cells = {str(name): as_text(column).tolist() for name, column in corpus.fields.items()}
        self.fields.extend([name for name in cells if name not in self.fields])
        encode = json.JSONEncoder(ensure_ascii=False).encode
        fields = [
            encode({name: cell for name, cell in zip(cells, row, strict=True) if cell})
            for row in zip(*cells.values(), strict=True)
        ]
        numbers = np.where(np.isnan(scores), np.array(None), scores).tolist() if scores.size else []
        parts: list[list[Any]] = [
            [prefix + id for id in corpus.text_ids.tolist()],
            [digits[row * width : (row + 1) * width] for row in range(size)],
            corpus.texts.tolist(),
            [0] * size if corpus.titles is None else corpus.titles.str.len().tolist(),
            fields or ["{}"] * size,
            list(map(encode, numbers)) or ["[]"] * size,
            [""] * size if corpus.sources is None else corpus.sources.tolist(),
            [""] * size if corpus.originals is None else corpus.originals.tolist(),
        ]
        return list(map(Record, *parts))

    def corpus(self, records: Sequence[Record], with_fields: bool = True) -> Corpus:
        """Turn records into a corpus. Ranking needs neither their titles nor their fields."""
        digits = np.frombuffer("".join(record.flags for record in records).encode(), np.uint8)
        ones = digits.reshape(len(records), len(self.columns)) == ord("1")
        features = pd.DataFrame(ones, columns=self.columns, dtype=np.int8)
        if self.score_columns:
            scores = np.array([json.loads(record.scores) for record in records], float)
            features[self.score_columns] = scores.reshape(-1, len(self.score_columns))
        ids = pd.Index([record.id for record in records])
        texts = pd.Series([record.text for record in records], dtype=object)  # so none is copied
        used = features if features.shape[1] else None
        if not with_fields:
            return Corpus(ids, texts, used)
        cells = [json.loads(record.fields) for record in records]
        fields = pd.DataFrame(cells, columns=self.fields, dtype=str).fillna("")
        titles = pd.Series([record.title for record in records], dtype=object)
        return Corpus(ids, texts, used, fields=fields, titles=titles)
