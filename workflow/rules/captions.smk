# How a study's outputs reach results/report.html and `snakemake --report`.

import json

# Each study enters its section of the report, and the figures that the section shows.
STUDIES = {}


def captioned(study, folder, names, suffixes):
    """Each name in every format. The first format is shown, with report/STUDY/NAME.rst."""
    files = []
    for name in names:
        shown, *others = (f"{folder}/{name}.{suffix}" for suffix in suffixes)
        caption = f"../report/{study}/{name}.rst"
        files += [report(shown, caption=caption, category=study.capitalize()), *others]
    return files
