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
                study.code_for_tables,
                study.table_settings,
                stand_ins=getattr(settings, study.name).stand_ins,
            ),
        output:
            tables=exhibit_files(study, study.tables, ["csv", "md", "tex"]),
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
                "tables:write_tables",
                "--files {input.results:q} --out {output.tables:q} --section {output.section:q}",
            )

    rule:
        name:
            f"{study.name}_figures"
        input:
            results=results_of(study),
            recipe=study_recipe(
                study,
                "figures",
                study.code_for_figures,
                study.figure_settings,
                style=settings.figures,
            ),
        output:
            exhibit_files(study, study.figures, ["png", "pdf"]),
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
            ["studies.report.page"],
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
            "report.page:write_report",
            "--sections {input.sections:q} --figures {input.figures:q} --out {output:q}",
        )
