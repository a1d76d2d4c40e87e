# What all the studies share: the figures target and the report.


rule figures:
    """Every study's figures."""
    input:
        *STUDIES.values(),


rule report_page:
    input:
        sections=list(STUDIES),
        figures=rules.figures.input,
    output:
        report("results/report.html", caption="../report/page.rst", category="Summary"),
    log:
        "logs/report.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.page", files=["report/*.jinja"]),
    shell:
        job("studies.page:write_report", "--sections {input.sections:q} --out {output:q}")
