"""Reads the documents and keywords from which the ordering study starts."""

import csv
import json
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from trisim.core.errors import InputError
from trisim.io.corpus import read_corpus
from trisim.io.keywords import read_keywords
from trisim.studies.archives import checked_file
from trisim.studies.config import CorpusDataset
from trisim.studies.ordering import FEATURE_PREFIX


def ingest(dataset: CorpusDataset, files: list[Path]) -> tuple[pd.DataFrame, str]:
    """Read a data set's files, and return its documents and a JSON list of its keywords."""
    parts = [_documents(files[0], dataset, member) for member in dataset.members or [None]]
    documents, words = pd.concat(parts, ignore_index=True), []
    if documents["label"].nunique() < 2:
        raise InputError("the study needs both positive and negative documents")
    if keywords := dataset.keywords:
        with checked_file(files[1], keywords.source.sha256, keywords.member) as path:
            categories = keywords.categories
            words = read_empath(path, categories) if categories else read_keywords(path).keywords
    return documents, json.dumps(words)


def _documents(file: Path, dataset: CorpusDataset, member: str | None) -> pd.DataFrame:
    """Read documents as `id`, `text`, `label` and feature columns, marked by FEATURE_PREFIX."""
    with checked_file(file, dataset.source.sha256, member) as path:
        if dataset.format != "table":
            table = read_categorised(path, dataset.format)
            labels = [dataset.positive in categories for categories in table["categories"]]
            return table[["id", "text"]].assign(label=labels)
        options = dataset.model_dump(include={"label", "features", "id", "text", "encoding"})
        corpus = read_corpus(path, **options)
    features = None if corpus.features is None else corpus.features.add_prefix(FEATURE_PREFIX)
    return pd.concat([corpus.documents.astype({"label": bool}), features], axis=1)


def read_categorised(path: Path, layout: str) -> pd.DataFrame:
    """Read each document's `id`, `text` and `categories` from an Orange or GoEmotions file."""
    table = pd.read_csv(
        path,
        sep="\t",
        quoting=csv.QUOTE_NONE,
        dtype=str,
        keep_default_na=False,
        names=["categories", "text"] if layout == "orange" else ["text", "categories", "id"],
        skiprows=3 if layout == "orange" else 0,
    )
    if layout == "orange":
        table = table[table["categories"] != ""]
        table["id"] = [f"{path.stem}-{row}" for row in range(1, len(table) + 1)]
    return table.assign(categories=table["categories"].str.split(","))


def read_empath(path: Path, categories: Sequence[str]) -> list[str]:
    """Read the words of the given categories from Empath's lexicon, where `_` means a space."""
    lines = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())
    lexicon = {category: words for category, *words in lines}
    if unknown := [category for category in categories if category not in lexicon]:
        raise InputError(f"{path.name} has no category {unknown[0]!r}")
    return [word.replace("_", " ") for category in categories for word in lexicon[category]]
