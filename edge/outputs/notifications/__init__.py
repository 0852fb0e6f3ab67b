"""Tells people and programs of a change, through Apprise and `--on-event`."""
