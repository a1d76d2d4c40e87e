# Regenerate every table and figure: `snakemake --cores 16`.

from snakemake.utils import min_version

min_version("9.27")


configfile: Path(workflow.basedir, "config/config.yaml")


include: "workflow/rules/common.smk"
include: "workflow/rules/captions.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/ratings.smk"
include: "workflow/rules/ratings_outputs.smk"


if settings.teams:

    include: "workflow/rules/teams.smk"


if settings.ordering:

    include: "workflow/rules/ordering.smk"


include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        "results/report.html",
        rules.figures.input,
        [getattr(rules, Path(section).stem).input for section in STUDIES],
