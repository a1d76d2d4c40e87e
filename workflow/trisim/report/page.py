"""Loads the templates of the HTML pages, which embed their own styles and pictures."""

import jinja2


def templates(*packages: str) -> jinja2.Environment:
    """Load the templates of this package and of `packages`. Every value in them is HTML-escaped."""
    loaders = [jinja2.PackageLoader(package, ".") for package in ("trisim.report", *packages)]
    return jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
