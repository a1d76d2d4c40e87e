"""Read documents to label."""

from collections.abc import Iterable, Sequence

from trisim.data import names
from trisim.data.corpus import Corpus, as_list, id_column
from trisim.data.table import Table
from trisim.io.formats.references import WEB_OF_SCIENCE
from trisim.io.source import Sources, name_of
from trisim.io.table import read_tables


def read_corpus(
    source: Sources,
    *,
    label: str | None = None,
    features: Sequence[str] = (),
    id: str | None = None,
    text: str | None = None,
    encoding: str | None = None,
) -> Corpus:
    """Read documents from tables or exported references.

    Parameters
    ----------
    source : one or more files, folders or zips.
    label : a yes/no column. Rows where it is empty are skipped.
    features : numeric columns, or patterns such as "has_*". The text is then optional.
    id, text : the columns, if their names are unusual.
    encoding : the files' encoding, such as "cp1252". By default it is detected.

    Examples
    --------
    >>> trisim.read_corpus("examples/corpus.csv", label="relevant").summary
    'Read 200 documents (20 positive) from examples/corpus.csv.'
    """
    table = read_documents(source, encoding=encoding, expect=(label, id, text, *as_list(features)))
    corpus = Corpus.from_table(table, label, features, id, text, is_file=True)
    corpus.notes.warn(table.name)
    return corpus


def read_documents(
    sources: Sources, *, encoding: str | None = None, expect: Iterable[str | None] = ()
) -> Table:
    """Read files of documents as one table.

    Web of Science tags such as TI become readable column names. When several files are read, one
    with no id column supplies its reference key, such as the PMID, as the column `reference_id`.
    """
    asked = list(expect)
    tables = read_tables(sources, encoding=encoding, expect=asked)
    for table in tables:
        # In a Web of Science table, the column ID holds keywords and must not pass for ids.
        if "TI" in table.cells and {"PT", "UT"} & set(table.cells):
            tags = {tag: name for tag, name in WEB_OF_SCIENCE.fields.items() if tag not in asked}
            table.cells = table.cells.rename(columns=tags)
        has_ids = not names.ID.isdisjoint(map(names.plain, table.cells.columns))
        if len(tables) > 1 and not has_ids and (key := id_column(table)):
            keys = table.cells.pop(key) if names.plain(key) == "referenceid" else table.cells[key]
            table.cells["reference_id"] = keys
    return Table.join(name_of(sources), tables)
