# What makes a job run again, and keeps a stale result from passing as current.
#
# A job's settings and the hash of its code reach it as an input file, its recipe. As `params` they
# would be known only from Snakemake's record of the job, which a failure overwrites and a late
# output erases (snakemake/snakemake#2966 and #3808). A newer file is not forgotten so.

from pydantic_core import to_json

from trisim.studies.hashes import content_hash, source_hash

RECIPES = {}
IN_STORAGE = workflow.storage_settings.default_storage_provider is not None
FIRST_RUN, THIS_RUN = STATE / "first-run", STATE / "this-run"

THIS_RUN.mkdir(parents=True, exist_ok=True)  # a folder, which Snakemake judges by its time alone
if workflow.is_main_process:
    THIS_RUN.touch()
    if not FIRST_RUN.exists():
        FIRST_RUN.touch()


def recipe(name, code, files=(), **arguments):
    """A rule's input `recipe`, which holds `arguments` for its job's function.

    `name` is the rule's, then any wildcards that the recipe depends on: "ratings_split/{slice}".
    `code` and `files` go to `source_hash`. `code` and each argument may be a function of wildcards.
    """

    def inputs(wildcards):
        def value(given):
            return given(wildcards) if callable(given) else given

        key = name.format(**wildcards)
        RECIPES[key] = lambda: {
            "code": source_hash("studies.jobs", *value(code), files=files),
            **{argument: value(given) for argument, given in arguments.items()},
        }
        return [f"results/recipes/{key}.json", *unless_made(name.partition("/")[0], wildcards)]

    return inputs


def recipe_text(wildcards):
    """A cluster's nodes plan this job too. They never run it, and may not see the user's files."""
    return to_json(RECIPES[wildcards.name]()).decode() if workflow.is_main_process else ""


def unless_made(rule, wildcards):
    """An input that is new whenever the job's output is missing.

    Snakemake lets older files further down stand in for it if the job's inputs have the checksums
    on record, which they have after a failure. It takes no checksums of files in storage.
    """
    if IN_STORAGE:
        return []
    made = all(os.path.exists(str(f).format(**wildcards)) for f in getattr(rules, rule).output)
    return [local(ancient(str(THIS_RUN)) if made else str(THIS_RUN))]


def versions_of(dataset):
    """For a recipe: the content of the user's own files. A download's is in its name."""
    own = (source.file for source in dataset.sources if source.path)
    return [content_hash(path, STATE / "checksums") for path in own]
