from support import ROOT, edge_diag

from edge.cli.main import COMMANDS, WORKSTATION_COMMANDS
from edge.settings.declared import OPTIONS


def test_the_manual_has_every_command_and_setting():
    manual = (ROOT / "docs/reference.md").read_text()
    names = [f"`{name}`" for name in (*COMMANDS, *WORKSTATION_COMMANDS)]
    names += [
        f"`{key}" if option.secret else f"`--{key.replace('_', '-')} " for key, option in OPTIONS.items()
    ]
    assert [name for name in names if name not in manual] == []


def test_no_command_is_a_wrong_call_that_lists_them():
    done = edge_diag()
    assert done.returncode == 2 and not done.stdout and all(name in done.stderr for name in COMMANDS)
