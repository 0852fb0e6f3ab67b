"""A folder for each recipe."""
