# From a `Study` to the files, captions and recipes of its rules in report.smk.


def caption_file(name, text):
    """Snakemake takes a caption only from a reStructuredText file, so write one."""
    path = Path(STATE, "captions", f"{name}.rst").absolute()
    if workflow.is_main_process:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(re.sub(r"[\\*`_|{}]", r"\\\g<0>", text), encoding="utf-8")
    return str(path)


def exhibit_files(study, module):
    """A study's tables or figures in every format. `snakemake --report` shows the first of each."""
    files = []
    for exhibit in study.exhibits(module):
        shown, *others = (f"results/{path}" for path in study.files_of(exhibit))
        text = f"{study.title_of(exhibit)}: {study.captions[exhibit.name]}"
        caption = caption_file(f"{study.name}/{exhibit.name}", text)
        files += [report(shown, caption=caption, category=study.name.capitalize()), *others]
    return files


def study_recipe(study, module, more_code, names, **more):
    """The recipe of a study's tables or figures, which read the settings in `names`."""
    its = getattr(settings, study.name)
    return recipe(
        f"{study.name}_{module}",
        [f"studies.{study.name}.{name}" for name in (module, "report", *more_code)],
        study=study.name,
        titles=its.titles,
        settings=its.model_dump(include=set(names)),
        **more,
    )
