"""The web page: its guards, its lists, and a real server that is killed."""

import re
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection
from threading import Event, Semaphore
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
import requests

from queue_server import log, serving
from trisim.labelling.served import ServedQueue
from trisim.labelling.web.server import LARGEST_REQUEST, make_app


@pytest.fixture
def app(queue, monkeypatch):
    monkeypatch.setattr(queue, "catch_up_later", lambda: None)  # no thread runs beside a test
    queue.prepare_links([], "ann")
    return make_app(queue), *queue.tokens().values()


def test_only_the_first_time_is_a_link_made_unasked(queue, app):
    _, lead, ann = app
    queue.prepare_links([], "bob", new_lead=True)
    assert list(again := queue.tokens()) == ["(lead)", "ann"]
    assert (again["ann"], queue.link_owner(lead)) == (ann, None)
    queue.revoke_link("ann")
    queue.prepare_links([], "ann")
    assert queue.tokens() == {"(lead)": again["(lead)"]}


def test_each_link_does_its_own_work_only(queue, app):
    app, lead, ann = app
    client, before = app.test_client(), queue.path.read_bytes()
    for rule in app.url_map.iter_rules():
        if rule.endpoint == "static":
            continue
        other = {"lead": [ann], "labeller": [lead]}.get(rule.endpoint.split(".")[0], [])
        for token in ["wrong", "船", ann[:-1], *other]:
            for method in rule.methods:
                reply = client.open(rule.rule.replace("<token>", token), method=method)
                assert (reply.status_code, reply.mimetype) == (403, "text/plain")
    assert client.get("/").status_code == 404
    assert client.get(f"/{ann}").location == f"./{ann}/"
    assert lead not in client.get(f"/{ann}/").text
    assert queue.path.read_bytes() == before


@pytest.mark.parametrize(
    "headers",
    [{"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}, {"Origin": "null"},
     {"Origin": "http://localhost:1"}],
)  # fmt: skip
def test_other_sites_cannot_post(queue, app, headers):
    app, lead, ann = app
    client, before = app.test_client(), queue.path.read_bytes()
    assert client.post(f"/{ann}/task", headers=headers).status_code == 403
    assert client.post(f"/{lead}/lead/link", data={"name": "x"}, headers=headers).status_code == 403
    assert queue.path.read_bytes() == before
    assert client.post(f"/{ann}/task", headers={"Origin": "http://localhost"}).status_code == 200


def test_bad_requests_are_refused_and_fields_stay_hidden(queue, app):
    app, lead, ann = app
    client = app.test_client()
    task = client.post(f"/{ann}/task").json["task"]
    assert set(task) == {"loan", "id", "note", "title", "text", "fields"}
    assert task["fields"] == []
    good = {"loan": task["loan"], "outcome": "yes"}
    for change in ({"loan": 2**70}, {"outcome": "maybe"}, {"note": "x" * 2001}, {"note": "\ud800"}):
        assert client.post(f"/{ann}/answer", json=good | change).status_code == 400
    for words in ("*", "y", "x" * 101, ",".join(map(str, range(10, 211)))):
        assert client.post(f"/{ann}/suggest", json={"keywords": words}).status_code == 400
    for action, form in [
        ("link", {"name": "(lead)"}),
        ("link", {"name": "ANN"}),
        ("remove", {"name": "none"}),
        ("add", {"name": "x" * 101}),
        ("add", {"name": "xy," * 10_000}),
        ("part", {"name": "000"}),
        ("settings", {"question": "Changed?", "reasons": "", "show": ["none"]}),
        ("settings", {"question": "Changed?", "reasons": "\n".join(map(str, range(13)))}),
        ("revoke", {}),
    ]:
        assert client.post(f"/{lead}/lead/{action}", json=form).status_code == 400
    for token, id in (lead, "600"), (ann, "000"):
        assert client.post(f"/{token}/change", json={"id": id, "outcome": "no"}).status_code == 400
    assert (queue.question, client.get(f"/{lead}/documents?label=x").status_code) == ("", 400)
    for query in ("?recall=nan", "lead/export?format=exe", "lead/export?rows=answers&format=ris"):
        assert client.get(f"/{lead}/{query}").status_code == 400
    assert (log(queue.path), len(queue.status().keywords)) == ([], 3)


def test_an_export_that_fails_says_why_and_names_no_temporary_file(queue, app):
    queue.add({"id": ["long"], "text": ["ship " * 7000]})
    reply = app[0].test_client().get(f"/{app[1]}/lead/export?rows=all&format=xlsx")
    assert reply.status_code == 400
    assert reply.text.startswith("Column 'text' has a text of more than")


@pytest.mark.parametrize("queue", [{"answers": 1}, {"answers": 2}], indirect=True)
def test_in_company_an_answer_and_its_next_task_share_a_commit(queue, app, truth, monkeypatch):
    monkeypatch.setattr("trisim.labelling.served._LONGEST_REST_SECONDS", 0)  # whatever the clock

    def commits():
        return int.from_bytes(queue.path.read_bytes()[24:28])  # SQLite's change counter

    def post(name, action, **body):
        with client.post(f"/{tokens[name]}/{action}", json=body) as reply:
            return reply.json["task"]

    queue.prepare_links(["bob", "eve"], "")
    tokens = dict(list(queue.tokens().items())[1:])
    client, given = app[0].test_client(), []
    tasks, before = {name: post(name, "task") for name in tokens}, commits()
    for name in list(tokens) * 20:
        id, loan = tasks[name]["id"], tasks[name]["loan"]
        tasks[name] = post(name, "answer", loan=loan, outcome="yes" if truth[id] else "no")
        given.append((name, id, truth[id]))
    assert commits() - before == len(given) + 1  # the first to answer was alone
    assert log(queue.path) == given
    assert len(set(given)) == len(given)
    assert queue.answers()["task"].value_counts().max() == queue.settings()["needed"]
    assert queue.status().out == 3
    # The ranking that is served from has learnt: "bank" matches more, but finds nothing.
    assert np.mean([answer for _, _, answer in given[20:]]) > 0.7
    # A repeat that arrives late lends nothing more.
    post("ann", "answer", loan=tasks["ann"]["loan"], outcome="skip")
    assert post(name, "answer", loan=loan, outcome="yes" if truth[id] else "no") == tasks[name]
    assert queue.status().out == 3


def test_a_killed_server_loses_and_repeats_no_answer(queue):
    names, links, acknowledged = "abcd", {}, []
    is_up, is_over, answered = Event(), Event(), Semaphore(0)

    def post(web, name, action, **body):
        while is_up.wait(600):
            with suppress(requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                return web.post(links[name] + action, json=body, timeout=600).json()
        raise AssertionError("the server did not come back")

    def label(name):
        with requests.Session() as web:
            web.trust_env = False
            task = post(web, name, "task")["task"]
            while task and not is_over.is_set():
                body = {"loan": task["loan"], "outcome": "yes"}
                replies = [post(web, name, "answer", **body) for _ in range(2)]
                assert [reply["saved"] for reply in replies] == [True, True]
                acknowledged.append((name, task["id"], 1))
                answered.release()
                task = replies[1]["task"]

    with ThreadPoolExecutor(4) as pool:
        jobs = [pool.submit(label, name) for name in names]
        for job in jobs:  # a labeller who fails must not leave the test waiting
            job.add_done_callback(lambda _: answered.release(60))
        for is_last in (False, False, True):
            with serving(queue.path, *(f"--labeller={name}" for name in names)) as (_, found):
                links.update(found)
                is_up.set()
                for _ in range(20):
                    answered.acquire()
                if is_last:
                    is_over.set()
                    for job in jobs:
                        job.result()
                is_up.clear()  # requests that are under way die with the server
    assert sorted(log(queue.path)) == sorted(acknowledged)
    assert len({id for _, id, _ in acknowledged}) == len(acknowledged) >= 60


def test_an_oversized_request_and_a_port_in_use_are_refused(queue, order):
    with serving(queue.path) as (_, found):
        link = urlsplit(found["(lead)"])
        with closing(HTTPConnection(link.netloc, timeout=60)) as connection:
            size = {"Content-Length": LARGEST_REQUEST + 1}
            connection.request("POST", f"{link.path}change", headers=size)
            assert connection.getresponse().status == 413
        assert "Choose another --port" in order(f"serve --port {link.port}", 2)


def listed(client, token, **query):
    reply = client.get(f"/{token}/documents", query_string=query)
    assert reply.status_code == 200
    return re.findall('name="id" value="(.*?)"', reply.text)


def work(client, token, outcomes):
    ids = []
    for outcome in outcomes:
        task = client.post(f"/{token}/task").json["task"]
        body = {"loan": task["loan"], "outcome": outcome, "note": f"note {len(ids)}"}
        assert client.post(f"/{token}/answer", json=body).json["saved"]
        ids.append(task["id"])
    return ids


def test_the_tenth_of_forty_answers_is_changed_alone_under_a_new_link(queue, app):
    client, lead, ann = app[0].test_client(), *app[1:]
    ids = work(client, ann, ["no"] * 39 + ["skip"])
    client.post(f"/{lead}/lead/revoke", json={"name": "ann"})
    assert client.post(f"/{lead}/lead/link", json={"name": "Ann"}).text == "Made a link for ann."
    ann = queue.tokens()["ann"]
    assert client.post(f"/{ann}/task").json["answered"] == 39
    assert listed(client, ann) + listed(client, ann, start=int(ids[19])) == ids[::-1]
    assert listed(client, ann, skipped=1) == ids[39:]
    for number in (9, 39):
        body = {"id": ids[number], "outcome": "yes", "note": f"note {number}"}
        assert "You answered yes" in client.post(f"/{ann}/change", json=body).text
    client.post(f"/{ann}/change", json={"id": ids[9], "note": "note 9"})  # keeps the answer
    client.post(f"/{ann}/change", json={"id": ids[9], "outcome": "yes"})  # keeps the note
    labels = queue.export().set_index("id").loc[ids]
    assert labels["label"].tolist() == [n in (9, 39) for n in range(40)]
    assert labels["labeller_notes"].tolist() == [f"ann: note {n}" for n in range(40)]
    assert (listed(client, ann, label="yes"), listed(client, ann, skipped=1)) == (ids[:8:-30], [])


@pytest.mark.parametrize("queue", [{"answers": 2}], indirect=True)
def test_filters_give_what_pandas_gives_and_settling_shifts_no_page(queue, app, corpus):
    client, lead, random = app[0].test_client(), app[1], np.random.default_rng(0)
    given = pd.DataFrame(random.random((90, 2)) < 0.5, corpus["id"][:90], ["ann", "bob"])
    queue.record(given.reset_index().melt("id", None, "worker", "answer"))
    split = given.index[given["ann"] != given["bob"]].tolist()
    has_ship = corpus["id"][corpus["text"].str.contains("ship")]
    both = given.index[given.all(axis=1)]
    assert listed(client, lead, words="SHIP", label="yes") == sorted({*both} & {*has_ship})
    assert listed(client, lead, label="none") == split[:20]
    assert listed(client, lead, labeller="eve") == []
    first = client.get(f"/{lead}/documents?disputed=1&unsettled=1").text
    for id in listed(client, lead, disputed=1, unsettled=1):
        client.post(f"/{lead}/change", json={"id": id, "outcome": "yes"})
    (start,) = re.findall(r'start=(\d+)">Next', first)
    assert listed(client, lead, disputed=1, unsettled=1, start=start) == split[20:40]
    assert listed(client, lead, labeller="(lead)") == split[:20]
    # The labellers come to agree on a no, so the lead's yes is now the only one.
    yea = given.loc[split[0]].idxmax()
    client.post(f"/{lead}/lead/link", json={"name": yea})
    client.post(f"/{queue.tokens()[yea]}/change", json={"id": split[0], "outcome": "no"})
    assert listed(client, lead, disputed=1)[0] == split[0]
    reopened = client.post(f"/{lead}/change", json={"id": split[0], "outcome": "skip"})
    assert "label is no" in reopened.text
    assert listed(client, lead, disputed=1)[0] == split[1]
    assert listed(client, lead, skipped=1) == []


def test_search_finds_words_phrases_japanese_and_fields_but_shows_a_labeller_none(tmp_path):
    texts = {
        "a": "Café owners nudge the crew",
        "b": "The crew nudged owners",
        "c": "東京都のランダム化比較試験",
        "d": "京都でＤＮＡを比較した",
        "e": "किताब पढ़ना",
        "twin": "Café owners nudge the crew",
    }
    dois = ["10.5555/a.1", *[""] * 4, "10.5555/a.1"]
    corpus = {"id": [*texts], "text": [*texts.values()], "doi": dois, "hidden": ["secret"] * 6}
    with ServedQueue.start(tmp_path / "q", corpus) as queue:
        queue.prepare_links([], "ann")
        client, (lead, ann) = make_app(queue).test_client(), queue.tokens().values()
        for words, ids in {
            "CREW owners": "ab", "cafe": "a", "nudge": "a", "nudg*": "ab", '"crew nudged"': "b",
            "京都": "cd", "東京都": "c", "ﾗﾝﾀﾞﾑ 比較": "c", "験": "c", "dnaを": "d", "都東": "",
            "किताब": "e", "कि": "", "https://doi.org/10.5555/A.1": "a", "twin": "a",
            'crew" OR (\0 NEAR(': "ab", "- * crew:": "ab", "secret": "abcde", '""': "abcde",
        }.items():  # fmt: skip
            assert "".join(listed(client, lead, words=words)) == ids, words
        queue.add({"id": ["f"], "text": ["A later crew"]})
        queue.join("b", "f")
        assert listed(client, lead, words="later") == ["b"]
        assert listed(client, lead, merged=1) == ["a", "b"]
        queue.record({"id": [*"abc"], "answer": [1, 0, 0], "worker": ["ann", "bob", "ann"]})
        queue.record({"id": ["a"], "answer": [0]}, labeller="bob")
        assert listed(client, ann, words="crew", labeller="bob") == ["a"]
        assert listed(client, ann, words="secret") == []
        assert not re.search("secret|bob|twin|10.5555", client.get(f"/{ann}/documents").text)


def test_search_takes_what_reviewers_type_and_covers_duplicates_and_notes(tmp_path):
    title, abstract = "Computerized reminders in Łódź and Ærø", "A trial in 3 wards of a hospital."
    corpus = {"id": [*"123"], "title": [title, "Reminders by computer", "Defaults"]}
    corpus |= {"abstract": ["", "Seen 3 times.", ""], "doi": ["10.5555/a", "", "10.5555/c"]}
    with ServedQueue.start(tmp_path / "q", corpus) as queue:
        queue.prepare_links([], "ann")
        client, (lead, ann) = make_app(queue).test_client(), queue.tokens().values()
        queue.record({"id": [*"12"], "answer": [1, 0], "notes": ["Ask Éva", ""]}, labeller="ann")
        queue.record({"id": ["2"], "answer": [0], "notes": ["Unclear"]}, labeller="bob")
        twin = {"id": ["4"], "title": [title], "abstract": [abstract], "doi": ["10.5555/a"]}
        queue.add(twin | {"pmid": ["777"]})
        for words, ids in {
            '"computer* remind*"': "1", "“reminders by”": "2", "“by reminders”": "",
            "lodz aero": "1", "defaults OR computer": "23", "(lodz OR seen) AND (remind*)": "12",
            "OR": "", "3": "312", "wards": "1", "777": "1", "eva": "1", "unclear": "2",
            "remind*,": "12",
        }.items():  # fmt: skip
            assert "".join(listed(client, lead, words=words)) == ids, words
        for words, ids in {"eva": "1", "unclear": "", "wards": "1", "777": "", "3": "12"}.items():
            assert "".join(sorted(listed(client, ann, words=words))) == ids, words
        assert abstract in client.get(f"/{ann}/documents").text  # as it was on her screen
        queue.part("4")
        queue.add({"id": ["5"], "title": ["Defaults"], "doi": ["10.5555/c"], "pmid": ["888"]})
        assert [listed(client, lead, words=words) for words in ("777", "888")] == [["4"], ["3"]]


def test_neither_a_second_window_nor_a_join_loses_a_note_or_a_reason(queue, app):
    client, lead, ann = app[0].test_client(), *app[1:]
    first, second = work(client, ann, ["no", "no"])

    def change(**body):
        client.post(f"/{ann}/change", json={"id": first, **body})
        row = queue.export().set_index("id").loc[first]
        return row["exclusion_reason"], row["labeller_notes"]

    assert change(outcome="no", reason="Old", note="one", seen="note 0") == ("Old", "ann: one")
    for _ in range(2):  # from a window that was opened before that change
        assert change(reason="", note="two", seen="note 0") == ("Old", "ann: one\ntwo")
    assert change(note="both", seen="one\ntwo") == ("Old", "ann: both")
    queue.join(first, second)
    assert "note 1\nboth" in client.get(f"/{lead}/documents?noted=1").text


def test_a_search_says_how_many_documents_are_not_indexed_yet(queue, app):
    pages = [app[0].test_client().get(f"/{app[1]}/documents?words=599").text for _ in range(3)]
    assert "350 records were not searched" in pages[0]
    assert ("not searched" in pages[2], "1 to 1 of 1" in pages[2]) == (False, True)


def test_a_known_paper_counts_as_found_and_not_as_drawn(queue, app):
    client = app[0].test_client()
    client.post(f"/{app[1]}/change", json={"id": "003", "outcome": "yes"})
    assert (queue.status().positives, queue.status().recent) == (1, 0)
    assert "\n003," in client.get(f"/{app[1]}/lead/export?rows=positives").text
    assert "80% recall" in client.get(f"/{app[1]}/lead/report?recall=80").text


def test_the_lead_can_list_what_holds_the_stop_back(queue, app):
    batch = queue.next(3)
    queue.record(batch.assign(answer=["no", "", "no"]))
    found = listed(app[0].test_client(), app[1], skipped=1, label="none")
    assert found == queue.status().skipped == [batch["id"][1]]


def test_both_pages_give_the_estimate_of_the_positives_left(queue, app, truth):
    for _ in range(6):
        batch = queue.next(40)
        queue.record(batch.assign(answer=batch["id"].map(truth)))
    client, status = app[0].test_client(), queue.status()
    left = f"({status.left_low:,} to {status.left_high:,})</dt><dd>{status.left:,}<"
    assert left in client.get(f"/{app[1]}/").text
    assert status.estimate in client.get(f"/{app[2]}/documents").text


def test_a_backup_copied_over_a_served_queue_stops_it_and_takes_no_late_answer(queue, app):
    client, lead, ann = app[0].test_client(), *app[1:]
    backup = shutil.copyfile(queue.path, queue.path.with_name("backup"))
    task = client.post(f"/{ann}/task").json["task"]
    shutil.copyfile(backup, queue.path)
    body = {"loan": task["loan"], "id": task["id"], "outcome": "yes"}
    for reply in client.post(f"/{ann}/answer", json=body), client.get(f"/{lead}/lead/export"):
        assert (reply.status_code, queue.path.name in reply.text) == (409, False)
    assert queue.path.read_bytes() == backup.read_bytes()
    with ServedQueue(queue.path) as restored:  # here the same loan is of another document
        restored.record({"id": [task["id"]], "answer": [0]})
        client = make_app(restored).test_client()
        assert client.post(f"/{ann}/task").json["task"]["loan"] == task["loan"]
        assert not client.post(f"/{ann}/answer", json=body).json["saved"]
        assert len(restored.answers()) == 1


def test_an_outside_reader_holds_up_only_writes_and_those_briefly(queue, app):
    queue.start_serving()
    client, lead, ann = app[0].test_client(), *app[1:]
    body = {"loan": client.post(f"/{ann}/task").json["task"]["loan"], "outcome": "yes"}
    with closing(sqlite3.connect(queue.path)) as outside, ThreadPoolExecutor(1) as pool:
        outside.execute("BEGIN").execute("SELECT count(*) FROM documents").fetchall()
        writer = pool.submit(app[0].test_client().post, f"/{ann}/answer", json=body)
        for address in ("static/style.css", "", "documents"):
            with client.get(f"/{lead}/{address}") as reply:
                assert reply.status_code == 200
        assert writer.result().status_code == 503
    assert client.post(f"/{ann}/answer", json=body).json["saved"]


def test_tokens_are_kept_from_other_users_and_links_work_without_them(queue, app):
    _, lead, ann = app
    tokens = queue.path.with_name("queue.sqlite-links")
    assert lead.encode() not in queue.path.read_bytes()
    tokens.chmod(0o666)
    queue.make_link("bob")
    assert tokens.stat().st_mode & 0o077 == 0
    tokens.unlink()
    with ServedQueue(queue.path) as restarted:
        client = make_app(restarted).test_client()
        assert "cannot be shown again" in client.get(f"/{lead}/").text
        assert client.post(f"/{ann}/task").status_code == 200
