import csv
import io
import json
import shutil
import subprocess
import warnings

import matplotlib as mpl
import pandas as pd
import pytest
from matplotlib.figure import Figure

from trisim.io.write import to_csv
from trisim.studies.figures import house_style, save_figure
from trisim.studies.report import page as report_page
from trisim.studies.tables import Cells, to_latex, to_markdown

AWKWARD = ["<script>", "[1]", "*a*", "$x$", "a|b", "50% & #1_", r"\input{x}", "~^`", "a--b\n\nc"]


def table_of(cells):
    rows = [[cell, "1 ± 2†"] for cell in cells]
    return Cells([cells[1], "Δ"], rows, [], labels=1, groups=0), cells[1], " ".join(cells)


def test_csv_neutralises_formulas_and_nothing_else():
    data = pd.DataFrame({"=id": ["=1+1", "@a", "-2+3", "-2", "007", "a=b"], "x": -0.5})
    rows = list(csv.reader(io.StringIO(to_csv(data))))
    assert [row[0] for row in rows] == ["'=id", "'=1+1", "'@a", "'-2+3", "-2", "007", "a=b"]
    assert rows[1][1] == "-0.5"


def test_markdown_keeps_text_as_text():
    lines = to_markdown(*table_of(["<b>", "a|b", "[x](y)", "$x$", "a\nb", "[1, 2]"])).splitlines()
    cells = [line[2:].split(" | ")[0].strip() for line in lines[4:]]
    assert cells == [r"\<b\>", r"a\|b", r"[x\](y)", r"\$x\$", "a b", "[1, 2]"]


def test_latex_keeps_text_as_text():
    latex = to_latex(*table_of(AWKWARD))
    for cell in (r"\$x\$", r"50\% \& \#1\_", r"\textbackslash{}input\{x\}", "{[}1{]}", "a-{}-b c"):
        assert f"\n{cell} & 1 $\\pm$ 2\\dag{{}} \\\\\n" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    (tmp_path / "page.tex").write_text(
        "\\documentclass{article}\\usepackage{booktabs,longtable}\\begin{document}\n"
        f"{to_latex(*table_of(AWKWARD))}\\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "page.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout


def test_page_escapes_every_string_and_holds_its_pictures(tmp_path):
    (tmp_path / "p").mkdir()
    (picture := tmp_path / "p/a.png").write_bytes(b"png")
    word = '"><script>'
    finding = dict.fromkeys(["subject", "evidence", "stand_in", "answer"], word)
    claim = dict.fromkeys(["statement", "source", "test", "question"], word)
    claim |= {"ours": False, "findings": [finding | {"verdict": "mixed"}]}
    image = {"title": word, "caption": word, "files": ["p/a.png"]}
    table = image | table_of([word, word])[0].for_page() | {"files": [word], "collapsed": False}
    part = {"heading": word, "paragraphs": [word], "claims": [claim], "exhibits": [table, image]}
    section = {"title": word, "paper": 2, "terms": {word: word}, "paragraphs": [word]}
    (stored := tmp_path / "section.json").write_text(json.dumps(section | {"parts": [part]}))
    page = report_page([stored] * 2, [picture], {word: word}, {word: word})
    assert "<script" not in page
    assert "&#34;&gt;&lt;script&gt;" in page
    assert page.count("src=") == page.count('src="data:image/png;base64,cG5n"') == 2


def draw(stem, words):
    with house_style(dpi=50):
        figure = Figure(figsize=(2, 1))
        figure.subplots().set_title(words)
        save_figure(figure, paths := [stem.with_suffix(".png"), stem.with_suffix(".pdf")])
    return [path.read_bytes() for path in paths]


def test_figures_are_reproducible_whatever_the_users_settings(tmp_path):
    first = draw(tmp_path / "a", "title")
    with mpl.rc_context({"axes.facecolor": "red"}):
        assert draw(tmp_path / "b", "title") == first
    assert b"CreationDate" not in first[1]


def test_figure_labels_stay_text_and_japanese_has_glyphs(tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # a missing glyph is a warning
        _, pdf = draw(tmp_path / "a", r"映画 $\notmath{$")
    assert b"IPAexGothic" in pdf
