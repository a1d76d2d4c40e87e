# Each study's tables, figures and target, made from its `Study`; and the report.


include: "exhibits.smk"


for study in settings.studies:

    rule:
        name:
            f"{study.name}_tables"
        input:
            results=results_of(study),
            recipe=study_recipe(
                study,
                "tables",
                ["claims"],
                study.table_settings,
                stand_ins=getattr(settings, study.name).stand_ins,
                captions=study.captions,  # the section also holds those of the figures
            ),
        output:
            tables=exhibit_files(study, "tables"),
            section=f"results/sections/{study.name}.json",
        log:
            f"logs/{study.name}/tables.log",
        benchmark:
            f"logs/{study.name}/tables.tsv"
        conda:
            CONDA_ENV
        threads: 1
        resources:
            **needs((1000, 20)),
        shell:
            job(
                "tables:tables_and_section",
                "--files {input.results:q} --out {output:q}",
            )

    rule:
        name:
            f"{study.name}_figures"
        input:
            results=results_of(study),
            recipe=study_recipe(study, "figures", [], study.figure_settings, style=settings.figures),
        output:
            exhibit_files(study, "figures"),
        log:
            f"logs/{study.name}/figures.log",
        benchmark:
            f"logs/{study.name}/figures.tsv"
        conda:
            CONDA_ENV
        threads: 1
        resources:
            **needs((1000, 20)),
        shell:
            job("figures:draw_figures", "--files {input.results:q} --out {output:q}")

    rule:
        """One study's tables and figures."""
        name:
            study.name
        input:
            getattr(rules, f"{study.name}_tables").output,
            getattr(rules, f"{study.name}_figures").output,


rule figures:
    """Every study's figures."""
    input:
        [getattr(rules, f"{study.name}_figures").output for study in settings.studies],


rule report_page:
    input:
        sections=[f"results/sections/{study.name}.json" for study in settings.studies],
        figures=rules.figures.input,
        recipe=recipe(
            "report_page",
            ["studies.report"],
            files=["report/*.jinja", "studies/report/*.jinja", "studies/report/*.css"],
            credits=settings.credits,
            settings=settings.model_dump(exclude={"local_copies"}),
        ),
    output:
        report(
            "results/report.html",
            caption=caption_file(
                "page", "The papers' results beside ours, and a verdict on each claim."
            ),
            category="Summary",
        ),
    log:
        "logs/report.log",
    benchmark:
        "logs/report.tsv"
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs(),
    shell:
        job(
            "report:page",
            "--sections {input.sections:q} --figures {input.figures:q} --out {output:q}",
        )
