"""The rating study of paper 1, sections 5-6."""
