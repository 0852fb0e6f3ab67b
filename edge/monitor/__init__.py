"""The pipeline from samples to records, and the conditions that steady its findings."""
