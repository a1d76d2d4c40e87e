"""Choose which tasks need another answer, and from which workers."""
