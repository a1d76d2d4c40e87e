# The validated settings, and how a rule calls the package.
#
# A rule names a function with `job`, and holds that function's `code_hash` and its own part of
# `settings` in `params`. It then reruns when either changes, and only then.

import os
import sys
from pathlib import Path

# A checkout runs its own code, whichever trisim is installed.
PACKAGE_HOME = str(Path(workflow.basedir, "workflow"))
sys.path.insert(0, PACKAGE_HOME)
os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, [PACKAGE_HOME, os.getenv("PYTHONPATH")])))

import joblib
import psutil
from snakemake.settings.types import DeploymentMethod

from trisim.errors import InputError
from trisim.studies.code_hash import code_hash
from trisim.studies.config import load_config

try:
    settings = load_config(config)
except InputError as error:
    print(f"Error: {error}", file=sys.stderr)
    sys.exit(2)

CONDA_ENV = str(Path(workflow.basedir, "envs/trisim.yaml"))

# A variable keeps the interpreter's path out of the commands, which Snakemake compares.
in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
os.environ.update(TRISIM_PYTHON="python" if in_conda else sys.executable)


def job(function, options):
    """The command that calls MODULE:FUNCTION, below trisim. Options name its parameters."""
    return f'"$TRISIM_PYTHON" -m trisim.studies {function} --log {{log:q}} {options}'


def fit_cores_to_machine():
    """Lower `--cores` to what this machine has, at about 1 GB a core. Snakemake does not."""
    on_cluster = workflow.resource_settings.nodes is not None
    if workflow.is_main_process and not on_cluster and workflow.resource_settings.cores:
        gigabytes = max(1, psutil.virtual_memory().available >> 30)
        cores = min(workflow.resource_settings.cores, joblib.cpu_count(), gigabytes)
        workflow.register_resource("_cores", cores)


fit_cores_to_machine()
