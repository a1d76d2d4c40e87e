"""The templates of pages that hold their own style and pictures."""

import jinja2


def templates(*packages: str) -> jinja2.Environment:
    """The templates under this package and any others named. They escape every value."""
    loaders = [jinja2.PackageLoader(package, ".") for package in ("trisim.report", *packages)]
    return jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
