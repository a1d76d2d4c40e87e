# Run on Slurm, with the account and partition in SBATCH_ACCOUNT and SBATCH_PARTITION.
# See docs/cluster.md. Memory is in MB and run time in minutes.
__use_yte__: true
__definitions__:
  - import os
  - 'site = {f"slurm_{key}": os.getenv(f"SBATCH_{key.upper()}") for key in ("account", "partition")}'

executor: slurm
jobs: 100
cores: 8  # the most that one job or group asks for
retries: 2
keep-going: true
rerun-incomplete: true
latency-wait: 60

# Every rule that is not named below, including any added later, gets one thread and these.
default-resources:
  mem_mb: (1000 + 20 * input.size_mb) * 2 ** (attempt - 1)
  runtime: (20 + input.size_mb) * 2 ** (attempt - 1)
  ?for name, value in site.items():
    ?if value:
      ?name: ?repr(value)

# A split of 1 MB holds about 100,000 ratings in each of five repeats.
set-threads:
  ratings_similarity: min(8, 1 + int(4 * input.size_mb))
  ratings_trace: min(8, 1 + int(4 * input.size_mb))

set-resources:
  ratings_similarity: &engine
    mem_mb: (2000 + 4000 * input.size_mb) * 2 ** (attempt - 1)
    runtime: (30 + 220 * input.size_mb) * 2 ** (attempt - 1)
  ratings_trace: *engine
  teams_scores: &trials
    mem_mb: (2000 + 1000 * input.size_mb) * 2 ** (attempt - 1)
    runtime: (60 + 60 * input.size_mb) * 2 ** (attempt - 1)
  ordering_run: *trials
  # A group asks for resources before its inner files exist, so their readers get fixed amounts.
  ratings_slices:
    mem_mb: 1000 * 2 ** (attempt - 1)
    runtime: 10 * 2 ** (attempt - 1)

# Connected jobs of one group share a Slurm job, so that seconds of work do not each queue.
# Group nothing that follows a checkpoint: Snakemake 9.27 loses track of it, with a KeyError.
groups:
  ratings_ingest: ingest
  teams_ingest: ingest
  ordering_ingest: ingest
  ratings_split: splits
  ratings_slices: splits

# How many unconnected parts of a group go together.
group-components:
  ingest: 100
