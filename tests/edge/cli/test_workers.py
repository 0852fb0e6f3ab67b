"""Work that is spread over processes."""

import os

import pytest

from edge.cli.workers import interleaved
from firmware_bridge.errors import UserError


def test_every_result_arrives_in_its_jobs_order():
    results = list(interleaved(lambda job: ((job, step) for step in range(40)), "abc", 2))
    assert all([step for job, step in results if job == each] == list(range(40)) for each in "abc")


def test_a_worker_that_is_killed_is_told_of():
    with pytest.raises(UserError, match="killed"):
        list(interleaved(lambda job: os._exit(9), "ab", 2))
