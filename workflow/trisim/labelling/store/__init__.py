"""The queue's SQLite file, and all of its SQL.

`database` opens the file and runs transactions. Each other module holds the queries on one subject,
as functions that take the open transaction, `db`, first.
"""
