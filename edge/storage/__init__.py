"""What is kept about a measuring point: one folder with a SQLite database and the signal around alarms.

`recorder` writes it for `run`, `editor` for the commands that change it, and `reader` only looks.
"""
