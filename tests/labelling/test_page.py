"""The web page in real browsers, directly and behind nginx."""

import json
import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from queue_server import log, serving
from trisim.labelling.served import ServedQueue

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
QUESTION = "Is it about ships, " + "and about their crews, harbours and cargoes, " * 6
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """One server for the browser's tests, in each of which other people label."""
    path = tmp_path_factory.mktemp("site") / "queue.sqlite"
    titles = [f"A ship, number {n} {MARKUP}" for n in range(60)]
    corpus = pd.DataFrame({"title": titles, "abstract": "It left the harbour. " * 60})
    corpus = corpus.assign(hidden="secret", DOI=[f"10.5555/{n}" for n in range(60)])
    corpus = corpus.iloc[[*range(60), 59]].reset_index(drop=True)  # with one duplicate
    given = {"question": QUESTION, "answers": 2, "show": ["doi"], "reasons": ["No ship", MARKUP]}
    names = ("keys", "phone", "lost", "slow", "words", "fixer", "noter", "proxied", "firefox")
    with (
        ServedQueue.start(path, corpus, ["ship"], **given) as queue,
        serving(path, *(f"--labeller={name}" for name in names)) as (_, found),
    ):
        yield queue, found


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


def refresh(page):
    """What the page does every ten seconds."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def follow(page, action, *arguments):
    """Do what opens another page, and wait for its scripts, since its text appears before them."""
    with page.expect_navigation():
        action(*arguments)


def answers_of(queue, worker):
    return [(id, answer) for name, id, answer in log(queue.path) if name == worker]


def shown(page, other_than=None):
    """The document's id, once the page would take an answer about it."""
    expect(page.locator("#document")).to_be_visible()
    expect(page.locator("#id")).not_to_have_text(other_than or "")
    page.wait_for_timeout(400)
    return page.inner_text("#id")


def hold(page, action):
    """Keep the page's requests for an action waiting. The function returned gives the first one."""
    held = []
    page.route(f"**/{action}", lambda route: held.append(route))

    def first():
        # Playwright runs the route's handler only during one of its own calls.
        return wait_for(lambda: page.evaluate("true") and held)[0]

    return first


def test_labelling_by_keyboard(site, page):
    queue, found = site
    fetched = []
    page.add_init_script("delete AbortSignal.timeout; delete Object.hasOwn")  # as in Safari 15
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(found["keys"])
    first = shown(page)
    expect(page.locator("h1")).to_have_text(QUESTION)
    expect(page.locator("mark")).to_have_text(["ship"])
    expect(page.locator("#title")).to_contain_text(MARKUP)
    assert "secret" not in page.content()
    expect(page.locator("#fields a")).to_have_attribute("href", re.compile("https://doi.org/10.5"))
    page.keyboard.type(f"t{MARKUP}")
    page.reload()
    assert shown(page) == first
    expect(page.locator("#note")).to_have_value(MARKUP)
    page.keyboard.press("y")
    second = shown(page, first)
    page.keyboard.press("s")
    third = shown(page, second)
    page.keyboard.press("u")
    assert shown(page, third) == second
    page.keyboard.press("u")
    assert shown(page, second) == first
    expect(page.locator("#notice")).to_have_text(f"Withdrew your yes to {first}.")
    expect(page.locator("#note")).to_have_value(MARKUP)
    page.keyboard.press("3")
    current = shown(page, first)
    page.reload()
    assert shown(page) == current
    assert answers_of(queue, "keys") == [(first, 1), (first, None), (first, 0)]
    notes = queue.export(unlabelled=True).set_index("id")["labeller_notes"]
    assert notes[first].endswith(f"keys: {MARKUP}")
    follow(page, page.locator("#answered").click)
    expect(page.get_by_label("Reason for a no")).to_have_value(MARKUP)
    assert all(url.startswith(found["keys"]) for url in fetched)


def test_what_is_typed_for_a_field_is_never_an_answer(site, page):
    queue, found = site
    answer = hold(page, "answer")
    page.goto(found["slow"])
    first = shown(page)
    page.keyboard.type("t\ntnoisy\n")  # the field is open already the second time
    expect(page.locator("#note")).to_have_value("noisy")
    page.keyboard.type("ytsun")
    answer().continue_()
    shown(page, first)  # the next document came while the note was in use
    page.keyboard.type("ny")
    expect(page.locator("#note")).to_have_value("sunny")
    assert answers_of(queue, "slow") == [(first, 1)]


def test_keywords_that_are_not_saved_are_not_lost(site, page):
    suggestion = hold(page, "suggest")
    page.goto(site[1]["slow"])
    shown(page)
    page.keyboard.type("kferry\nktanker")
    assert not page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")
    suggestion().fulfill(status=400, content_type="text/plain", body="Refused.")
    expect(page.locator("#keywords")).to_have_value("ferry, tanker")


def test_a_keyword_is_suggested_withdrawn_or_overruled(site, page):
    queue, found = site
    page.goto(found["words"])
    first = shown(page)
    page.keyboard.type("kharb*, left\n")
    expect(page.locator("#text mark").nth(1)).to_have_text("harbour")
    page.keyboard.type("y\n")  # an answer, since the field has closed
    shown(page, first)
    queue.remove(["left"])
    page.keyboard.type("kLeft\n")
    expect(page.locator("#notice")).to_have_text("Not used, because the lead removed it: left.")
    page.keyboard.press("k")
    page.get_by_label("Withdraw harb*").click()
    expect(page.locator("#text mark")).to_have_count(0)
    page.keyboard.press("Escape")
    page.keyboard.type("many")
    expect(page.locator("#notice")).to_contain_text("looks like typing")
    assert answers_of(queue, "words") == [(first, 1)]
    assert queue.status().keywords["keyword"].tolist() == ["ship"]


def test_a_skip_is_answered_from_the_list_and_a_revoked_link_goes_blank(site, page):
    queue, found = site
    page.goto(found["fixer"])
    first = shown(page)
    page.keyboard.press("s")
    follow(page, page.locator("#skipped").click)
    page.get_by_label("Your note").fill("read twice")
    page.reload()
    expect(page.locator(".state")).to_have_text("Your note is not saved yet.")
    page.get_by_label("Reason for a no").select_option("No ship")
    expect(page.locator(".state")).to_have_text("A reason is saved only with a no.")
    page.get_by_role("button", name="No", exact=True).click()
    expect(page.locator(".state")).to_have_text("Saved. You answered no.")
    assert answers_of(queue, "fixer") == [(first, 0)]
    page.goto(f"{found['(lead)']}documents?labeller=fixer&noted=1")
    expect(page.locator(".others")).to_contain_text("fixer: no (No ship) read twice")
    page.goto(found["fixer"])
    shown(page)
    queue.revoke_link("fixer")
    refresh(page)
    expect(page.locator("body")).to_have_text("This link is not valid. Ask the lead for a new one.")


def test_a_long_note_can_be_read_and_outlives_a_refused_answer(site, page):
    queue, found = site
    note = "It is not clear whether this is a ship. " * 4 + "\nAsk."
    page.goto(found["noter"])
    first = shown(page)
    page.keyboard.press("t")
    page.keyboard.insert_text(note)
    assert page.locator("#note").evaluate("note => note.scrollHeight <= note.clientHeight")
    loan = page.request.post(found["noter"] + "task").json()["task"]["loan"]
    page.request.post(found["noter"] + "answer", data={"loan": loan, "outcome": "no"})
    queue.configure(reasons=[MARKUP, "No ship"])
    page.keyboard.type("\ny")
    expect(page.locator("#notice")).to_contain_text(re.compile("changed the reasons.*Not saved"))
    queue.configure(reasons=["No ship", MARKUP])
    follow(page, page.locator("#answered").click)
    page.get_by_label("Your note").press("Enter")
    expect(page.locator(".state")).to_have_text("Saved. You answered no.")
    notes = queue.export(unlabelled=True).set_index("id")["labeller_notes"]
    assert f"noter: {note}" in notes[first]


def test_labelling_on_a_phone(site, browser):
    queue, found = site
    phone = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
    with browser.new_context(**phone) as context:
        page = context.new_page()
        page.goto(found["phone"])
        first = shown(page)
        assert page.locator("#scroller").bounding_box()["height"] > 12 * 24  # lines of text
        page.tap("#open-note")
        for width, height in (640, 280), (360, 330), (360, 640):  # on its side; above a keyboard
            page.set_viewport_size({"width": width, "height": height})
            for button in page.locator(".answers button, .tools button").all():
                expect(button).to_be_in_viewport(ratio=1)
                assert button.bounding_box()["height"] >= 44
        page.tap("#yes")
        shown(page, first)
        assert answers_of(queue, "phone") == [(first, 1)]
        for address in found["(lead)"], found["(lead)"] + "documents", page.url + "documents":
            page.goto(address)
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


def test_nothing_moves_while_the_lead_settles_and_parts(site, page):
    queue, found = site
    queue.record({"id": ["60"] * 2, "worker": ["yea", MARKUP], "answer": [1, 0]})
    page.goto(found["(lead)"])
    follow(page, page.get_by_text("open disagreements").click)
    page.get_by_label("Search").fill("number 59")
    follow(page, page.keyboard.press, "Enter")
    expect(page.locator("#total")).to_have_text("1 to 1 of 1")
    expect(page.locator(".card")).to_contain_text(f"{MARKUP}: no")
    settle = page.get_by_text("Settle as yes")
    settle.scroll_into_view_if_needed()
    place = settle.bounding_box()
    queue.record({"id": ["60", "60"], "worker": ["late", "later"], "answer": [1, 0]})
    for button, state in (
        ("Settle as no", "You settled this as no."),
        ("Reopen", "It has no label yet."),
        ("Settle as yes", "You settled this as yes."),
    ):
        refresh(page)
        page.get_by_role("button", name=button).click()
        expect(page.locator(".state")).to_have_text(f"Saved. {state}")
        assert settle.bounding_box() == place
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Part 60").click()
    expect(page.locator(".duplicate")).to_have_count(0)
    assert queue.export().set_index("id")["label"].filter(["59", "60"]).to_dict() == {"59": 1}
    assert page.locator("main img, main script").count() == 0


def test_the_overview_keeps_up_without_moving_and_says_when_it_cannot(site, page):
    queue, found = site
    page.goto(found["(lead)"])
    place = page.get_by_label("Remove ship").bounding_box()
    queue.record({"id": ["30"] * 2, "worker": ["new", "newer"], "answer": [1, 1]})
    refresh(page)
    expect(page.locator(".figures dd").first).to_have_text(str(queue.status().positives))
    expect(page.locator("#banner")).to_contain_text("newer figures")
    assert page.get_by_label("Remove ship").bounding_box() == place
    page.route("**/*", lambda route: route.abort())
    refresh(page)
    expect(page.locator("#banner")).to_contain_text("out of date")


def test_a_wider_figure_does_not_push_a_button_aside(site, page):
    address = site[1]["(lead)"]
    html = page.goto(address).text()
    place = page.get_by_label("Remove ship").bounding_box()
    wider = html.replace("<th>Verdict", "<th>Verdict" + " and more" * 5)
    page.route(address, lambda route: route.fulfill(body=wider, content_type="text/html"))
    refresh(page)
    expect(page.locator("#banner")).to_contain_text("newer figures")
    assert page.get_by_label("Remove ship").bounding_box() == place


def test_the_leads_jobs(site, page):
    queue, found = site
    queue.record({"id": ["58"] * 2, "worker": ["aye", "(lead)"], "answer": [1, 1]})
    page.goto(found["(lead)"])
    expect(page.locator(".verdict")).to_contain_text("95% recall")
    expect(page.locator("#recent dd")).to_have_text(str(queue.status().recent_positives))
    page.get_by_label("Recall").fill("80")
    follow(page, page.keyboard.press, "Enter")
    expect(page.locator(".verdict")).to_contain_text("80% recall")
    expect(page.locator(".curve polyline")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_label("Labelled records as CSV").click()
    row = pd.read_csv(download.value.path(), index_col="id").loc[58]
    assert row[["label", "hidden"]].tolist() == [1, "secret"]

    page.get_by_label("Keywords to add").fill("number")
    page.keyboard.press("Enter")
    expect(page.locator("#keywords tr", has_text="number")).to_be_visible()
    page.wait_for_timeout(400)
    page.get_by_label("Remove number").click()
    expect(page.get_by_label("Remove number")).to_have_count(0)

    page.get_by_label("New labeller's name").fill("山田")
    page.keyboard.press("Enter")
    link = page.get_by_label("Open the link of 山田").evaluate("link => link.href")
    assert page.request.get(link).status == 200
    page.get_by_label("New labeller's name").fill("KEYS")
    page.keyboard.press("Enter")
    expect(page.locator("#banner")).to_contain_text("keys already has a link")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Revoke the link of 山田").click()
    expect(page.get_by_label("Open the link of 山田")).to_have_count(0)
    assert page.request.get(link).status == 403

    page.get_by_label("Reasons for a no").fill("No ship\nToo old")
    page.get_by_label("hidden").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#banner")).to_have_text("Saved.")
    page.goto(found["keys"])
    expect(page.locator("#reasons button")).to_have_text(["No ship 2", "Too old 3"])
    expect(page.locator("#fields")).to_contain_text("hidden secret")
    queue.configure(show=["DOI"], reasons=["No ship", MARKUP])


@contextmanager
def running(*command, **options):
    if not (program := shutil.which(command[0]) or shutil.which(command[0], path="/usr/sbin")):
        pytest.skip(f"needs {command[0]}")
    with subprocess.Popen([program, *command[1:]], **options) as child:
        try:
            yield child
        finally:
            child.terminate()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_behind_nginx_as_the_manual_sets_it_up(site, browser, tmp_path, scheme):
    """Over plain HTTP a browser sends no `Sec-Fetch-Site`, and nginx sends a `Host` of its own."""
    queue, found = site
    link, port = urlsplit(found["proxied"]), free_port()
    manual = (Path(__file__).parents[2] / "docs/page.md").read_text("utf-8")
    server = re.search("```nginx\n(.*?)```", manual, re.DOTALL)[1]
    for old, new in {
        "443 ssl": f"127.0.0.1:{port}" + " ssl" * (scheme == "https"),
        "127.0.0.1:8700": link.netloc,
        "/etc/ssl": str(tmp_path),
        "/var/log/nginx": str(tmp_path),
    }.items():
        assert old in server
        server = server.replace(old, new)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = "".join(f"{kind}_temp_path {tmp_path}/{kind};" for kind in kinds)
    down = f"location /down/ {{ proxy_pass http://unix:{tmp_path}/absent:/; }} location / "
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid pid; events {}"
        f"http {{ access_log default.log; {folders} {server.replace('location / ', down)} }}"
    )
    certificate = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -out queue.crt -keyout queue.key"
    )
    subprocess.run(["openssl", *certificate.split()], cwd=tmp_path, check=True, capture_output=True)
    resolving = ["--host-resolver-rules=MAP my_host.test 127.0.0.1", "--no-proxy-server"]
    with (
        running("nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "error.log"),
        browser.browser_type.launch(
            executable_path=shutil.which("chromium"), args=resolving
        ) as own,
    ):
        wait_for((tmp_path / "pid").exists)
        page = own.new_page(ignore_https_errors=True)
        proxy = f"{scheme}://my_host.test:{port}"
        for address in proxy + link.path, f"http://my_host.test:{link.port}{link.path}":
            page.goto(address.removesuffix("/"))
            assert page.url == address
            first = shown(page)
            page.keyboard.press("n")
            shown(page, first)
            assert answers_of(queue, "proxied")[-1] == (first, 0)
        page.goto(proxy + urlsplit(found["(lead)"]).path)
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#banner")).to_have_text("Saved.")
        assert page.goto(f"{proxy}/down{link.path}").status == 502
    logs = "".join(path.read_text() for path in tmp_path.glob("*.log"))
    assert "POST 200" in logs
    assert not any(urlsplit(address).path.strip("/") in logs for address in found.values())


def test_the_main_path_in_firefox(site, tmp_path):
    """Playwright drives only its own build of Firefox, so this speaks WebDriver BiDi."""
    queue, found = site
    (tmp_path / "user.js").write_text('user_pref("network.dns.disabled", true);')
    options = ["--headless", "--profile", tmp_path, "--remote-debugging-port", "0"]

    def call(method, **params):
        channel.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(channel.recv(60))
        assert reply["type"] == "success", reply
        return reply["result"]

    def run(script):
        given = {"expression": script, "target": {"context": tab}, "awaitPromise": False}
        return call("script.evaluate", **given)["result"].get("value")

    def text(selector):
        return run(f"document.querySelector('{selector}').textContent")

    def press(keys):
        time.sleep(0.2)
        strokes = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keys", "actions": strokes}
        call("input.performActions", context=tab, actions=[keyboard])

    with running("firefox-esr", *options, stderr=subprocess.PIPE, text=True) as firefox:
        address = next(line.split()[-1] for line in firefox.stderr if "BiDi listening" in line)
        with connect(f"{address}/session", proxy=None) as channel:
            call("session.new", capabilities={})
            tab = call("browsingContext.create", type="tab")["context"]
            call("browsingContext.navigate", context=tab, url=found["firefox"], wait="complete")
            first = wait_for(lambda: text("#id"))
            for keys, notice in (
                ("tseen\ue007y", "Saved: yes"),
                ("u", "Withdrew"),
                ("2", "Saved: no"),
            ):
                press(keys)
                wait_for(lambda notice=notice: text("#notice").startswith(notice))
            for link, query in (found["firefox"], ""), (found["(lead)"], "?labeller=firefox"):
                url = f"{link}documents{query}"
                call("browsingContext.navigate", context=tab, url=url, wait="complete")
                run("document.querySelector('.choices .yes').focus()")
                press("\ue007")
                wait_for(lambda: text(".state").startswith("Saved."))
            assert "seen" in text(".others")
    assert answers_of(queue, "firefox") == [(first, 1), (first, None), (first, 0), (first, 1)]
    assert answers_of(queue, "(lead)")[-1] == (first, 1)
