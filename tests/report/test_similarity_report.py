import base64
import gzip
import json
import re
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from made_up_crowd import one_coin_crowd
from samples import SHAPES, long_tailed, random_triplets
from trisim import Consensus, InputError, Triplets, TripletSimRank
from trisim.cli import main
from trisim.data.triplets import as_triplets
from trisim.report.similarity import page
from trisim.report.similarity import report as report_module
from trisim.report.similarity.report import SimilarityReport
from trisim.similarity.confusion import confusion
from trisim.similarity.engine import checkpoint
from trisim.similarity.evidence import Responses

EXAMPLES = Path(__file__).parents[2] / "examples"
ANSWERS, GOLD = str(EXAMPLES / "answers.csv"), str(EXAMPLES / "gold.csv")
FILES = ["answers.parquet", "report.html", "tasks.parquet", "workers.parquet"]
AWKWARD = ["</script><script>x()", '"><img src=x>', "$x$", "山田 太郎", "{{ 1 }}", "<!--", "007"]


def report(triplets, gold=None, **options):
    return SimilarityReport(TripletSimRank().fit(triplets), triplets, gold, **options)


def rows(html, table):
    """The text of each row of the table with this id."""
    body = re.search(rf'<table id="{table}".*?<tbody>(.*?)</tbody>', html, re.S)[1]
    found = re.findall("<tr>(.*?)</tr>", body)
    return [unescape(" ".join(re.sub("<.*?>", " ", row).split())) for row in found]


def lookup(html):
    return json.loads(re.search('id="data">(.*?)</script>', html)[1])


def awkward_triplets():
    return random_triplets(7, 7, 7, 49, 0).map(AWKWARD.__getitem__)


def test_command_writes_the_models_values_and_finds_the_copy(tmp_path, capsys):
    out = tmp_path / "new" / "folder"
    assert main(["similarity", ANSWERS, "--gold", GOLD, "--out", str(out)]) == 0
    assert sorted(path.name for path in out.iterdir()) == FILES
    model = TripletSimRank().fit(pd.read_csv(ANSWERS))
    for role in "workers", "tasks", "answers":
        table, matrix = pd.read_parquet(out / f"{role}.parquet"), getattr(model, f"{role}_")
        assert list(table) == ["a", "b", "similarity", "score"]
        assert len(table) == len(matrix) * (len(matrix) - 1)
        expected = matrix.stack().loc[list(zip(table["a"], table["b"], strict=True))]
        np.testing.assert_allclose(table["similarity"], expected, rtol=1e-4)
        assert table.attrs["top"] is None
    html = (out / "report.html").read_text("utf-8")
    assert "all pairs of workers, tasks and answers" in capsys.readouterr().err
    assert "<caption>The most alike 100 of 105 pairs" in html
    assert re.match(r"w04 w11 \S+ 95% 38 of 40 90% 18 of 20 83% 0.95", rows(html, "pairs")[0])
    assert rows(html, "copiers") == ["w04 w11 95% 38 of 40 90% 18 of 20 18"]


def test_the_vote_writes_the_same_page(tmp_path):
    given, same = [ANSWERS, "--gold", GOLD, "--out"], tmp_path / "vote.html"
    assert main(["similarity", *given, str(tmp_path)]) == 0
    assert main(["vote", *given, str(tmp_path / "labels.csv"), "--report", str(same)]) == 0
    assert same.read_bytes() == (tmp_path / "report.html").read_bytes()
    assert main(["vote", *given, str(tmp_path / "a.csv"), "--report", str(tmp_path / "a.csv")]) == 2


def test_the_vote_has_a_page_where_there_are_too_many_answers_for_similarities(tmp_path):
    triplets = random_triplets(50, 50, 1, 2000, 0)
    triplets["answer"] = triplets["task"] + np.random.default_rng(0).normal(size=len(triplets))
    triplets.to_csv(source := tmp_path / "in.csv", index=False)
    outputs = ["--out", str(tmp_path / "out.csv"), "--report", str(tmp_path / "page.html")]
    assert main(["vote", str(source), *outputs]) == 0
    html = (tmp_path / "page.html").read_text("utf-8")
    assert "The similarities are left out" in html
    assert len(rows(html, "accuracies")) == 50


@pytest.mark.parametrize(("tasks", "why"), [(10_000, "take far longer"), (50, "seldom match")])
def test_a_votes_page_says_why_it_leaves_the_similarities_out(tmp_path, tasks, why):
    table = pd.DataFrame([(w, t, t % 9) for w in "ab" for t in range(tasks)])
    table.set_axis(["worker", "task", "answer"], axis=1).to_csv(tmp_path / "in.csv", index=False)
    scale, page = "interval" if tasks == 50 else "nominal", tmp_path / "page.html"
    options = [f"--out={tmp_path}/out.csv", f"--report={page}", f"--scale={scale}"]
    assert main(["vote", str(tmp_path / "in.csv"), *options]) == 0
    html = page.read_text("utf-8")
    assert (why in html, 'id="map"' in html) == (True, False)
    assert ('#answers"' in html) == ('id="answers"' in html) == (scale == "nominal")
    assert ("<small>with others" in html) == (scale == "nominal")


def test_coin_flippers_are_to_review_and_nobody_copies():
    cases = Path(__file__).parents[1] / "cases/votes"
    html = report(*(pd.read_csv(cases / f"coin-flippers{x}.csv") for x in ("", "-gold"))).html()
    assert [row.split()[0] for row in rows(html, "review")] == ["coin0", "coin1", "coin2"]
    assert 'id="copiers"' not in html


@pytest.mark.parametrize("with_gold", [False, True])
def test_confusion_is_measured_against_chance(with_gold):
    """Answer 4 is common in every row, and only 0 and 1 are mixed up."""
    rng, usual = np.random.default_rng(0), [0.1, 0.1, 0.1, 0.1, 0.6]
    table, truth = random_triplets(30, 600, 1, 4000, 0), rng.choice(5, 600, p=usual)
    gold = pd.Series(truth) if with_gold else None
    table = table.drop_duplicates()
    knows, right = rng.random(len(table)) < 0.5, truth[table["task"]]
    table["answer"] = np.where(knows, right, rng.choice(5, len(table), p=usual))
    assert confusion(Responses(as_triplets(table, gold))).pairs().empty
    table.loc[knows & (right < 2), "answer"] = rng.integers(2, size=np.sum(knows & (right < 2)))
    html = report(table, gold).html()
    assert [row.split()[:2] for row in rows(html, "confused")] == [["0", "1"]]
    shades = re.findall(r'--shade:([\d.]+)"', html[html.index('class="heats"') :])[:25]
    assert np.flatnonzero(np.array(shades, float) > 0.4).tolist() == [1, 5]


def test_copiers_are_found_between_workers_who_share_little_work():
    rng = np.random.default_rng(0)
    triplets = random_triplets(60, 1000, 4, 12_000, 0)
    triplets["answer"] *= rng.random(len(triplets)) < 0.4  # 0 is always right
    triplets = triplets.query("not (worker == 17 and task < 500 or worker == 42 and task >= 500)")
    copied = pd.DataFrame({"task": range(1000, 1025), "answer": rng.integers(1, 4, 25)})
    triplets = pd.concat([triplets, copied.assign(worker=17), copied.assign(worker=42)])
    html = report(triplets, pd.DataFrame({"task": range(1025), "answer": 0})).html()
    assert [row.split()[:2] for row in rows(html, "copiers")] == [["17", "42"]]


def test_heat_map_by_score_finds_the_confused_answers():
    html = report(pd.read_csv(ANSWERS)).html()
    cells = re.findall(r'--shade:([\d.]+)"', html[html.index("By score") :])
    coyote, fox, husky, wolf = range(4)
    assert list(np.array(cells, float).reshape(4, 4).argmax(axis=1)) == [fox, coyote, wolf, husky]


def test_gold_inside_an_export_is_used(tmp_path):
    export = pd.read_csv(ANSWERS).merge(pd.read_csv(GOLD), on="task")
    export.columns = ["ASSIGNMENT:worker_id", "INPUT:image", "OUTPUT:label", "GOLDEN:label"]
    export.to_csv(tmp_path / "toloka.tsv", sep="\t", index=False)
    assert main(["similarity", str(tmp_path / "toloka.tsv"), "--out", str(tmp_path)]) == 0
    assert "18 of 20" in rows((tmp_path / "report.html").read_text("utf-8"), "copiers")[0]


def test_large_roles_and_top_keep_each_objects_best(monkeypatch):
    triplets = pd.read_csv(ANSWERS)
    whole = report(triplets)
    monkeypatch.setattr(report_module, "ALL_PAIRS_UP_TO", 30)
    assert report(triplets).coverage == (
        "The tables hold all pairs of workers and answers, and the top 20 for each of the tasks."
    )
    cut = report(triplets, top=2)
    for role, table in cut.tables.items():
        expected = whole.tables[role].groupby("a").head(2).reset_index(drop=True)
        pd.testing.assert_frame_equal(table, expected)
        assert table.attrs["top"] == 2
    assert rows(cut.html(), "pairs") == rows(whole.html(), "pairs")


@pytest.mark.parametrize(
    ("option", "words"), [("--max-iter", "Did not converge"), ("--iterations", "not converged")]
)
def test_a_run_that_did_not_converge_is_marked(option, words, tmp_path, capsys):
    assert main(["similarity", ANSWERS, "--out", str(tmp_path), option, "2"]) == 0
    html = (tmp_path / "report.html").read_text("utf-8")
    assert words in capsys.readouterr().err
    assert words in re.search("<header>.*</header>", html, re.S)[0]
    for path in tmp_path.glob("*.parquet"):
        assert pd.read_parquet(path).attrs.items() >= {"converged": False, "steps": 2}.items()


def test_an_interrupted_command_resumes(tmp_path, monkeypatch):
    save, saved = checkpoint.Checkpoint.save, []

    def save_and_stop_once(self, state):
        save(self, state)
        saved.append(len(state.changes))
        if saved == [1, 2]:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(checkpoint.Checkpoint, "save", save_and_stop_once)
    command = ["similarity", ANSWERS, "--out", str(tmp_path / "out")]
    assert main(command) == 130
    assert not list(tmp_path.glob("out/*.parquet"))
    assert main(command) == 0
    assert saved[:3] == [1, 2, 3]
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == FILES


def test_options_reach_the_model(tmp_path):
    options = ["--combiners", "1,3,1", "--decay", "0.6", "--threads", "1", "--memory", "1.5GB"]
    assert main(["similarity", ANSWERS, "--out", str(tmp_path), *options]) == 0
    attrs = pd.read_parquet(tmp_path / "tasks.parquet").attrs
    assert (attrs["combiners"], attrs["decay"], attrs["converged"]) == ([1, 3, 1], [0.6], True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--combiners", "1,9,1"], "three of 1"),
        (["--top", "0"], "x>=1"),
        (["--memory", "8"], "a size and a unit"),
        (["--memory", "1K"], "memory"),
        (["--decay", "1"], "between 0 and 1"),
        (["--gold", "absent.csv"], "absent.csv"),
    ],
)
def test_bad_options_write_nothing(options, message, tmp_path, capsys):
    assert main(["similarity", ANSWERS, "--out", str(tmp_path / "out"), *options]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_an_input_is_never_overwritten(tmp_path, capsys):
    source = tmp_path / "answers.parquet"
    pd.read_csv(ANSWERS).to_parquet(source)
    assert main(["similarity", str(source), "--out", str(tmp_path)]) == 2
    assert "also an input" in capsys.readouterr().err
    assert len(pd.read_parquet(source)) == 600


def test_continuous_answers_get_advice(tmp_path, capsys):
    triplets = pd.DataFrame({"worker": range(1100), "task": range(1100)}).eval("answer = task / 7")
    triplets.to_csv(tmp_path / "in.csv", index=False)
    assert main(["similarity", str(tmp_path / "in.csv"), "--out", str(tmp_path)]) == 2
    assert "bin them" in capsys.readouterr().err


def test_python_refuses_other_triplets_and_impossible_tables():
    triplets = SHAPES["complete"](0)
    with pytest.raises(InputError, match="other workers"):
        SimilarityReport(TripletSimRank().fit(triplets), triplets[triplets["worker"] > 0])
    with pytest.raises(InputError, match="smaller `top`"):
        report_module.kept_per_object("worker", 10**7, 10**7)


def test_the_model_may_have_numbers_where_the_triplets_have_text():
    triplets = SHAPES["complete"](0)
    mixed = SimilarityReport(TripletSimRank().fit(triplets), triplets.astype(str))
    assert mixed.html() == report(triplets).html()


EDGES = {
    "one worker": random_triplets(1, 6, 3, 6, 0),
    "one row": random_triplets(1, 1, 1, 1, 0),
    "strangers": pd.DataFrame({role: range(4) for role in ("worker", "task", "answer")}),
    "categories": awkward_triplets().astype("category"),
    **{name: SHAPES[name](0) for name in ("one task", "one answer", "mostly answers")},
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("edge", EDGES)
@pytest.mark.parametrize("with_gold", [False, True])
def test_page_survives(edge, with_gold, tmp_path):
    triplets = EDGES[edge]
    report(triplets, triplets.head(1) if with_gold else None).save(tmp_path)
    html = (tmp_path / "report.html").read_text("utf-8")
    assert html.count("<h2>") == 10
    assert html.count("data-id=") == len(lookup(html)["ids"]) == triplets["worker"].nunique()
    assert not re.search(r"\b(nan|inf|infinity)\b", html, re.I)


def test_row_order_changes_no_byte():
    triplets = long_tailed(70, 40, 500, 0)
    assert report(triplets).html() == report(triplets.sample(frac=1, random_state=0)).html()


def test_page_is_capped_but_keeps_the_workers_that_it_names(monkeypatch):
    for name, cap in {"MOST_ROWS": 5, "MOST_ON_MAP": 20, "MOST_TO_LOOK_UP": 30}.items():
        monkeypatch.setattr(page, name, cap)
    html = report(long_tailed(300, 40, 900, 0)).html()
    data = lookup(html)
    named = {worker for row in rows(html, "pairs") for worker in row.split()[:2]}
    mapped = re.findall('data-id="(.*?)"', html)
    assert (len(rows(html, "pairs")), len(mapped), len(data["workers"]["tasks"])) == (5, 20, 30)
    assert named <= set(mapped) <= set(data["ids"][:30])
    assert "holds 30 of the" in html


def test_answers_that_do_not_fit_give_way_to_the_least_sure(monkeypatch):
    monkeypatch.setattr(page, "MOST_BYTES", 40_000)
    monkeypatch.setattr(page, "MOST_ROWS", 5)
    table = one_coin_crowd([0.8] * 20, 400, 3, each=5)[0]
    noise = np.random.default_rng(0).bytes(400 * 200).hex()
    table["text"] = [noise[400 * task :][:400] for task in table["task"]]
    html = report(Triplets.from_frame(table, keep="text")).html()
    packed = re.search('id="packed".*?>(.*?)</script>', html)[1]
    held = json.loads(gzip.decompress(base64.b64decode(packed)))["texts"][0]
    assert 20_000 < len(packed) < 40_000
    assert f"the answers to {len(held)} of the 400 tasks" in html
    assert {row.split()[0] for row in rows(html, "relabel")} < set(held)


def test_an_inaccurate_worker_is_to_review_without_a_flag():
    table = one_coin_crowd([0.5, *[0.9] * 7], 200, 8)[0]
    (row,) = rows(report(table).html(), "review")
    assert re.match("0 200 .* Is right about .*, against ..% for a typical worker", row)
    assert (Consensus().fit(table).workers_["flag"] == "").all()


def test_options_are_named_as_the_vote_takes_them():
    table = one_coin_crowd([1] * 6, 60, 40)[0]
    table["answer"] += np.random.default_rng(0).integers(-3, 4, len(table))
    text = report(table).html().split("<script")[0]
    assert "set --scale to nominal" in text
    assert "`" not in text


def test_ids_stay_text():
    html = report(awkward_triplets(), source="<i>.csv").html()
    assert html.count("<script") == html.count("</script") == 3
    assert not re.search("<img|<!--|<i>.csv|https?:", html)
    assert sorted(lookup(html)["ids"]) == sorted(AWKWARD)
    assert sorted(map(unescape, re.findall('data-id="(.*?)"', html))) == sorted(AWKWARD)


def test_the_command_takes_many_answers_from_few_workers_as_python_does(tmp_path):
    rows = [(f"w{n % 30}", f"t{n // 30}", f"a{n % 1100}") for n in range(1500)]
    pd.DataFrame(rows, columns=["worker", "task", "answer"]).to_csv(tmp_path / "a.csv", index=False)
    assert main(["similarity", str(tmp_path / "a.csv"), "--out", str(tmp_path / "out")]) == 0
    assert pd.read_parquet(tmp_path / "out/answers.parquet")["a"].nunique() == 1100
