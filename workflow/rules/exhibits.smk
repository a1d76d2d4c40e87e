# From a `Study` to the files, captions and options of its rules in report.smk.


def caption_file(name, text):
    """Snakemake takes a caption only from a reStructuredText file, so write one."""
    path = Path(STATE, "captions", f"{name}.rst").absolute()
    if workflow.is_main_process:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(re.sub(r"[\\*`_|{}]", r"\\\g<0>", text), encoding="utf-8")
    return str(path)


def exhibit_files(study, exhibits, suffixes):
    """Each exhibit in every format. `snakemake --report` shows the first, with its caption."""
    files = []
    for exhibit in exhibits:
        shown, *others = (f"results/{study.folder}/{exhibit.name}.{end}" for end in suffixes)
        caption = caption_file(
            f"{study.name}/{exhibit.name}", f"{study.title_of(exhibit)}: {exhibit.caption}"
        )
        files += [report(shown, caption=caption, category=study.name.capitalize()), *others]
    return files


def study_recipe(study, job, code, names, **more):
    """For a study's tables or figures, which read the settings of these `names`."""
    its = getattr(settings, study.name)
    return recipe(
        f"{study.name}_{job}",
        [f"studies.{job}", *code],
        study=study.name,
        titles=its.titles,
        settings=its.model_dump(include=set(names)),
        **more,
    )
