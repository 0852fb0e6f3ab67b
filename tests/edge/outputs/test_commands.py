import shlex
from pathlib import Path

import pytest

from edge.outputs.commands import completed, point_option, whole
from edge.storage.places import default_state


@pytest.mark.parametrize("name", ["pump", "a b; rm -r $HOME", "it's `x`"])
def test_a_name_or_folder_is_one_word_of_the_command(name):
    for folder, words in (
        (default_state(name), ["--name", name]),
        (Path("/s", name), ["--state", f"/s/{name}"]),
    ):
        command = whole("learn --reset", point_option(name, folder))
        assert shlex.split(command) == ["edge-diag", "learn", "--reset", *words]


def test_only_commands_for_one_point_are_completed():
    text = "`--rpm`, `edge-diag ports`, `edge-diag accept; ls` or `edge-diag accept`"
    assert completed(text, "--name p") == text[:-1] + " --name p`"
