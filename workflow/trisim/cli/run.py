"""The `trisim run` command, which runs Snakemake on the workflow that comes with the package."""

import platform
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import click

from trisim.cli.options import example
from trisim.core.errors import InputError

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the workflow inside the package; a checkout holds the package inside the workflow.
ROOT = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parents[1]


class Forwarding(click.Command):
    """A command that leaves its arguments unparsed in `context.args`, unless asked for help."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args in (["-h"], ["--help"]):
            return super().parse_args(ctx, args)
        ctx.args = args
        return args


@click.command(
    cls=Forwarding,
    options_metavar="[TARGET]... [SNAKEMAKE OPTIONS]",
    short_help="Run the papers' studies with Snakemake.",
    epilog=example("trisim run --cores 16", "trisim run ratings -n --configfile public my.yaml"),
)
@click.pass_context
def run(context: click.Context) -> None:
    """Run the papers' studies in the current folder, and write results/report.html.

    The jobs need a POSIX shell (bash), so on Windows use WSL. Every argument goes to Snakemake:
    `snakemake --help` lists them. Two names stand for files that come with trisim, unless you have
    your own of that name:

    \b
      --configfile public   add the data sets that are downloaded from public URLs
      --profile slurm       submit the jobs to Slurm
    """
    if platform.system() == "Windows":
        raise InputError(
            "the studies' jobs need a POSIX shell (bash), so `trisim run` does not work on Windows "
            "itself. Install trisim in WSL, and run it there. The other commands need no shell."
        )

    from snakemake.cli import main as snakemake

    snakemake(["--snakefile", str(ROOT / "Snakefile"), *with_bundled_files(context.args)])


def with_bundled_files(argv: list[str]) -> Iterator[str]:
    """Yield the arguments, replacing the name of a bundled profile or config with its path."""
    finders = {"--profile": _profile, "--configfile": _config, "--configfiles": _config}
    find = None
    for word in argv:
        if word.startswith("-"):
            option, _, value = word.partition("=")
            find = finders.get(option)
            yield f"{option}={find(value)}" if find and value else word
        else:
            yield find(word) if find else word
            if find is _profile:  # it takes one value, so a target may follow
                find = None


def _config(name: str) -> str:
    bundled = ROOT / "config" / f"{name.removeprefix('config/').removesuffix('.yaml')}.yaml"
    return str(bundled) if bundled.is_file() and not Path(name).is_file() else name


def _profile(name: str) -> str:
    from snakemake.cli import get_profile_dir

    if Path(name) not in (Path("slurm"), Path("workflow/profiles/slurm")) or get_profile_dir(name):
        return name
    if find_spec("snakemake_executor_plugin_slurm") is None:
        raise InputError("Slurm needs a plugin: pip install snakemake-executor-plugin-slurm")
    return str(ROOT / "workflow/profiles/slurm")
