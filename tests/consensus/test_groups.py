import numpy as np
import pandas as pd
import pytest

import crowd_kinds
from made_up_groups import WITHOUT, schools, three_schools
from trisim import Consensus, Triplets
from trisim.cli import main
from trisim.consensus import summary
from trisim.consensus.groups import find_groups
from trisim.consensus.poll import Poll


def made(kind, seed):
    return kind(np.random.default_rng([7, seed]))


def groups(kind, seed):
    return find_groups(Triplets.from_frame(made(kind, seed).answers))


def test_crowds_without_groups_seldom_get_any():
    assert np.mean([groups(kind, n).count > 0 for kind in WITHOUT for n in range(8)]) <= 0.025


@pytest.mark.parametrize(("kind", "count"), [(schools, 2), (three_schools, 3)])
def test_schools_are_found(kind, count):
    for seed in range(3):
        found = groups(kind, seed)
        assert found.member.tolist() == (found.crowd.workers % count).tolist()


def test_strict_raters_are_told_from_lenient_ones():
    table = made(crowd_kinds.strict_and_lenient, 0).answers
    vote = Consensus().fit(table.sample(frac=1, random_state=0))
    assert vote.workers_["group"].tolist() == [1, 1, 1, 2, 2, 2]
    strict, lenient = vote.groups_.to_dict("records")
    assert (strict["favours"], lenient["favours"]) == (0, 1)
    assert lenient["share"] == pytest.approx(table.query("worker > 2")["answer"].mean())
    sheet = table.pivot(index="task", columns="worker", values="answer").to_numpy()
    assert strict["between"] == pytest.approx(np.mean(sheet[:, :3, None] == sheet[:, None, 3:]))
    assert strict["within"] == pytest.approx(np.mean(sheet[:, :3] == sheet[:, [1, 2, 0]]))


def test_teams_that_meet_only_on_hard_tasks_are_not_groups():
    rng, rows = np.random.default_rng(0), []
    for task in range(600):
        workers = range(8) if task < 200 else range(task % 2, 8, 2)
        rows += [
            (w, task, int(rng.random() < (0.6 if task < 200 else 0.95)) ^ (task % 3 == 0))
            for w in workers
        ]
    assert Consensus().fit(pd.DataFrame(rows)).groups_.empty


@pytest.mark.parametrize("seed", range(3))
def test_the_recommended_gold_teaches_the_vote_who_is_right(seed, tmp_path, capsys):
    crowd = made(crowd_kinds.experts_and_many_models, seed)
    source, out, gold = (str(tmp_path / name) for name in ("in.csv", "out.csv", "gold.csv"))
    crowd.answers.to_csv(source, index=False)

    def right(*options):
        assert main(["vote", source, "--out", out, *options]) == 0
        return pd.read_csv(out).set_index("task")["answer"] == crowd.truth

    before, disputed = right("--disputed-out", gold), pd.read_csv(gold)
    assert "give gold answers to the first 30" in capsys.readouterr().err
    assert (disputed["group_1"] != disputed["group_2"]).all()
    first = disputed["task"].head(30)
    disputed.assign(answer=first.map(crowd.truth).astype("Int64")).to_csv(gold, index=False)
    after = right("--gold", gold)
    assert before.drop(first).mean() < 0.92
    assert after.drop(first).mean() > 0.95
    assert "of 30 disputed gold tasks" in (said := capsys.readouterr().err)
    assert "give gold" not in said


def test_gold_of_one_label_asks_for_another_and_then_chooses_the_group():
    crowd = crowd_kinds.strict_and_lenient(np.random.default_rng(0), strict=5, lenient=3)
    said = crowd.answers.groupby([crowd.answers["worker"] >= 5, "task"])["answer"].mean() > 0.5
    strict, lenient = said.loc[False], said.loc[True]
    gold = lenient[lenient & ~strict][:30]
    triplets = Triplets.from_frame(crowd.answers)
    assert "only one label" in summary.groups(Poll(triplets.with_gold(gold)))[-1]
    poll = Poll(triplets.with_gold(pd.concat([gold, lenient[~lenient][:20]])))
    assert np.mean(poll.decision.winner == lenient) > 0.93
