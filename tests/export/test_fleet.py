import csv

from machines import FORMAT, MACHINE, baseline, learn, model, sound
from sites import commissioned

from edge.baseline import actions
from edge.baseline.confirm import confirm
from edge.baseline.memory import Memory
from edge.baseline.sign_off import SignOff
from edge.storage.backup import write_backup
from export.data.manifest import read_entries
from export.data.splits import split
from export.data.windows import analyses
from firmware_bridge.stream import Block


def test_a_fleets_states_and_backups_become_a_manifest_that_training_takes(command, tmp_path):
    source = "stripped", MACHINE, [FORMAT, Block(sound(faults={"ball": 10}))]
    memory, _ = confirm(model(), baseline(), "ball", [source], SignOff("ana", "2030-01-01", "=1+1"))
    write_backup(commissioned(tmp_path / "pump", memory), (fleet := tmp_path / "fleet") / "pump.backup")
    commissioned(fleet / "twin", actions.twin(memory, Memory())[0])
    commissioned(fleet / "worn", learn(sound(faults={"outer": 0}), worn=True))
    found = command("manifest", "fleet", fleet).last("manifest")
    assert found["classes"] == {"ball": 3, "normal": 4} and sum(found["left_out"].values()) == 3
    assert next(csv.DictReader((fleet / "manifest.csv").read_text().splitlines()))["note"] == "'=1+1"
    parts = split(read_entries([fleet]))
    assert parts.labels == ("normal", "ball") and all(list(analyses(each)) for each in parts.training)
    assert all(each.machine.bearings and each.machine.rpm for each in parts.validation)
