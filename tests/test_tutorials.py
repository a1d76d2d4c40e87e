"""Each tutorial can be followed as it is written, and gives the output that it shows."""

import re
import runpy
from pathlib import Path

import pytest

MAKER = runpy.run_path(Path(__file__).parents[1] / "docs/make_tutorials.py")
DECIMAL = re.compile(r"\d+\.\d+")


@pytest.mark.parametrize("page", MAKER["PAGES"], ids=lambda page: page.stem)
def test_a_tutorial_shows_its_real_output(page, tmp_path):
    shown, real = page.read_text("utf-8"), MAKER["followed"](page, tmp_path)
    remedy = f"run `python docs/make_tutorials.py {page}`, and check the prose and the picture"
    assert DECIMAL.sub("#", real) == DECIMAL.sub("#", shown), remedy
    # The last digits may differ between processors.
    numbers = [[float(number) for number in DECIMAL.findall(text)] for text in (real, shown)]
    assert numbers[0] == pytest.approx(numbers[1], rel=0.01, abs=0.002), remedy
