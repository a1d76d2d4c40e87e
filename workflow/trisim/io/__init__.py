"""Read the user's files into validated tables, and write tables to files."""
