"""Which task needs another answer, and from whom."""
