"""The tables that crowd platforms export."""

from trisim.io.table import Table


def drop_non_votes(table: Table) -> None:
    """Remove the rows of an export that are not votes."""
    for name in ("AssignmentStatus", "ASSIGNMENT:status"):
        if name in table.cells:
            table.keep(table.cells[name].str.lower() != "rejected", "rejected answer")
