"""A file for each kind of fault: pure functions from one window to findings."""
