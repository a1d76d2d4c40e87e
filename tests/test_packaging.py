"""pyproject.toml, the conda environment and the imports agree."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
INDIRECT = {"llvmlite"}  # Numba decides its version


def by_name(lines):
    return {canonicalize_name(each.name): each for each in map(Requirement, lines)}


def imported_distributions():
    modules = set()
    for path in (ROOT / "workflow/trisim").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module.partition(".")[0])
    providers = packages_distributions()
    outside = modules - sys.stdlib_module_names - {"trisim"}
    return {canonicalize_name(providers.get(module, [module])[0]) for module in outside}


def test_the_dependencies_are_what_the_package_imports():
    declared = by_name(PROJECT["dependencies"]).keys()
    assert imported_distributions() - INDIRECT == declared


def test_each_dependency_has_a_lower_bound_and_a_pin_above_it():
    needed = by_name(PROJECT["dependencies"] + PROJECT["optional-dependencies"]["slurm"])
    environment = yaml.safe_load((ROOT / "envs/trisim.yaml").read_text())
    pins = by_name(environment["dependencies"][-1]["pip"])
    assert pins.keys() == needed.keys()
    for name, requirement in needed.items():
        assert ">=" in str(requirement.specifier), name
        (pin,) = pins[name].specifier
        assert pin.operator == "=="
        assert pin.version in requirement.specifier, name
