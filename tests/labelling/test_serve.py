"""The web page: its guards, its jobs in a real browser, and a real server that is killed."""

import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
import requests
from playwright.sync_api import expect

from trisim.labelling.api import LabellingQueue
from trisim.labelling.links import Links
from trisim.labelling.web.server import LARGEST_REQUEST, make_app

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
expect.set_options(timeout=30_000)


def log(path):
    with closing(sqlite3.connect(path)) as db:
        query = (
            "SELECT worker, id, answer FROM answers JOIN documents ON documents.number = document"
        )
        return db.execute(query).fetchall()


@pytest.fixture
def app(queue):
    Links(queue).prepare([], "ann")
    return make_app(queue), *Links(queue).tokens().values()


def test_only_the_first_time_is_a_link_made_unasked(queue, app):
    (_, lead, ann), links = app, Links(queue)
    links.prepare([], "bob", new_lead=True)
    assert list(again := links.tokens()) == ["(lead)", "ann"]
    assert (again["ann"], links.find(lead)) == (ann, None)
    links.revoke("ann")
    links.prepare([], "ann")
    assert links.tokens() == {"(lead)": again["(lead)"]}


def test_each_link_does_its_own_work_only(queue, app):
    app, lead, ann = app
    client, before = app.test_client(), queue.path.read_bytes()
    for rule in app.url_map.iter_rules():
        path = rule.rule.replace("<path:filename>", "style.css")
        other = {"lead": [ann], "labeller": [lead]}.get(rule.endpoint.split(".")[0], [])
        for token in ["wrong", "船", ann[:-1], *other]:
            for method in rule.methods:
                reply = client.open(path.replace("<token>", token), method=method)
                assert (reply.status_code, reply.mimetype) == (403, "text/plain")
    assert client.get("/").status_code == 404
    assert client.get(f"/{ann}", follow_redirects=True).status_code == 200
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
    assert set(task) == {"loan", "id", "note", "title", "text"}
    good = {"loan": task["loan"], "outcome": "yes"}
    for change in ({"loan": 2**70}, {"outcome": "maybe"}, {"note": "x" * 2001}, {"note": "\ud800"}):
        assert client.post(f"/{ann}/answer", json=good | change).status_code == 400
    for words in ("*", "x" * 101, ",".join(map(str, range(201)))):
        assert client.post(f"/{ann}/suggest", json={"keywords": words}).status_code == 400
    for action, form in [
        ("link", {"name": "(lead)"}),
        ("settle", {"document": 600, "label": "yes"}),
        ("settle", {"document": -1, "label": "yes"}),
        ("keywords", {"remove": "none"}),
        ("revoke", {}),
    ]:
        assert client.post(f"/{lead}/lead/{action}", data=form).status_code == 400
    for query in ("?recall=nan", "lead/export?format=exe", "lead/export?rows=answers&format=ris"):
        assert client.get(f"/{lead}/{query}").status_code == 400
    assert (log(queue.path), len(queue.status().keywords)) == ([], 3)


def test_an_export_that_fails_says_why_and_names_no_temporary_file(queue, app):
    queue.add({"id": ["long"], "text": ["ship " * 7000]})
    reply = app[0].test_client().get(f"/{app[1]}/lead/export?rows=all&format=xlsx")
    assert reply.status_code == 400
    assert 'role="alert">Column &#39;text&#39; has a text of more than' in reply.text


@pytest.mark.parametrize("queue", [{"answers": 1}, {"answers": 2}], indirect=True)
def test_in_company_an_answer_and_its_next_task_share_a_commit(queue, app, truth):
    def commits():
        return int.from_bytes(queue.path.read_bytes()[24:28])  # SQLite's change counter

    def post(name, action, **body):
        with client.post(f"/{tokens[name]}/{action}", json=body) as reply:
            return reply.json["task"]

    Links(queue).prepare(["bob", "eve"], "")
    tokens = dict(list(Links(queue).tokens().items())[1:])
    client, given = app[0].test_client(), []
    tasks, before = {name: post(name, "task") for name in tokens}, commits()
    for name in list(tokens) * 20:
        id, loan = tasks[name]["id"], tasks[name]["loan"]
        tasks[name] = post(name, "answer", loan=loan, outcome="yes" if truth[id] else "no")
        given.append((name, id, truth[id]))
    assert commits() - before == len(given) + 1  # the first to answer was alone
    assert log(queue.path) == given
    assert len(set(given)) == len(given)
    assert queue.answers()["task"].value_counts().max() == queue.connection.votes.needed
    assert queue.status().out == 3
    # The ranking that is served from has learnt: "bank" matches more, but finds nothing.
    assert np.mean([answer for _, _, answer in given[20:]]) > 0.7
    # A repeat that arrives late lends nothing more.
    post("ann", "answer", loan=tasks["ann"]["loan"], outcome="skip")
    assert post(name, "answer", loan=loan, outcome="yes" if truth[id] else "no") == tasks[name]
    assert queue.status().out == 3


@contextmanager
def serving(path, *options):
    """A real server, and its links by name."""
    command = [sys.executable, "-m", "trisim.cli", "order", "serve", path, "--port", "0", *options]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as child:
        try:
            found = {}
            while (line := child.stdout.readline()).startswith("http://127.0.0.1:"):
                address, name = line.split(maxsplit=1)
                found[name.strip()] = address
            assert found, line
            yield child, found
        finally:
            child.kill()
        assert "Traceback" not in child.stdout.read()


def test_a_killed_server_loses_and_repeats_no_answer(queue):
    names, acknowledged, stop = "abcd", [], []

    def label(name, link):
        with requests.Session() as web:
            web.trust_env = False

            def post(action, **body):
                for _ in range(3000):
                    try:
                        return web.post(link + action, json=body, timeout=60).json()
                    except requests.RequestException:
                        time.sleep(0.03)
                raise AssertionError("the server did not come back")

            task = post("task")["task"]
            while task and not stop:
                replies = [post("answer", loan=task["loan"], outcome="yes") for _ in range(2)]
                assert [reply["saved"] for reply in replies] == [True, True]
                acknowledged.append((name, task["id"], 1))
                task = replies[1]["task"]

    options, jobs = [f"--labeller={name}" for name in names], []
    with ThreadPoolExecutor(4) as pool:
        for kill in range(3):
            with serving(queue.path, *options) as (_, found):
                options = ["--port", str(urlsplit(found["a"]).port)]
                jobs = jobs or [pool.submit(label, name, found[name]) for name in names]
                while len(acknowledged) < 20 * (kill + 1) and not any(job.done() for job in jobs):
                    time.sleep(0.01)
                if kill == 2:
                    stop.append(True)
                    for job in jobs:
                        job.result()
    assert sorted(log(queue.path)) == sorted(acknowledged)
    assert len({id for _, id, _ in acknowledged}) == len(acknowledged) >= 60


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """One server for the browser's tests, in each of which other people label."""
    path = tmp_path_factory.mktemp("site") / "queue.sqlite"
    titles = [f"A ship, number {n} {MARKUP}" for n in range(60)]
    corpus = pd.DataFrame(
        {"title": titles, "abstract": "It left the harbour. " * 60, "hidden": "secret"}
    )
    with (
        LabellingQueue.start(path, corpus, ["ship"], question="About ships?", answers=2) as queue,
        serving(path, *(f"--labeller={n}" for n in ("keys", "phone", "lost", "slow"))) as (
            _,
            found,
        ),
    ):
        yield queue, found


def answers_of(queue, worker):
    return [(id, answer) for name, id, answer in log(queue.path) if name == worker]


def shown(page, other_than=None):
    """The document's id, once the page would take an answer about it."""
    expect(page.locator("#document")).to_be_visible()
    expect(page.locator("#id")).not_to_have_text(other_than or "")
    page.wait_for_timeout(400)
    return page.inner_text("#id")


def test_labelling_by_keyboard(site, page):
    queue, found = site
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(found["keys"])
    first = shown(page)
    expect(page.locator("h1")).to_have_text("About ships?")
    expect(page.locator("mark")).to_have_text(["ship"])
    expect(page.locator("#title")).to_contain_text(MARKUP)
    assert "secret" not in page.content()
    page.keyboard.type("kharb*\nsunny\n\n")
    expect(page.locator("#suggested")).to_have_text("You suggested: harb*, sunny")
    expect(page.locator("#text mark").first).to_have_text("harbour")
    page.keyboard.type(f"t{MARKUP}\ny")
    second = shown(page, first)
    page.keyboard.press("s")
    third = shown(page, second)
    page.keyboard.press("u")
    assert shown(page, third) == second
    page.keyboard.press("u")
    assert shown(page, second) == first
    expect(page.locator("#note")).to_have_value(MARKUP)
    page.keyboard.press("n")
    current = shown(page, first)
    page.reload()
    assert shown(page) == current
    assert answers_of(queue, "keys") == [(first, 1), (first, None), (first, 0)]
    assert (
        queue.export(unlabelled=True).set_index("id")["labeller_notes"][first] == f"keys: {MARKUP}"
    )
    assert all(url.startswith(found["keys"]) for url in fetched)


def test_what_is_typed_for_a_field_is_never_an_answer(site, page):
    queue, found = site
    page.goto(found["slow"])
    first, held = shown(page), []
    page.keyboard.type("t\ntnoisy\n")  # the field is open already the second time
    expect(page.locator("#note")).to_have_value("noisy")
    page.route("**/answer", lambda route: held.append(route))
    with page.expect_request("**/answer"):
        page.keyboard.type("ytsun")
    page.wait_for_timeout(100)
    held[0].continue_()
    shown(page, first)  # the next document came while the note was in use
    page.keyboard.type("ny")
    expect(page.locator("#note")).to_have_value("sunny")
    assert answers_of(queue, "slow") == [(first, 1)]


def test_keywords_that_are_not_saved_are_not_lost(site, page):
    page.goto(site[1]["slow"])
    shown(page)
    held = []
    page.route("**/suggest", lambda route: held.append(route))
    with page.expect_request("**/suggest"):
        page.keyboard.type("kferry\n")
    page.keyboard.type("tanker")
    assert not page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")
    held[0].fulfill(status=400, body="Refused.")
    expect(page.locator("#keywords")).to_have_value("ferry, tanker")


def test_labelling_on_a_phone(site, browser):
    queue, found = site
    phone = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
    with browser.new_context(**phone) as context:
        page = context.new_page()
        page.goto(found["phone"])
        first = shown(page)
        for width, height in (640, 280), (360, 640):
            page.set_viewport_size({"width": width, "height": height})
            for button in page.locator("footer button:visible").all():
                expect(button).to_be_in_viewport(ratio=1)
                assert button.bounding_box()["height"] >= 44
        page.tap("#yes")
        shown(page, first)
        assert answers_of(queue, "phone") == [(first, 1)]
        page.goto(found["(lead)"])
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_double_click_and_a_lost_reply_give_one_answer_each(site, page):
    queue, found = site
    page.goto(found["lost"])
    first = shown(page)
    page.dblclick("#no", delay=100)
    second = shown(page, first)
    page.route("**/answer", lambda route: (route.fetch(), route.abort()))
    page.click("#yes")
    expect(page.locator("#notice")).to_contain_text("Trying again")
    page.unroute_all(behavior="wait")
    shown(page, second)
    assert answers_of(queue, "lost") == [(first, 0), (second, 1)]


def test_the_leads_jobs(site, page):
    queue, found = site
    queue.record({"id": ["59"] * 2, "worker": ["yea", MARKUP], "answer": [1, 0]})
    page.goto(found["(lead)"])
    expect(page.locator(".verdict")).to_contain_text("95% recall is not yet shown")
    expect(page.locator("#labellers tr", has_text="yea")).to_contain_text("0%")
    page.get_by_label("Recall").fill("80")
    page.keyboard.press("Enter")
    expect(page.locator(".verdict")).to_contain_text("80% recall")
    case = page.locator(".case", has_text="number 59")
    expect(case).to_contain_text(f"{MARKUP}: no")
    page.wait_for_timeout(400)
    case.get_by_text("Settle as yes").click()
    expect(case).to_contain_text("settled as yes")
    expect(page.locator(".verdict")).to_contain_text("80% recall")
    expect(page.locator(".curve polyline")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_label("Labelled records as CSV").click()
    row = pd.read_csv(download.value.path(), index_col="id").loc[59]
    assert row[["label", "yes", "no", "hidden"]].tolist() == [1, 1, 1, "secret"]

    page.get_by_label("Keywords to add").fill("left")
    page.keyboard.press("Enter")
    expect(page.locator("#keywords tr", has_text="left")).to_contain_text("60")
    page.wait_for_timeout(400)
    page.get_by_label("Remove left").click()
    expect(page.get_by_label("Remove left")).to_have_count(0)

    page.get_by_label("New labeller's name").fill("山田")
    page.keyboard.press("Enter")
    link = page.get_by_label("Open the link of 山田").evaluate("link => link.href")
    assert page.request.get(link).status == 200
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Revoke the link of 山田").click()
    expect(page.get_by_label("Open the link of 山田")).to_have_count(0)
    assert page.request.get(link).status == 403
    assert page.locator("main img, main script").count() == 0


def test_an_oversized_request_is_refused_before_it_is_read(site):
    link = urlsplit(site[1]["keys"])
    with closing(HTTPConnection(link.netloc, timeout=60)) as connection:
        connection.request(
            "POST", f"{link.path}answer", headers={"Content-Length": LARGEST_REQUEST + 1}
        )
        assert connection.getresponse().status == 413


def test_a_port_in_use_is_named(site, order, queue):
    assert "Choose another --port" in order(f"serve --port {urlsplit(site[1]['keys']).port}", 2)
