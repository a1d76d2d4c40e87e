"""The queue's SQLite file, and all of its SQL.

A `Database` runs transactions. Each one yields `Tables`, which has an object for each subject, so
a query reads as `db.loans.current()` or `db.records.find(id)`.
"""
