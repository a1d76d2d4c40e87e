"""The text model's time and memory on a large simulated corpus.

Each document is a Reuters article with a random fifth of its words dropped, and ten words from a
long-tailed vocabulary of a million added.
"""

import json
import resource
import time

import numpy as np
import pandas as pd
from datasets import workflow_file

from trisim.data.corpus import Corpus
from trisim.ordering.features import build_features
from trisim.ordering.methods import make_orderer


def simulated(articles: pd.Series, rng: np.random.Generator) -> list[str]:
    words = {text: np.array(text.split(), object) for text in articles.unique()}
    rare = np.array([f"{number:05x}" for number in range(2**20)], object)
    added = (len(rare) ** rng.random((len(articles), 10))).astype(int)
    return [
        " ".join([*words[text][rng.random(len(words[text])) < 0.8], *rare[extra]])
        for text, extra in zip(articles, added, strict=True)
    ]


def timed(action) -> float:
    began = time.process_time()
    action()
    return time.process_time() - began


def report(documents: int) -> None:
    """Time and memory on a large simulated corpus."""
    corpus = pd.read_parquet(workflow_file("results/ordering/interest/corpus.parquet"))
    keywords = json.loads(workflow_file("results/ordering/interest/keywords.json").read_text())
    rng = np.random.default_rng(0)
    corpus = corpus.astype({"text": object}).iloc[rng.integers(len(corpus), size=documents)]
    texts, labels = simulated(corpus["text"], rng), corpus["label"].to_numpy(bool)

    began = time.process_time()
    features = build_features(Corpus.from_frame({"text": texts}), keywords)
    stored = sum(array.nbytes for array in features.to_arrays().values())
    print(f"{documents:,} documents, {features.counts.nnz / documents:.0f} terms each")
    print(f"features: {time.process_time() - began:.0f} s, {stored / 1e9:.2f} GB")

    orderer = make_orderer("text", features)
    for answers in 10, 5000:
        while orderer.count < answers:
            orderer.answer_next(min(answers - orderer.count, 1 + orderer.count), labels)
        seconds = np.median([timed(lambda: orderer.answer_next(1, labels)) for _ in range(15)])
        print(f"next task after {answers:,} answers: {seconds:.3f} s")
    fresh = make_orderer("text", features)
    fresh.tell(orderer.tasks, orderer.labels)
    print(f"the same, learning them all afresh: {timed(fresh.next):.3f} s")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")
