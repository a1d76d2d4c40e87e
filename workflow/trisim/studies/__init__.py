"""The papers' protocols, tables and figures: what the workflow's rules call."""
