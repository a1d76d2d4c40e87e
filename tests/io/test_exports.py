"""Made-up exports, laid out as each platform documents them."""

import json

import pandas as pd
import pytest

from trisim.core.errors import InputError
from trisim.io.triplets import load_answers


def read(path, **options):
    answers = load_answers(path, **options)
    gold = None if answers.gold is None else answers.gold.to_numpy().tolist()
    return answers.triplets.to_numpy().tolist(), gold


def batch(**columns):
    fixed = {
        "HITId": ["H1", "H2"],
        "Title": "Pets",
        "WorkerId": "w",
        "AssignmentStatus": "Approved",
    }
    named = {name.replace("__", "."): cells for name, cells in columns.items()}
    return pd.DataFrame(fixed | {"Input.url": ["a", "b"]} | named).to_csv(index=False)


@pytest.mark.parametrize(
    "columns",
    [
        {"Answer__pet": ["cat", "dog"], "Answer__comments": ["fun", "{}"]},
        {"Answer__pet": ["cat", "dog"], "Input__question": "Which pet?"},
        {"Answer__pet__cat": ["true", "false"], "Answer__pet__dog": ["false", "true"]},
        {"Answer__cat__on": ["true", "false"], "Answer__dog__on": ["false", "true"]},
        {"Answer__cat__cat": ["true", "false"], "Answer__dog__dog": ["false", "true"]},
        {"Answer__cat__yes": ["true", "false"], "Answer__dog__yes": ["false", "true"]},
        {
            "Answer__taskAnswers": [
                json.dumps([{"btn1": {"cat": x}, "btn2": {"dog": not x}}]) for x in (True, False)
            ]
        },
        {"Answer__taskAnswers": [json.dumps([{"pet": {"label": x}}]) for x in ("cat", "dog")]},
        {
            "Answer__taskAnswers": [
                json.dumps([{"pet": {"cat": x, "dog": not x}}]) for x in (True, False)
            ]
        },
    ],
)
def test_every_kind_of_mechanical_turk_form(save, columns):
    assert read(save(batch(**columns))) == ([["w", "a", "cat"], ["w", "b", "dog"]], None)


def test_radio_buttons_keep_their_whole_names_if_their_values_repeat(save):
    ticks = {"Answer__q__0__5": [True, False], "Answer__q__1__5": [False, True]}
    triplets, _ = read(save(batch(**ticks, Answer__q__2=False)))
    assert [answer for *_, answer in triplets] == ["q.0.5", "q.1.5"]


def test_mechanical_turk_offline_rejections_and_gold_inputs(save):
    path = save(batch(Answer__pet="cat", Input__gold=["Cat", ""], Reject=["", "too fast"]))
    assert read(path) == ([["w", "a", "cat"]], [["a", "cat"]])
    with pytest.raises(InputError, match="every answer is rejected"):
        read(save(batch(Answer__pet="cat", AssignmentStatus="Rejected")))


def test_several_questions_or_inputs_need_a_choice(save):
    path = save(batch(Answer__pet__label="cat", Answer__age="old", Input__caption=["x", "y"]))
    with pytest.raises(InputError, match=r"`answer`: 'Answer\.pet\.label', 'Answer\.age'"):
        read(path)
    assert read(path, answer="pet")[0][0] == ["w", "H1", "cat"]
    assert read(path, answer="Answer.age", task="caption")[0][0] == ["w", "x", "old"]


def test_toloka_counts_only_finished_work_and_uses_the_chosen_questions_gold(save):
    header = "INPUT:image\tOUTPUT:pet\tOUTPUT:age\tGOLDEN:pet\tGOLDEN:age\tHINT:text"
    lines = [f"{header}\tASSIGNMENT:worker_id\tASSIGNMENT:status"] + [
        f"a\tcat\told\tcat\told\t\t{status}\t{status}"
        for status in ("ACTIVE", "APPROVED", "REJECTED", "SKIPPED", "EXPIRED")
    ]
    assert read(save("\n".join(lines)), answer="age") == (
        [["APPROVED", "a", "old"]],
        [["a", "old"]],
    )


def annotation(by, value, **more):
    return {"completed_by": by, "result": [{"from_name": "q", "value": value}], **more}


def test_label_studio_json(save):
    annotations = [
        annotation(1, {"choices": ["b", "a"]}, ground_truth=True),
        annotation({"id": 2, "email": "two@example.org"}, {"choices": ["a", "b"]}),
        annotation(3, {"taxonomy": [["pet", "cat"]]}),
        annotation(4, {"choices": ["x"]}, was_cancelled=True),
        annotation(5, {"choices": ["x"]}, reviews=[{"accepted": False}]),
        annotation(6, {"rating": 4}),
    ]
    tasks = [{"id": 9, "data": {"id": "007"}, "annotations": annotations}, {"id": 8, "data": {}}]
    triplets, gold = read(save(json.dumps(tasks)))
    assert triplets == [
        ["1", "9", "a + b"],
        ["two@example.org", "9", "a + b"],
        ["3", "9", "pet > cat"],
        ["6", "9", "4"],
    ]
    assert gold == [["9", "a + b"]]
    assert read(save(json.dumps(tasks)), task="id")[1] == [["007", "a + b"]]
    with pytest.raises(InputError, match="has no annotations"):
        read(save('[{"id": 1, "data": {}, "annotations": []}]'))


@pytest.mark.parametrize(
    ("verdicts", "last_action", "counts"),
    [
        ({1: False, 2: True}, None, True),
        ({2: False, 1: True}, None, False),
        ({1: True, 2: False}, "submitted", False),
        ({1: False}, "updated", True),
        ({}, "rejected", False),
    ],
)
def test_label_studios_last_review_stands(save, verdicts, last_action, counts):
    reviews = [{"id": id, "accepted": accepted} for id, accepted in verdicts.items()]
    reviewed = annotation(2, {"rating": 1}, reviews=reviews, last_action=last_action)
    task = {"id": 9, "data": {}, "annotations": [annotation(1, {"rating": 1}), reviewed]}
    assert len(read(save(json.dumps([task])))[0]) == 1 + counts


@pytest.mark.parametrize("saved_as", ["csv", "json"])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["cat", "dog"], ["cat", "dog"]),
        (['[{"rating": 4}]', '[{"rating": 5}]'], [4, 5]),
        (['{"choices": ["b", "a"]}', "a"], ["a + b", "a", "(none)"]),
    ],
)
def test_label_studio_flat_exports(save, saved_as, cells, expected):
    table = pd.DataFrame(
        {"annotation_id": [1, 2, 3], "annotator": [5, 6, 7], "id": 1, "image": "a.jpg"}
        | {"lead_time": [1.5, 2, 3], "label": "a data field", "pet": [*cells, None]}
    )
    path = save(table.to_csv(index=False) if saved_as == "csv" else table.to_json(orient="records"))
    assert answers_of(path) == expected
    assert read(path, task="image")[0][0] == ["5", "a.jpg", expected[0]]


def answers_of(path, **options):
    return [answer for *_, answer in read(path, **options)[0]]


@pytest.mark.parametrize(
    "columns",
    [
        {"Answer__pets": ["dog|cat", "dog"]},
        {"Answer__pets": ['["dog", "cat"]', '["dog"]']},
        {"Answer__pets__cat": ["true", "false"], "Answer__pets__dog": "true"},
    ],
)
def test_several_choices_on_mechanical_turk_are_a_set(save, columns):
    assert load_answers(save(batch(**columns))).data.label_sets == [("cat", "dog"), ("dog",)]


@pytest.mark.parametrize(
    ("columns", "tasks"),
    [
        ({"Input__url": "one survey"}, ["H1", "H2"]),
        ({"Input__id": ["7", "8"]}, ["7", "8"]),
        ({"Input__url": "a", "Input__text": "long", "WorkerId": ["v", "w"]}, ["a", "a"]),
    ],
)
def test_the_hit_is_the_task_unless_the_inputs_settle_it(save, columns, tasks):
    triplets, _ = read(save(batch(Answer__pet="cat", Answer__commentbox="fun", **columns)))
    assert [task for _, task, _ in triplets] == tasks


def test_tolokas_offline_verdict_rejects_a_whole_page(save):
    rows = [
        "INPUT:image OUTPUT:pets ASSIGNMENT:assignment_id ASSIGNMENT:worker_id ACCEPT:verdict",
        "a cat 1 v -", "b cat 1 v ", "a dog,cat 2 w +", "b dog 2 w ",
    ]  # fmt: skip
    assert answers_of(save("\n".join(rows).replace(" ", "\t"))) == ["cat + dog", "dog"]


def test_a_label_studio_comment_is_never_the_answer(save):
    head = "annotation_id,annotator,id,lead_time,text,pet,extra\n"
    rows = "1,v,1,2,a,cat,odd\n2,w,1,2,a,cat,hm\n3,v,2,2,b,dog,\n4,w,2,2,b,dog,blurred\n"
    with pytest.raises(InputError, match="`answer`: 'extra', 'pet'"):
        read(save(head + rows))
    task = {"id": 1, "data": {"text": "a"}, "annotations": [annotation(1, {"text": ["odd"]})]}
    with pytest.raises(InputError, match="only data or comments"):
        read(save(json.dumps([task]).replace('"q"', '"comment"')))


def test_label_studio_projects_that_number_their_tasks_differently(save):
    files = []
    for worker, texts in (1, "ab"), (2, "ba"):
        done = [
            {"data": {"text": t}, "annotations": [annotation(worker, {"choices": [t]})]}
            for t in texts
        ]
        files.append(save(json.dumps([t | {"id": n} for n, t in enumerate(done)]), str(worker)))
    with pytest.raises(InputError, match=r"files disagree.*task='data\.text'"):
        read(files)
    assert all(task == answer for _, task, answer in read(files, task="data.text")[0])


def prodigy(*records):
    same = {"text": "a", "_input_hash": 1, "_task_hash": 5, "answer": "accept"}
    return "\n".join(json.dumps(same | {"_session_id": n} | r) for n, r in enumerate(records))


def test_prodigy(save):
    choices = prodigy({"accept": ["b", "a"]}, {"accept": []}, {"accept": ["a"], "answer": "ignore"})
    assert answers_of(save(choices)) == ["a + b", "(none)"]
    second = {"label": "B", "_task_hash": 6, "answer": "reject"}
    binary = prodigy({"label": "A"}, second, {"label": "A", "answer": "ignore"})
    assert read(save(binary))[0] == [["0", "5", "accept"], ["1", "6", "reject"]]


RESPONSES = [
    {"user_id": "v", "value": ["b", "a"], "status": "submitted"},
    {"user_id": "w", "value": ["a"], "status": "discarded"},
]
FLAT = {f"q.responses{end}": [one[key] for one in RESPONSES] for end, key in
        [("", "value"), (".users", "user_id"), (".status", "status")]}  # fmt: skip


@pytest.mark.parametrize("form", [FLAT, {"responses": {"q": RESPONSES}}, {"q": RESPONSES}])
@pytest.mark.parametrize("saved_as", ["to_csv", "to_parquet", "to_json"])
def test_argilla(save, form, saved_as):
    table = pd.DataFrame([{"id": "r", "label": "data", "q.suggestion": "c"} | form, {"id": "s"}])
    assert read(save(getattr(table, saved_as)()))[0] == [["v", "r", "a + b"]]


def test_appen(save):
    rows = (
        "_unit_id,_id,_tainted,_worker_id,label,pets,pets_gold\n"
        '1,1,false,u,x,"dog\ncat",\n1,2,false,v,x,"dog\ncat",\n1,3,true,w,x,ox,\n'
        "2,4,false,u,y,dog,dog\n"
    )
    assert answers_of(save(rows)) == ["cat + dog", "cat + dog", "dog"]
    assert read(save(rows))[1] == [["2", "dog"]]


def test_a_tasks_text_is_never_the_answer_though_it_was_edited(save):
    rows = [f"{n},{n % 3},{n // 3},2,doc {n // 3}{' ' * (n == 1)},{'ab'[n > 2]}" for n in range(9)]
    text = "annotation_id,annotator,id,lead_time,sentence,pet\n" + "\n".join(rows)
    assert answers_of(save(text)) == list("aaabbbbbb")
    with pytest.raises(InputError, match="`answer`: 'sentence', 'pet'"):
        read(save(text.replace("0 ,", "0!,")))
