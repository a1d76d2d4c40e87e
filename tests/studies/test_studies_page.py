"""The workflow's page, as a reader meets it in a browser and on paper."""

import json
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from statistics import fmean
from urllib.parse import unquote, urlsplit

import pytest

import trisim
from made_up_results import like_the_paper, write_results
from study_outputs import figures_from, tables_from
from trisim.studies.config import STUDIES
from trisim.studies.report import page as report_page

PHONE = {"width": 375, "height": 700}
TITLES = {"a": "Films", "b": "Lectures with a rather long title"}
SETTINGS = {"seed": 7, "mine": {"top": 5, "source": {"url": "https://me:secret@example.org/a"}}}
CREDITS = {"Films": "A film archive"}
# As wide as Table 5 with every public crowd.
WIDE = {
    "title": "Wide",
    "caption": "",
    "files": ["paper1/table1.csv"],
    "header": ["Method", *(f"ZenCrowd {n}, teams of 3" for n in range(14))],
    "blocks": [[["Dealt (3,3,1)", *(f"77.{n}" for n in range(10, 24))]]],
    "labels": 1,
    "groups": 0,
    "collapsed": True,
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    def mae(entry, name):
        return 0.6 if entry == "pearson" else like_the_paper(entry, name)

    folder = tmp_path_factory.mktemp("my results")
    for name in TITLES:
        write_results(folder / name, mae=mae, slices="AD")
    section = tables_from("ratings", folder, TITLES, folder / "paper1", {"b": "made up"})
    figures = figures_from("ratings", folder, TITLES, folder / "paper1")
    part = {"heading": "More", "paragraphs": [], "claims": [], "exhibits": [WIDE]}
    wide = {"title": "More", "paper": 2, "paragraphs": [], "terms": {}, "parts": [part]}
    (folder / "wide.json").write_text(json.dumps(wide))
    html = report_page([section, folder / "wide.json"], figures, CREDITS, SETTINGS)
    (folder / "report.html").write_text(html, encoding="utf-8")
    return folder / "report.html"


@pytest.fixture
def tab(page, report):
    page.goto(report.as_uri())
    return page


def test_it_opens_with_the_papers_and_the_findings_and_ends_with_the_machinery(tab, report):
    order = tab.eval_on_selector_all("main > section", "sections => sections.map(s => s.id)")
    assert order[:2] + order[-3:] == ["papers", "findings", "references", "judging", "settings"]
    assert "Yamakawa" in tab.inner_text("#papers") and "Nemoto" in tab.inner_text("#papers")
    findings = tab.inner_text("#findings")
    assert not re.search("combiner|slice|best five|dealt|SFSelect|MAE", findings, re.I)
    assert re.search(r"Films\s+contradicted\s+A predicted rating is off by 0.700", findings)
    assert re.search(r"long title\s+contradicted\s+made up", findings)
    opening = tab.inner_text("#papers") + findings
    assert all(word in opening for word in ("repeats", "step cap", "†", "(1,1,1)", "the opposite"))
    assert "Films (data). A film archive." in tab.inner_text("#references")
    assert "mine.top\t5" in tab.inner_text("#settings")
    assert f"trisim {trisim.__version__}" in tab.inner_text("#settings")
    assert "secret" not in report.read_text(encoding="utf-8")


def test_the_worked_example_adds_up(tab):
    products = re.findall(r"= (\d\.\d+)", text := tab.inner_text("#example"))
    decay, result = re.search(r"decay of ([\d.]+), .* A and C: (\d\.\d+)", text).groups()
    assert float(result) > 0.05
    assert float(decay) * fmean(map(float, products)) == pytest.approx(float(result), abs=0.01)


def test_the_papers_claims_stand_apart_from_ours(tab):
    checks = [check for topic in STUDIES["ratings"].topics for check in topic.checks()]
    for kind, ours in (("theirs", False), ("ours", True)):
        shown = tab.locator(f".scorecard.{kind} td:first-child").all_inner_texts()
        assert shown == [check.statement for check in checks if check.ours == ours]


def test_every_link_leads_somewhere_and_every_file_is_linked(tab, report):
    def files(where):
        links = tab.eval_on_selector_all(f"{where} .files a", "links => links.map(a => a.href)")
        return {Path(unquote(urlsplit(link).path)) for link in links}

    assert files("#s1") == files("#exhibits") == set((report.parent / "paper1").iterdir())
    assert not tab.locator("figure:not(#example, :has(.files a))").count()
    lost = "links => links.filter(a => !document.getElementById(a.hash.slice(1))).map(a => a.hash)"
    assert tab.eval_on_selector_all("a[href^='#']", lost) == []
    tab.click("#exhibits >> text=Paper 1, Table 2.")
    assert "Paper" in tab.locator(":target th").all_inner_texts()
    tab.click("#paper1-slices >> text=PNG")
    tab.wait_for_url("**/paper1/slices.png")
    assert tab.evaluate("document.images[0].naturalWidth") > 0


def test_on_a_phone(tab):
    tab.set_viewport_size(PHONE)
    for summary in tab.locator("summary").all():
        summary.click()
    picture = tab.locator("#paper1-slices img")
    assert picture.bounding_box()["width"] < PHONE["width"]
    picture.click()
    assert picture.bounding_box()["width"] > 900
    assert tab.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    for cell in tab.locator("#paper1-table2 thead th").all():  # the paper's column, and ours
        assert cell.bounding_box()["x"] + cell.bounding_box()["width"] <= PHONE["width"]

    table = tab.locator("#paper1-experiment2 .scroll")
    last = table.locator("thead th").last
    assert last.bounding_box()["x"] > PHONE["width"]
    table.evaluate("box => box.scrollLeft = box.scrollWidth")
    for name in table.locator("th:text-is('Method')"), table.locator("text=Films, slice A"):
        assert 0 < name.bounding_box()["x"] < 30
    assert last.bounding_box()["x"] < PHONE["width"]


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_on_a4_no_cell_is_lost(tab, tmp_path):
    cells = " ".join(tab.locator("td").all_text_contents())
    tab.pdf(path=tmp_path / "page.pdf", format="A4")
    printed = subprocess.check_output(["pdftotext", "-raw", tmp_path / "page.pdf", "-"], text=True)
    wanted, found = (Counter(re.findall(r"\d+\.\d+", text)) for text in (cells, printed))
    assert wanted["77.23"] and not wanted - found
    tab.emulate_media(media="print")
    tab.set_viewport_size({"width": 680, "height": 1000})  # A4, less the margins
    assert tab.evaluate("document.documentElement.scrollWidth") == 680
