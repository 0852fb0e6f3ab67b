import json

from peers import MailServer, WebHook
from support import edge_diag, extra


def test_a_test_goes_to_each_destination_once_and_a_failure_is_named_without_the_secret(tmp_path):
    extra("notify", "apprise")
    (hook := tmp_path / "hook").write_text(f"#!/bin/sh\ncat >> {tmp_path}/got")
    hook.chmod(0o755)
    with MailServer().start() as mail, WebHook().start() as web:
        web.mood, points = "refuses", '[[point]]\nname = "a"\n[[point]]\nname = "b"'
        addresses = json.dumps([mail.address, web.address])
        (config := tmp_path / "plant.toml").write_text(f'notify = {addresses}\non_event = "./hook"\n{points}')
        done = edge_diag("notify", "--config", config, "--json")
    outcomes = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 1 and [each["delivered"] for each in outcomes] == [True, True, False]
    assert "503" in outcomes[2]["reason"] and "s3cret" not in done.stdout + done.stderr
    assert mail.titles() == ["a: test"] and json.loads((tmp_path / "got").read_text())["event"] == "test"


def test_with_nowhere_to_send_the_call_is_wrong():
    done = edge_diag("notify")
    assert done.returncode == 2 and "EDGE_DIAG_NOTIFY" in done.stderr
