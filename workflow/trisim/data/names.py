"""The usual names of each kind of column. Case, spaces and punctuation do not matter."""

import re
import unicodedata
from functools import lru_cache


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """Simplify a name, so that 'Worker ID', 'workerId' and 'worker_id' all give 'workerid'."""
    name = re.sub(r":(token|float)(_seq)?$", "", name)  # RecBole adds each column's type
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def words(name: str) -> list[str]:
    """Split a name into words: 'Rater1_firstName' gives 'rater', '1', 'first' and 'name'."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def is_time(name: str) -> bool:
    """Whether a column's name suggests a moment, as rated_at does and watch_time does not."""
    parts = words(name)
    if plain(name) in TIME or {"timestamp", "date", "datetime"} & {*parts}:
        return True
    return bool(re.search(r"ed (at|on)$|(review|order|purchase|create) time$", " ".join(parts)))


def _names(stems: str, *endings: str) -> frozenset[str]:
    return frozenset(word + ending for word in stems.split() for ending in ("", *endings))


WORKER = _names(
    "worker user annotator rater coder judge labeler labeller reviewer participant respondent "
    "student customer performer contributor assessor voter visitor "
    "作業者 ワーカー ワーカ ユーザー ユーザ 回答者",
    "id", "name", "s",
)  # fmt: skip
TASK = _names(
    "task item question movie film product book image img document doc object example instance "
    "sample unit business タスク 問題 設問 画像 アイテム",
    "id", "name", "s", "url",
)  # fmt: skip
# These names mean the task only when no column has a name in TASK.
TASK_FALLBACK = _names("id file filename url")
# These names mean the task only when no column has a name in TASK or TASK_FALLBACK.
PRODUCT = _names(
    "asin isbn sku stockcode artist track song album article video game anime recipe venue",
    "id", "name",
)  # fmt: skip
ANSWER = _names(
    "answer label rating response vote choice annotation judgment judgement 回答 解答 ラベル 評価",
    "s",
)
ANSWER_FALLBACK = _names("score class category grade star stars value result")
GOLD = _names("gold golden truth groundtruth true correct expected 正解", "answer", "label")
GOLD -= {"true", "correct"}  # a column called "correct" says whether the worker was right
ID = _names("id recordid docid documentid")
TEXT = _names("text fulltext body content 本文 テキスト")
TITLE = _names("title documenttitle articletitle primarytitle titleprimary タイトル")
ABSTRACT = _names("abstract abstractnote notesabstract abstracttext 要旨 抄録")
# Databases and reference managers keep a record's id under these names, listed by preference.
REFERENCE_KEYS = (
    "referenceid", "refid", "key", "utuniquewosid", "eid", "pmid", "pubmedid", "recordnumber",
    "citationkey", "accessionnumber",
)  # fmt: skip
KEYWORD = _names("keyword キーワード", "s")
TIME = _names(
    "timestamp date time datetime createdat updatedat unixtime eventtime unixreviewtime ts tdat"
)
RATING = _names("rating score star weight", "s")
# A log of clicks or purchases has columns with these words, and they hold no ratings.
LOGGED = TIME | _names(
    "id price event action behavior behaviour type category position rank page session order "
    "invoice transaction transactionid quantity qty amount currency country device brand "
    "discount tax shipping cost status age gender city store channel hour day week month year"
)
COMMENT = _names(
    "note comment commentbox remark feedback why reason rationale explanation justification", "s"
)
# A column with one of these names is never taken for the answer, or for a wide sheet's worker.
REMARK = TEXT | TITLE | TASK_FALLBACK | TIME | COMMENT | _names(
    "second duration leadtime worktime timespent description index unnamed0 "
    "mean average median total majority consensus agreement confidence "
    "starttime completiontime lastmodifiedtime",
    "s",
)  # fmt: skip
# These name the summary rows and columns that people add to a wide sheet, such as a total.
TOTAL = _names("total grandtotal sum mean average avg median count 合計 平均", "s")
DERIVED = TOTAL | ANSWER_FALLBACK | _names("agree disagree match mode sd std batch no row number")
DERIVED |= _names("final majority consensus adjudicated", "label", "answer", "vote", "decision")
# In a wide sheet, a column named with one of these words may describe the task, and not a worker.
PROPERTY = _names(
    "difficulty difficult confidence certainty length word count batch order round priority weight "
    "level year version split conflict disagreement resolved discuss flag flagged done available",
    "s",
)
# A wide sheet's column whose name starts with one of these may be a worker even if it disagrees.
JUDGE = WORKER | _names("expert human author adjudicator model llm ai gpt claude gemini llama")
KNOWN = frozenset().union(
    WORKER, TASK, TASK_FALLBACK, ANSWER, ANSWER_FALLBACK, GOLD, ID, TEXT, TITLE, ABSTRACT, KEYWORD
)
