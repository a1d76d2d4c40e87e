# The validated settings, and how a rule calls the package.

import hashlib
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

# A checkout runs its own code, whichever trisim is installed.
CHECKOUT_CODE = Path(str(workflow.current_basedir)).parent
sys.path.insert(0, str(CHECKOUT_CODE))

import joblib
import psutil
from snakemake.settings.types import DeploymentMethod

from trisim.core.errors import InputError
from trisim.studies.config import STUDIES, load_config, merged
from trisim.studies.hashes import PACKAGE

try:
    # No `configfile:` gives the defaults, because Snakemake skips it in a module.
    settings = load_config(
        merged(workflow.source_path("../../config/config.yaml"), config, workflow.configfiles),
        find_files=workflow.is_main_process,  # a cluster's nodes may not see them
    )
except InputError as error:
    print(f"Error: {error}", file=sys.stderr)
    sys.exit(2)

# Snakemake formats this path, so any braces in the names of its folders are doubled.
CONDA_ENV = re.sub(
    "[{}]", r"\g<0>\g<0>", str(workflow.current_basedir.join("../../envs/trisim.yaml"))
)
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
ON_CLUSTER = workflow.resource_settings.nodes is not None
IS_MAIN = Path(workflow.basedir).absolute() == CHECKOUT_CODE.parent  # not a module of another
DESCRIPTIVE = {"title", "credit", "stand_in"}  # settings of a data set that only readers see
STATE = Path(".snakemake/trisim")


def link_to(target, name):
    """A symbolic link called `name` that points to `target`, alone in its folder."""
    link = STATE / hashlib.sha256(bytes(target.absolute())).hexdigest()[:12] / name
    link.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(target.absolute())
    return link


def import_path():
    """The PYTHONPATH that gives jobs the same trisim as Snakemake has loaded."""
    if IN_CONDA:  # trisim's parent folder may hold other packages, which would hide conda's
        return str(link_to(PACKAGE, "trisim").parent.absolute())
    return os.pathsep.join(filter(None, [str(CHECKOUT_CODE), os.getenv("PYTHONPATH")]))


# Snakemake reruns a job whose command has changed, so a path in it would make a moved checkout
# stale. Commands therefore read these variables. They set PYTHONPATH, which conda would drop.
os.environ.update(
    TRISIM_PYTHON="python" if IN_CONDA else sys.executable,
    TRISIM_PATH=import_path(),
)


def job(function, options="", recipe="--recipe {input.recipe[0]:q}"):
    """The shell command for `python -m trisim.studies MODULE:FUNCTION OPTIONS`, with the rule's log."""
    python = 'PYTHONPATH="$TRISIM_PATH" "$TRISIM_PYTHON" -P'
    return f"{python} -m trisim.studies {function} {options} {recipe} --log {{log:q}}"


def needs(mem_mb=(500, 0), runtime=(5, 0)):
    """A rule's memory in MB and run time in minutes. A retry gets twice as much.

    Each is a pair (a fixed amount, an amount for each MB of input), or a function of the wildcards
    that returns such a pair.
    """

    def resource(rates, most):
        def amount(wildcards, input, attempt):
            fixed, per_mb = rates(wildcards) if callable(rates) else rates
            return min(int(fixed + (per_mb and per_mb * input.size_mb)), most) << (attempt - 1)

        return amount

    return {"mem_mb": resource(mem_mb, 64_000), "runtime": resource(runtime, 24 * 60)}


def source_files(dataset):
    """A data set's files, as inputs. The user's own stay outside storage and a module's prefix.

    Their dates are ignored, because the job's recipe holds their content: see `versions_of`.
    """

    def own(path):  # Snakemake takes braces for wildcards, and has no way to escape them
        name = path.name.replace("{", "(").replace("}", ")")
        return local(ancient(str(link_to(path, name) if {"{", "}"} & set(str(path)) else path)))

    return [own(source.file) if source.path else str(source.file) for source in dataset.sources]


def results_of(study):
    """The files that a study's tables and figures are made from."""
    datasets = getattr(settings, study.name).datasets
    return [f"results/{study.name}/{d}/{name}.parquet" for d in datasets for name in study.inputs]


def fit_cores_to_machine():
    """Lower `--cores` to what this machine has, at about 1 GB a core. Snakemake does not."""
    if workflow.is_main_process and not ON_CLUSTER and workflow.resource_settings.cores:
        gigabytes = max(1, psutil.virtual_memory().available >> 30)
        cores = min(workflow.resource_settings.cores, joblib.cpu_count(), gigabytes)
        workflow.register_resource("_cores", cores)


def lift_default_rate_limit():
    """On one machine, drop Snakemake's limit of 100 jobs a second, which is never reached.

    To enforce it, each finished job starts a timer that wakes the scheduler every second for the
    rest of the run. In a run of some minutes, that takes a large part of a core.

    No option or profile turns the limit off: a profile's `null` is ignored, a longer timespan
    delays Snakemake's exit by as much, and a workflow profile would override a cluster's own limit.
    So this sets an attribute of the scheduler, and a test checks that it still has its effect.
    """
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if not ON_CLUSTER and limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


if IS_MAIN:
    fit_cores_to_machine()

    onstart:
        lift_default_rate_limit()
