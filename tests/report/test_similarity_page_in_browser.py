import numpy as np
import pandas as pd
import pytest

from made_up_crowd import one_coin_crowd
from trisim import Consensus, SimilarityReport, Triplets, TripletSimRank
from trisim.report.similarity.charts import short_names

AWKWARD = ["</script><script>x()", '"><img src=x>', "a+b &c=%20#", "山田 太郎", "__proto__", "007"]
LONG = [f"https://example.org/people/{n}/profiles/annotator-account-of-2024" for n in range(24)]
A4 = {"width": 718, "height": 1000}  # less margins of 1 cm


@pytest.fixture(scope="module")
def crowd():
    """30 workers, of whom the first guesses and the last copies; 16 long labels; some gold."""
    table, truth = one_coin_crowd([1 / 16, *np.linspace(0.4, 0.9, 28)], 150, labels=16, each=8)
    table = pd.concat([table, table[table["worker"] == 6].assign(worker=29)])
    label, task = "a rather long label, number {} of sixteen".format, (LONG[0] + "/{}/a.jpg").format
    table = table.assign(
        worker=table["worker"].map([*AWKWARD, *LONG].__getitem__),
        task=table["task"].map(task),
        answer=table["answer"].map(label),
    )
    gold = pd.Series(map(label, truth[:60]), list(map(task, range(60))))
    table["text"] = "<img src=x> " + table["task"]
    return Triplets.from_frame(table, keep="text").with_gold(gold)


@pytest.fixture(scope="module")
def address(crowd, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    SimilarityReport(TripletSimRank().fit(crowd), crowd).save(folder)
    return (folder / "report.html").as_uri()


@pytest.fixture
def report(page, address):
    page.goto(address)
    return page


def shows(page, worker):
    """Waits until the worker's profile is there, and says whether it is on the screen."""
    page.locator("#profile", has_text=f"Worker {worker} did").wait_for(timeout=20_000)
    return 0 <= page.locator("#profile").bounding_box()["y"] < page.viewport_size["height"] - 50


def focus_is_in_view(page):
    box = page.locator(":focus").bounding_box()
    return 0 <= box["y"] < page.viewport_size["height"]


def test_it_opens_with_the_actions(report):
    assert report.locator("h2").first.inner_text() == "What to do next"
    assert report.locator(".tiles b").all_inner_texts()[:2] == ["3", "1"]
    assert report.locator("#review").bounding_box()["y"] < 700
    assert report.locator("#review a").all_inner_texts().count(AWKWARD[0]) == 1
    assert [a.get_attribute("title") for a in report.locator("#copiers a").all()] in (
        [LONG[0], LONG[-1]],
        [LONG[-1], LONG[0]],
    )
    assert report.locator("img").count() == 0


def test_tables_sort_both_ways_and_say_what_they_hold(report):
    def column(n):
        cells = report.locator(f"#accuracies td:nth-child({n})")
        return cells.evaluate_all("cells => cells.map(cell => +cell.dataset.value)")

    assert column(2) == sorted(column(2), reverse=True)
    for n, falling in (3, True), (3, False), (2, True), (2, False):
        report.locator(f"#accuracies th:nth-child({n}) [role=button]").press("Enter")
        assert column(n) == sorted(column(n), reverse=falling)
        heading = report.locator("#accuracies [aria-sort]")
        assert heading.get_attribute("aria-sort") == ("descending" if falling else "ascending")
    orders = []
    for _ in range(2):
        report.locator("#accuracies th [role=button]").first.click()
        orders.append(report.locator("#accuracies a").all_text_contents())
    assert orders[0] == orders[1][::-1]
    assert report.inner_text("#accuracies caption") == "All 30 workers"
    assert report.inner_text("#pairs caption") == (
        "The most alike 100 of 435 pairs. trisim similarity --top 29 writes them all."
    )
    assert report.locator("#pairs tbody tr:visible").count() == 10
    report.locator("#alike .more").press("Space")
    assert report.locator("#pairs tbody tr:visible").count() == 100
    assert focus_is_in_view(report)
    report.locator("#alike .more").press("Space")
    assert focus_is_in_view(report)


def test_a_clicked_worker_comes_on_screen_and_back_returns(report):
    link = report.locator("#pairs tbody a").first
    first, row = link.get_attribute("title"), report.locator("#pairs tbody tr").first
    link.scroll_into_view_if_needed()
    before = report.evaluate("scrollY")
    link.click()
    assert shows(report, first)
    nearest = report.locator("#nearest tbody tr").first
    assert nearest.locator("td").all_inner_texts() == row.locator("td").all_inner_texts()[1:]
    report.locator("#nearest th [role=button]").first.click()
    second = nearest.locator("a").get_attribute("title")
    nearest.locator("a").click()
    assert shows(report, second)
    assert report.locator("#nearest [aria-sort]").count() == 0
    report.go_back()
    assert shows(report, first)
    assert report.get_attribute("#plane .chosen", "data-id") == first
    report.go_back()
    report.locator("#found").wait_for(state="hidden")
    report.locator("#pairs a:focus").wait_for()
    assert report.evaluate("scrollY") == pytest.approx(before, abs=5)


def test_a_worker_opens_to_their_lost_tasks_and_a_task_to_its_answers(report, crowd):
    report.fill("#search", AWKWARD[0])
    report.keyboard.press("Enter")
    link = report.locator("#outvoted a").first
    task, answers = link.get_attribute("title"), crowd.to_frame()
    both = answers.merge(Consensus().fit_predict(crowd), on="task")
    lost = both[(both["worker"] == AWKWARD[0]) & (both["answer_x"] != both["answer_y"])]
    assert sorted(report.locator("#outvoted a").all_text_contents()) == sorted(lost["task"])
    report.wait_for_url("**#worker=*")
    link.click()
    report.locator("#task-lookup:focus").wait_for()
    shown = report.locator("#votes tbody tr").evaluate_all(
        "rows => rows.map(row => [row.querySelector('a').title, row.cells[1].textContent])"
    )
    assert sorted(shown) == sorted(
        answers[answers["task"] == task][["worker", "answer"]].to_numpy().tolist()
    )
    assert report.inner_text("#kept dd") == f"<img src=x> {task}"
    report.go_back()
    report.locator("#outvoted a:focus").wait_for()
    assert focus_is_in_view(report)
    report.fill("#task-search", "2024/17/")
    report.locator("#verdict", has_text="/17/a.jpg has the gold answer").wait_for()


def test_a_phone_gives_the_evidence_the_whole_width(report):
    report.set_viewport_size({"width": 375, "height": 700})
    assert report.locator("#review .prose").first.bounding_box()["width"] > 300
    assert report.evaluate("document.documentElement.scrollWidth") <= 375


def test_print_keeps_the_key_and_whoever_is_looked_up(report):
    report.fill("#search", "007")
    report.emulate_media(media="print")
    for part in "#profile", "#nearest", "#alike .key":
        report.locator(part).wait_for()
    assert report.locator("#task-lookup").is_hidden()
    assert report.locator("th button").count() == 0  # Chromium would not repeat them on each sheet


def test_every_id_can_be_reached_by_keyboard(report):
    for worker in AWKWARD:
        dots = report.locator("#plane a")
        ids = dots.evaluate_all("links => links.map(link => link.firstChild.dataset.id)")
        dots.nth(ids.index(worker)).press("Enter")
        assert shows(report, worker)
        assert report.evaluate("document.activeElement.id") == "lookup"
    report.keyboard.press("Tab")
    report.keyboard.type("PEOPLE/17/")
    report.keyboard.press("Enter")
    report.wait_for_url("**people%2F17%2F*")
    report.reload()
    assert shows(report, LONG[17])


def test_long_ids_stay_distinguishable(report):
    for selector in (
        "#accuracies a",
        "#labels text",
        ".heat.wrong tbody th",
        "#relabel td:first-child",
    ):
        names = report.locator(selector).all_text_contents()
        assert len(set(names)) == len(names) > 1
    clipped = "cells => cells.filter(cell => cell.scrollWidth > cell.clientWidth + 1).length"
    assert report.locator("td.id").evaluate_all(clipped) == 0


def test_short_names_never_collide():
    rng = np.random.default_rng(0)
    for _ in range(50):
        ids = {"".join(rng.choice(["a" * 9, "b", "…"], rng.integers(1, 9))) for _ in range(40)}
        names = short_names(ids, 12)
        assert len({names.get(name, name) for name in ids}) == len(ids)


def test_print_loses_no_column_and_keeps_names_on_their_dots(report):
    # Printing lays the page out again without waiting for the script, so keep its first labels.
    report.evaluate("() => { window.before = document.getElementById('labels').innerHTML }")
    report.set_viewport_size(A4)
    report.emulate_media(media="print")
    edges = "all => all.map(one => one.getBoundingClientRect().right)"
    assert max(report.locator("table").evaluate_all(edges)) <= A4["width"]
    assert report.locator("#pairs tbody tr:visible").count() == 100
    gaps = report.evaluate(
        """() => {
          document.getElementById("labels").innerHTML = window.before;
          const { labels } = JSON.parse(document.getElementById("data").textContent);
          const name = (id) => (Object.hasOwn(labels, id) ? labels[id] : id);
          const dots = [...document.querySelectorAll("#plane circle")];
          return [...document.querySelectorAll("#labels text")].map((text) => {
            const dot = dots.find((dot) => name(dot.dataset.id) === text.textContent);
            const [p, q] = [text, dot].map((one) => one.getBoundingClientRect());
            return Math.max(p.left - q.right, q.left - p.right, p.top - q.bottom, q.top - p.bottom);
          });
        }"""
    )
    assert len(gaps) > 10
    assert max(gaps) < 8
