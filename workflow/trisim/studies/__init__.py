"""The workflow's jobs, which rerun the two papers' experiments and make tables and figures."""
