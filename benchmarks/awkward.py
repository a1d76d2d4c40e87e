"""Whole commands on simulated inputs of awkward shapes: `python benchmarks/awkward.py [PATTERN]`.

Each runs in this process, so without start-up, on a small input and on two large ones. Times are
CPU seconds. The last input is four times the one before, so a growth well above 4 is superlinear.
"""

import io
import json
import re
import sqlite3
import sys
import tempfile
from contextlib import chdir, closing, redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from clock import now
from generated import simulated_ratings

import trisim
from trisim import cli
from trisim.io.write import write_table
from trisim.labelling.served import ServedQueue
from trisim.labelling.store import schema
from trisim.labelling.web.server import make_app

SIZES = 2_000, 50_000, 200_000  # answers; a tenth as many documents


def crowd(answers, workers, per_task, labels=3):
    """Each task goes to a run of neighbouring workers, who know 70% of the answers."""
    rng = np.random.default_rng(7)
    task, seat = np.divmod(np.arange(answers), per_task)
    truth, first = (rng.integers(n, size=task[-1] + 1)[task] for n in (labels, workers))
    answer = np.where(rng.random(answers) < 0.7, truth, rng.integers(labels, size=answers))
    return pd.DataFrame({"worker": (first + seat) % workers, "task": task, "answer": answer})


def texts(count, words):
    drawn = np.random.default_rng(7).zipf(1.2, (count, words)) % 50_000
    return [" ".join(map("w{}x".format, row)) for row in drawn.tolist()]


def saved(content, name):
    Path(name).write_text(content) if isinstance(content, str) else write_table(content, name)
    return name


def votes(n):
    usual, out = crowd(n, 300, 5), "--out out.csv --workers-out workers.csv"
    sets = usual["answer"].astype(str) + '", "x' + (usual["task"] % 60).astype(str)
    for name, table in {
        "two answers a worker": crowd(n, n // 2, 3),
        "three workers": crowd(n, 3, 3),
        "20 tasks": crowd(n, n // 20, n // 20),
        "1,000 workers a task": crowd(n, 1000, 1000),
        "every worker twice": pd.concat([usual, usual.assign(worker=usual["worker"] + 300)]),
        "30 labels": crowd(n, 2000, 5, 30),
        "as many labels as tasks": crowd(n, 300, 5, n // 5),
        "sets of 63 labels": usual.assign(answer='["' + sets + '"]'),
        "ids of 500 characters": usual.assign(task="/long" * 100 + usual["task"].astype(str)),
    }.items():
        yield f"vote, {name}", f"vote {saved(table, 'in.csv')} {out}"
    saved(usual.assign(answer=usual["answer"] + usual.index % 997 / 997), "in.csv")
    for scale in "ordinal", "interval":
        yield f"vote, 3,000 levels, {scale}", f"vote in.csv --scale {scale} {out}"
    saved(usual.drop_duplicates("task")[["task", "answer"]], "gold.csv")
    yield "vote, gold for every task", f"vote {saved(usual, 'in.csv')} --gold gold.csv {out}"
    yield "vote --report", f"vote in.csv --report out.html {out}"
    yield "vote, to a workbook", "vote in.csv --out out.xlsx"
    yield "Consensus", partial(trisim.Consensus().fit, usual)
    for worker, own in crowd(n, n // 200, 5).groupby("worker"):
        saved(own[["task", "answer"]], f"files/{worker}.csv")
    yield "vote, a file for each 200 answers", f"vote files {out}"


def readers(n):
    usual = crowd(n, 300, 5).astype(str)
    worker, task, answer = (usual[role] for role in usual)
    choice = [{"from_name": "kind", "type": "choices", "value": {"choices": [a]}} for a in answer]
    given = [{"completed_by": int(w), "result": [c]} for w, c in zip(worker, choice, strict=True)]
    studio = [{"id": i, "data": {"n": i}, "annotations": given[i : i + 5]} for i in range(0, n, 5)]
    turk = {"HITId": "H" + task, "WorkerId": worker, "AssignmentStatus": "Approved"}
    turk |= {f"Input.field{i}": task + " some text" for i in range(10)}
    turk |= {"Answer.taskAnswers": '[{"kind": {"label": "' + answer + '"}}]'}
    toloka = {"INPUT:url": task, "OUTPUT:kind": answer, "ASSIGNMENT:worker_id": worker}
    toloka |= {"ASSIGNMENT:status": "APPROVED"}
    wide = crowd(n, n // 100, n // 100).pivot(index="task", columns="worker", values="answer")
    for name, content in {
        "label-studio.json": json.dumps(studio),
        "mturk.csv": pd.DataFrame(turk),
        "toloka.csv": pd.DataFrame(toloka),
        "lines.jsonl": usual.to_json(orient="records", lines=True),
        "long.xlsx": usual,
        "100-rows-of-raters.csv": wide.add_prefix("rater").reset_index(),
        "100-rows-of-names.csv": wide.add_prefix("ann").reset_index(),
        "100-columns-of-tasks.csv": wide.T.add_prefix("q").reset_index(),
    }.items():
        yield f"read {name}", partial(trisim.read_triplets, saved(content, name))
    record = (
        "TY  - JOUR\nTI  - Part {}\n" + "AU  - Doe, J.\nKW  - ships\n" * 6 + "AB  - {}\nER  - \n"
    )
    saved("\n".join(record.format(*row) for row in enumerate(texts(n // 10, 200))), "in.ris")
    yield "read RIS", partial(trisim.read_corpus, "in.ris")


def lists(n):
    for name, (workers, tasks) in {
        "3 ratings a worker": (n // 3, 500),
        "50 workers": (50, n // 10),
        "sparse both ways": (n // 5, n // 5),
    }.items():
        saved(ratings := simulated_ratings(workers=workers, tasks=tasks, count=n), "in.csv")
        yield f"recommend, {name}", "recommend in.csv --out out.csv"
    saved(new := ratings.head(n // 10).assign(worker=lambda t: t.index // 5 + n), "new.csv")
    yield "recommend --for", "recommend in.csv --for new.csv --out out.csv"
    model = trisim.Recommender("none").fit(ratings)
    yield "Recommender, one newcomer", partial(model.recommend, ratings=new.head(5))


def queue(n):
    corpus = pd.DataFrame(
        {"id": [f"{i:0100}" for i in range(n // 10)], "text": texts(n // 10, 300)}
    )
    saved(corpus.assign(**{f"field{i}": "some text" for i in range(20)}), "in.csv")
    yield "order start", "order start queue in.csv --answers 3 --question Ships?"
    yield "order ask", f"order ask queue --size {n // 100} --out ask.csv"
    asked = crowd(n // 100, n // 200, 1, n // 100).astype(str)
    asked["keywords"] = "w" + asked.pop("answer") + "x, w1" + asked["task"] + "*, w2x w3x"
    yield "order add --keywords", f"order add queue --keywords {saved(asked, 'asked.csv')}"
    for name in "a.csv", "a.xlsx", "a.tsv", "a.json", "b.csv --platform mturk":
        yield f"order next --out {name}", f"order next queue --size {n // 50} --out {name}"
    answers = crowd(3 * len(corpus) // 2, 200, 3, 2).join(corpus, on="task").drop(columns="task")
    yield "order record", f"order record queue {saved(answers, 'answers.csv')}"
    saved(answers.assign(text=answers["text"].str.replace(" ", "  ")), "again.csv")
    yield "order record, respaced", "order record queue again.csv"
    for name in "c.csv", "c.xlsx", "c.parquet", "c.ris":
        yield f"order export --all --out {name}", f"order export queue --all --out {name}"
    yield "order export --answers", "order export queue --answers --out d.csv"
    with ServedQueue("queue") as opened:
        opened.prepare_links([], "ann")
        lead, ann = (f"/{token}/" for token in opened.tokens().values())
        client = make_app(opened).test_client()
        yield "order serve, the first task", partial(client.post, f"{ann}task")
        yield "order serve, the task again", partial(client.post, f"{ann}task")
        yield "order serve, the lead's page", partial(client.get, lead)
        yield "order serve, export", partial(client.get, f"{lead}lead/export")
    with closing(sqlite3.connect("old")) as db, db:
        db.executescript(schema.VERSION_1)
        settings = {"method": '"text"', "seed": "0", "columns": "[]"}
        db.executemany("INSERT INTO settings VALUES (?, ?)", settings.items())
        db.executemany("INSERT INTO documents VALUES (?, ?, '', ?)", corpus.itertuples())
    yield "order status, upgrading version 1", "order status old"


def seconds(job):
    start = now()
    with redirect_stderr(io.StringIO()) as said, redirect_stdout(said):
        failed = cli.main(job.split()) if isinstance(job, str) else job() is None
    assert not failed, said.getvalue()
    return now() - start


def times(jobs, size):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        return {name: seconds(job) for name, job in jobs(size)}


if __name__ == "__main__":
    for jobs in votes, readers, lists, queue:
        if re.search("".join(sys.argv[1:]), jobs.__name__):
            times(jobs, SIZES[0])  # imports, and loads the compiled loops
            found = pd.DataFrame({size: times(jobs, size) for size in SIZES})
            print(found.assign(growth=found[SIZES[2]] / found[SIZES[1]]).round(2), flush=True)
