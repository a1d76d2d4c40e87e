"""The parts that every study's tables, figures and section of the report are made of."""
