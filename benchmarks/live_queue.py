"""Time the live queue on simulated documents.

    python benchmarks/live_queue.py commands [--documents N]
    python benchmarks/live_queue.py load [--documents N] [--labellers N] [--answers N] [--seconds N]
    python benchmarks/live_queue.py search [--documents N] [--japanese]

A document is 100 words, drawn from 100,000 by Zipf's law. One in a hundred is positive, and takes
a tenth of its words from a topic. Of the 100 keywords, 20 belong to that topic. In "Japanese", a
word is one to three kana or kanji, and there are no spaces.
"""

import argparse
import json
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, closing
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

import psutil

WORDS, VOCABULARY, TOPIC = 100, 100_000, range(2000, 2200)
TASKS_TIMED = 30
# The mean time spent on reading a document. With none, the server is never idle.
READING_SECONDS = (1.0, 0.0)


def is_positive(id) -> bool:
    return int(id) % 100 == 0


def simulate_corpus(documents: int, japanese: bool = False):
    """Write the corpus and its keywords, and return the vocabulary, the commonest word first."""
    import numpy as np

    random = np.random.default_rng(0)
    letters = random.integers(ord("a"), ord("z") + 1, (VOCABULARY, 6), np.uint8)
    words = letters.view("S6").ravel().astype(str).astype(object)
    if japanese:  # the commonest words are single kana, as particles are
        kana, kanji = np.arange(0x3042, 0x3094), np.arange(0x4E00, 0x4E00 + 2000)
        for rank in range(VOCABULARY):
            script, length = (kana, 3) if rank % 2 else (kanji, 2)
            words[rank] = "".join(
                map(chr, random.choice(script, length) if rank > 9 else [kana[rank]])
            )
    shares = np.cumsum(1 / np.arange(1, VOCABULARY + 1))
    with Path("corpus.csv").open("w", encoding="utf-8") as file:
        file.write("id,text\n")
        for id in range(documents):
            drawn = np.searchsorted(shares, random.random(WORDS) * shares[-1])
            if is_positive(id):
                drawn[: WORDS // 10] = random.choice(TOPIC, WORDS // 10)
            file.write(f"{id},{('' if japanese else ' ').join(words[drawn])}\n")
    Path("keywords.txt").write_text("\n".join([*words[TOPIC[:20]], *words[5000:5080]]), "utf-8")
    return words


def fill_batch() -> None:
    header, *rows = Path("batch.csv").read_text().splitlines()
    filled = [f"{row}{int(is_positive(row.split(',')[0]))}" for row in rows]
    Path("batch.csv").write_text("\n".join([header, *filled]))


def labelling_loop(documents: int) -> None:
    """What `label` does between a key and the next document, with the commits."""
    import resource
    from statistics import median

    started = time.perf_counter(), time.process_time()
    from trisim.labelling.lending import Lender
    from trisim.labelling.session import Session

    def lap() -> tuple[float, float]:
        nonlocal started
        before, started = started, (time.perf_counter(), time.process_time())
        return started[0] - before[0], started[1] - before[1]

    session = Session(Lender(Path("queue.sqlite")), "benchmark")
    task = session.advance()
    first, known, steps = lap(), session.progress().labelled, []
    for _ in range(TASKS_TIMED):
        session.answer(task.loan, "yes" if is_positive(task.id) else "no")
        task = session.advance()
        steps.append(lap())
    session.undo(session.last().loan)
    session.answer(session.advance().loan, "no")
    session.advance()
    undo = lap()
    session.close()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    for name, times in {
        "first task": first,
        "next task, median": map(median, zip(*steps, strict=True)),
        "next task, slowest": max(steps),
        "undo and next task": undo,
    }.items():
        report(documents, f"label at {known:,} labels: {name}", *times, peak)


def apart(function, *arguments) -> None:
    """In a fresh process, so that neither imports nor peak memory carry over."""
    process = multiprocessing.get_context("spawn").Process(target=function, args=arguments)
    process.start()
    process.join()
    assert process.exitcode == 0


def report(documents: int, what: str, wall: float, cpu: float, peak_kib: int) -> None:
    print(f"{documents:>9,}  {what:<44}{wall:8.3f}{cpu:8.3f}{peak_kib / 2**20:7.2f}", flush=True)


def commands(documents: int) -> None:
    def order(name: str, *options: str) -> None:
        command = [sys.executable, "-m", "trisim.cli", "order", name, "queue.sqlite", *options]
        started = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        _, status, used = os.wait4(child.pid, 0)
        assert status == 0, child.stderr.read()
        wall, cpu = time.perf_counter() - started, used.ru_utime + used.ru_stime
        report(documents, " ".join([name, *options[:2]]), wall, cpu, used.ru_maxrss)

    print(f"{'documents':>9}  {'':<44}{'wall s':>8}{'CPU s':>8}{'GiB':>7}", flush=True)
    apart(simulate_corpus, documents)
    order("start", "corpus.csv", "--keywords", "keywords.txt")
    apart(labelling_loop, documents)
    for size in (min(5000, documents // 4), 50):
        order("next", "--size", str(size), "--out", "batch.csv")
        fill_batch()
        order("record", "batch.csv")
    apart(labelling_loop, documents)
    order("status")
    order("export", "--out", "labels.csv")
    order("report", "--out", "report.html")
    order("add", "--keyword", "another")
    with Path("corpus.csv").open() as file:
        header, *rows = islice(file, 1001)
    Path("more.csv").write_text(header + "".join(row.replace(",", ",new ") for row in rows))
    order("add", "more.csv", "--prefix", "new-")
    sizes = [Path(name).stat().st_size / 1e6 for name in ("corpus.csv", "queue.sqlite")]
    print("{:>9,}  the corpus is {:.1f} MB, and the queue {:.1f} MB".format(documents, *sizes))


def ask(web: HTTPConnection, method: str, path: str, body=None) -> bytes:
    web.request(method, path, json.dumps(body).encode() if body else None)
    reply = web.getresponse()
    assert reply.status == 200, reply.read()
    return reply.read()


def label(link: str, reading: float, seconds: float) -> list[float]:
    address, pauses, waits = urlsplit(link), random.Random(link), []
    with closing(HTTPConnection(address.netloc, timeout=60)) as web:
        task = json.loads(ask(web, "POST", f"{address.path}task"))["task"]
        stop = time.perf_counter() + seconds
        while task and time.perf_counter() < stop:
            time.sleep(pauses.uniform(0, 2 * reading))
            body = {"loan": task["loan"], "outcome": "yes" if is_positive(task["id"]) else "no"}
            sent = time.perf_counter()
            task = json.loads(ask(web, "POST", f"{address.path}answer", body))["task"]
            waits.append(time.perf_counter() - sent)
    return waits


def lead(link: str, seconds: float) -> None:
    with closing(HTTPConnection(urlsplit(link).netloc, timeout=60)) as web:
        for _ in range(int(seconds // 10)):
            time.sleep(5)
            ask(web, "GET", urlsplit(link).path)
            time.sleep(5)


def cpu_seconds(process: int) -> float:
    return sum(psutil.Process(process).cpu_times()[:2])


def load(documents: int, labellers: int, answers: int, seconds: float) -> None:
    """A labeller's wait runs from sending an answer to having the next task.

    The lead's page is reloaded every 10 seconds. The last column is the server's CPU time for
    each answer, which includes building its search index between answers.
    """
    import numpy as np

    import trisim

    simulate_corpus(documents)
    corpus, keywords = trisim.read_corpus("corpus.csv"), trisim.read_keywords("keywords.txt")
    with trisim.LabellingQueue.start("queue.sqlite", corpus, keywords, answers=answers) as queue:
        for _ in range(4):
            batch = queue.next(min(500, documents // 20))
            queue.record(batch.assign(answer=batch["id"].map(is_positive)), labeller="(lead)")
        before = len(queue.answers())
    command = [sys.executable, "-m", "trisim.cli", "order", "serve", "queue.sqlite", "--port", "0"]
    command += [f"--labeller={number}" for number in range(labellers)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            first, *links = (server.stdout.readline().split()[0] for _ in range(labellers + 1))
            label(links[0], 0, 0)  # waits until the features are loaded
            print(
                "reading s  answers  a second  median ms   95% ms   most ms  within 0.1 s  CPU ms"
            )
            for reading in READING_SECONDS:
                used = cpu_seconds(server.pid)
                with ThreadPoolExecutor(labellers + 1) as pool:
                    watching = pool.submit(lead, first, seconds)
                    jobs = [pool.submit(label, link, reading, seconds) for link in links]
                    waits = np.concatenate([job.result() for job in jobs])
                    watching.result()
                before += len(waits)
                times = "".join(f"{1000 * t:10.0f}" for t in np.quantile(waits, [0.5, 0.95, 1]))
                rate, quick = len(waits) / seconds, np.mean(waits <= 0.1)
                cpu = 1000 * (cpu_seconds(server.pid) - used) / len(waits)
                print(f"{reading:9.1f}{len(waits):9,}{rate:10.0f}{times}{quick:14.1%}{cpu:8.1f}")
        finally:
            server.kill()
    with trisim.LabellingQueue("queue.sqlite") as queue:
        assert len(queue.answers()) == before, "answers were lost or repeated"


def search(documents: int, japanese: bool) -> None:
    """Whole pages of the lead's list, with 5,000 documents labelled."""
    import trisim
    from trisim.labelling.served import ServedQueue
    from trisim.labelling.web.server import make_app

    words = simulate_corpus(documents, japanese)
    with ServedQueue.start("queue.sqlite", trisim.read_corpus("corpus.csv")) as queue:
        ids = range(0, documents, max(1, documents // 5000))
        queue.record({"id": ids, "answer": list(map(is_positive, ids))})
        queue.prepare_links([], "ann")
        app, address = make_app(queue), f"/{queue.tokens()['(lead)']}/documents"
        size, started = queue.path.stat().st_size, time.process_time()
        while queue.index_some():
            pass
        growth = queue.path.stat().st_size / size - 1
        print(f"indexing: {time.process_time() - started:.1f} CPU s; the file grew {growth:.0%}")
        for what, query in {
            "no search": {},
            "a rare word": {"words": words[5000]},
            "a word in a fifth of the texts": {"words": words[35]},
            "a word in every text": {"words": words[0]},
            "that word, labelled yes": {"words": words[0], "label": "yes"},
            "ten words of a title": {
                "words": " ".join(words[[0, 1, 2, 4, 9, 30, 90, 300, 900, 3000]])
            },
            "a rare word's start": {"words": words[5000][:4] + "*"},
            "the commonest word's start": {"words": words[0][:2] + "*"},
            "a phrase of the two commonest": {"words": f'"{words[0]} {words[1]}"'},
        }.items():
            times = []
            for _ in range(3):
                started = time.process_time()
                assert app.test_client().get(address, query_string=query).status_code == 200
                times.append(time.process_time() - started)
            print(f"{what:<34}{sorted(times)[1]:7.3f} CPU s", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    jobs = parser.add_subparsers(required=True)
    for job, defaults in {
        commands: {"documents": 500_000},
        load: {"documents": 100_000, "labellers": 20, "answers": 1, "seconds": 20},
        search: {"documents": 500_000},
    }.items():
        options = jobs.add_parser(job.__name__, description=job.__doc__)
        options.set_defaults(job=job)
        for name, default in defaults.items():
            options.add_argument(f"--{name}", type=int, default=default)
    jobs.choices["search"].add_argument("--japanese", action="store_true")
    settings = vars(parser.parse_args())
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        settings.pop("job")(**settings)
