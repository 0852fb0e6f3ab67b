import json
import subprocess
import sys

import pytest
from support import ROOT, program

DEPLOY = ROOT / "deploy"


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("name", [path.name for path in DEPLOY.glob("*.service")])
def test_systemd_accepts_the_unit_and_finds_it_hardened(tmp_path, name):
    unit = tmp_path / name
    unit.write_text((DEPLOY / name).read_text().replace("/opt/edge-diag/bin/edge-diag", sys.executable))
    assert name not in run(program("systemd-analyze"), "verify", unit)
    run(program("systemd-analyze"), "security", "--offline=true", "--threshold=30", unit)


@pytest.mark.parametrize(
    ("stopped", "window_age_s", "rest_s", "fires"),
    [(0, 1, 0, True), (1, 1, 0, False), (1, 900, 0, True), (0, 900, 9000, False)],
    ids=str,
)
def test_a_stale_verdict_alerts_unless_the_machine_is_seen_to_stand_still(
    tmp_path, stopped, window_age_s, rest_s, fires
):
    series = {
        'edge_diag_verdict_age_seconds{point="p"}': 900,
        'edge_diag_window_age_seconds{point="p"}': window_age_s,
        'edge_diag_rest_seconds{point="p"}': rest_s,
        'edge_diag_state{point="p",state="stopped"}': stopped,
    }
    alert = {
        "exp_labels": {"point": "p", "severity": "warning"},
        "exp_annotations": {"summary": "p has had no verdict for over 10 minutes. Check its sensor."},
    }
    case = {
        "interval": "1m",
        "input_series": [{"series": name, "values": f"{value}+0x10"} for name, value in series.items()],
        "alert_rule_test": [{"eval_time": "8m", "alertname": "VerdictStale", "exp_alerts": [alert] * fires}],
    }
    (tmp_path / "case.yml").write_text(
        json.dumps({"rule_files": [str(DEPLOY / "alerts.yml")], "tests": [case]})
    )
    assert "SUCCESS" in run(program("promtool"), "test", "rules", tmp_path / "case.yml")
