"""A corpus and its keywords, as the clean files that the study starts from."""

import json
from pathlib import Path

import pandas as pd

from trisim.core.errors import InputError, naming
from trisim.io.corpus import read_corpus
from trisim.io.keywords import read_keywords
from trisim.io.write import write_outputs
from trisim.studies.archives import checked_file
from trisim.studies.ordering import FEATURE_PREFIX
from trisim.studies.ordering.config import CorpusDataset, KeywordSource
from trisim.studies.ordering.public_formats import CATEGORISED, read_empath


def ingest(
    name: str, dataset: CorpusDataset, files: list[Path], corpus: Path, keywords: Path
) -> None:
    """From the files of the data set's sources, write its documents and its list of keywords."""
    with naming(f"ordering.datasets.{name}"):
        parts = [_documents(files[0], dataset, member) for member in dataset.members or [None]]
        documents = pd.concat(parts, ignore_index=True)
        if documents["label"].nunique() < 2:
            raise InputError("the study needs both positive and negative documents")
        words = _keywords(files[1], dataset.keywords) if dataset.keywords else []
    write_outputs({corpus: documents, keywords: json.dumps(words)})


def _documents(file: Path, dataset: CorpusDataset, member: str | None) -> pd.DataFrame:
    """`id`, `text`, `label` and any features, whose names are prefixed."""
    with checked_file(file, dataset.source.sha256, member) as path:
        if dataset.format in CATEGORISED:
            table = CATEGORISED[dataset.format](path)
            labels = [dataset.positive in categories for categories in table["categories"]]
            return table[["id", "text"]].assign(label=labels)
        options = dataset.model_dump(include={"label", "features", "id", "text", "encoding"})
        corpus = read_corpus(path, **options)
    features = None if corpus.features is None else corpus.features.add_prefix(FEATURE_PREFIX)
    return pd.concat([corpus.documents.astype({"label": bool}), features], axis=1)


def _keywords(file: Path, keywords: KeywordSource) -> list[str]:
    with checked_file(file, keywords.source.sha256, keywords.member) as path:
        if keywords.categories:
            return read_empath(path, keywords.categories)
        return read_keywords(path).keywords
