from findings import PUMP, healthy, shaking
from machines import judge

from edge.machine.catalogue import identify
from edge.machine.components import Machine
from edge.machine.drive_train import assembled
from edge.outputs import remedies, wording


def test_a_summary_leads_with_the_gravest_finding_and_says_each_once_with_its_advice():
    head, *lines, _ = wording.summary_lines(judge(shaking((1, 5), (7, 3.4)), PUMP, healthy())[-1])
    assert head == "unbalance; state: ALARM (danger)"
    starts = [line.split(":")[0] for line in lines]
    assert starts[:2] == ["Unbalance (danger)", "Vane or flow fault (warning)"]
    assert starts[-2:] == ["What to do"] * 2
    assert sum("1 x shaft speed (" in line for line in lines) == 1


def test_no_two_kinds_share_their_advice():
    assert len({remedies.advice(kind, "warning") for kind in wording.KINDS}) == len(wording.KINDS)


def test_an_estimated_bearing_is_called_so():
    machine = assembled(Machine(1480), [(*identify("22216 E"), "0.5")])
    assert "22216 E: estimated, BPFO 7." in dict(wording.machine_facts(machine))["Bearing"]
    assert any("are estimated" in (each["reason"] or "") for each in judge(shaking(), machine))
