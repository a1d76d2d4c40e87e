"""Outputs that `snakemake --report` shows."""

import json


def captioned(study, folder, names, suffixes):
    """Each name in every format. The first format is shown, with report/STUDY/NAME.rst."""
    shown = [
        report(
            f"{folder}/{name}.{suffixes[0]}",
            caption=f"../report/{study}/{name}.rst",
            category=study.capitalize(),
        )
        for name in names
    ]
    return shown + [f"{folder}/{name}.{suffix}" for name in names for suffix in suffixes[1:]]
