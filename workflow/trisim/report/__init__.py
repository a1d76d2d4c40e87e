"""Building blocks for tables, figures and self-contained pages. They know no study."""
