"""Options and steps that the commands have in common. Importing this loads no heavy library."""

from __future__ import annotations

import argparse
import re
import sys
import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING

from trisim.io.outputs import check_outputs as check_outputs

if TYPE_CHECKING:
    from trisim.io.triplets import Answers


def command_parser(name: str, description: str | None, example: str) -> argparse.ArgumentParser:
    """The parser of `trisim NAME`, whose help ends with `example` (one line or several)."""
    return argparse.ArgumentParser(
        prog=f"trisim {name}",
        description=description,
        epilog="example:\n" + textwrap.indent(textwrap.dedent(example).strip(), "  "),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )


def at_least(lowest: int) -> Callable[[str], int]:
    """An option's `type`: a whole number no lower than `lowest`."""

    def whole_number(text: str) -> int:
        if not text.strip().removeprefix("-").isdecimal() or int(text) < lowest:
            raise argparse.ArgumentTypeError(f"give a whole number, {lowest} or more, not {text!r}")
        return int(text)

    return whole_number


def parse_combiners(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"[(\[]?\s*[1-5]([,\s]*[1-5]){2}\s*[)\]]?", text):
        raise argparse.ArgumentTypeError(f"give three of 1 to 5, such as 1,3,1, not {text!r}")
    return tuple(map(int, re.findall(r"\d", text)))


def add_encoding_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--encoding", metavar="NAME", help="such as utf-8, cp1252 or shift-jis (default: detected)"
    )


def add_triplet_options(parser: argparse.ArgumentParser, *, gold: bool = False) -> None:
    """FILE, --worker, --task, --answer, --encoding and, if asked for, --gold."""
    parser.add_argument(
        "file",
        metavar="FILE",
        help="the answers: CSV, TSV, Excel, Parquet, JSON Lines or a crowd platform's export; "
        "- for standard input",
    )
    group = parser.add_argument_group("reading")
    for role in ("worker", "task", "answer"):
        group.add_argument(
            f"--{role}", metavar="COLUMN", help=f"the {role} column (default: found by its name)"
        )
    if gold:
        group.add_argument("--gold", metavar="FILE", help="known right answers: task, answer")
    add_encoding_option(group)


def read_answers(args: argparse.Namespace, *, ratings: bool = False) -> Answers:
    """Read what `add_triplet_options` asked for, and say what was read."""
    from trisim.io.triplets import load_answers

    answers = load_answers(
        args.file,
        args.worker,
        args.task,
        args.answer,
        gold=getattr(args, "gold", None),
        ratings=ratings,
        encoding=args.encoding,
    )
    say(answers.summary)
    return answers


def say(message: str) -> None:
    """Tell the user, on standard error, so that standard output holds results alone."""
    print(message, file=sys.stderr)
