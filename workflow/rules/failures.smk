# A failed job must run again.
#
# Snakemake records a job's new params and inputs even when it fails. If older files further down
# still exist, the next run then calls them up to date (snakemake/snakemake#2966 and #3808).

from snakemake.jobs import Job


def record_only_successes():
    """Keep a failed job's old record, so that the reason to run it remains."""
    postprocess, record = Job.postprocess, workflow.persistence.finished
    failed = {}

    async def note_outcome(job, error=False, **options):
        failed[job] = error
        await postprocess(job, error=error, **options)

    async def record_success(job):
        if not failed.get(job):
            await record(job)

    Job.postprocess, workflow.persistence.finished = note_outcome, record_success


onstart:
    record_only_successes()
