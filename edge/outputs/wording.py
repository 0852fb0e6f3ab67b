"""Records in words, for every output that people read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from edge.baseline.condition import is_bearing_damage
from edge.machine.components import Machine, Shaft
from edge.outputs import remedies
from edge.records import EventRecord, FindingRecord, OutlookRecord, SummaryRecord, WindowRecord

LABELS = {
    "normal": "normal",
    "inner": "inner race fault",
    "outer": "outer race fault",
    "ball": "rolling element fault",
    "cage": "cage fault",
    "unlocated": "abnormal, cause not located",
    None: "no verdict",
}
KINDS = {
    **{element: LABELS[element] for element in ("outer", "inner", "ball", "cage")},
    "bearing": "bearing fault, part not located",
    "lubrication": "poor lubrication",
    "unbalance": "unbalance",
    "misalignment": "misalignment",
    "looseness": "looseness",
    "gear": "gear fault",
    "belt": "belt fault",
    "vanes": "vane or flow fault",
    "electrical": "electrical fault",
    "unexplained": "unexplained vibration",
}


def printable(text: object) -> str:
    """Text that cannot move a terminal's cursor or forge a line of a log."""
    if (text := str(text)).isprintable():
        return text
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def label_text(label: str | None) -> str:
    return LABELS.get(label, str(label))


def finding_text(finding: Mapping[str, Any]) -> str:
    """The name of anything that has a `kind` and a `part`."""
    kind: str = KINDS.get(finding["kind"], finding["kind"])
    return f"{kind} at {finding['part']}" if finding["part"] else kind


def finding_line(finding: FindingRecord, since: str | None = None) -> str:
    title = finding_text(finding)
    when = f", since {since}" if since else ""
    return f"{title[0].upper()}{title[1:]} ({finding['severity']}{when}): {finding['evidence']}"


def outlook_text(outlook: OutlookRecord) -> str:
    """How a finding has grown, and the time to danger or why there is no forecast."""
    span = span_text(outlook["as_of"] - outlook["since"])
    text = f"{outlook['trend'].capitalize()}: {round(outlook['growth_db']):+d} dB in {span}"
    if outlook["db_per_day"] is None:
        text = f"Seen for {span}"
    if hours := outlook["hours_to_danger"]:
        low, high = (span_text(3600 * each) for each in hours)
        text += f". Danger in {low} to {high} from its latest reading"
    return f"{text}. {outlook['reason']}"


def verdict_text(record: WindowRecord | SummaryRecord) -> str:
    """The label describes only the bearing, so beside another finding `normal` would mislead."""
    named = [
        each for each in record["findings"] if record["label"] == "normal" or each["kind"] != "unexplained"
    ]
    if named and record["label"]:
        return finding_text(named[0])
    return label_text(record["label"])


def tone(record: WindowRecord | SummaryRecord) -> str:
    """What a terminal chooses the verdict's colour by."""
    return record["findings"][0]["severity"] if record["findings"] else record["label"] or "none"


def baseline_notes(overview: Mapping[str, Any]) -> list[str]:
    """What makes a baseline less than trustworthy, for as long as it is in use."""
    notes = []
    for band in overview["bands"]:
        if band["provisional"]:
            notes.append(
                f"The baseline at {band['rpm']:.0f} rpm is provisional: its signal may be a neighbour's. "
                "If the machine was running then, run `edge-diag accept`."
            )
        if band["doubt"]:
            notes.append(
                f"The baseline at {band['rpm']:.0f} rpm is doubtful: it holds lines that may be an early "
                f"fault, and only their growth will alarm. {band['doubt']}"
            )
    return notes


def learning_text(overview: Mapping[str, Any]) -> list[str]:
    return [f"{each['rpm']:.0f} rpm: still learning, {each['progress']:.0%}" for each in overview["learning"]]


def state_text(record: WindowRecord | SummaryRecord) -> str:
    state = (record["state"] or "").replace("_", " ")
    if record["severity"]:
        return f"ALARM ({record['severity']})"
    if record["type"] == "window":
        if state in ("ok", "learning") and record["findings"]:
            return "not confirmed yet"
        if state == "learning" and record["progress"] is not None:
            return f"learning {record['progress']:.0%}"
        if record["worn"]:
            return f"{state} (worn)"
    return state


def span_text(seconds: float) -> str:
    for unit_s, unit in ((86_400, "days"), (3600, "h"), (60, "min")):
        if seconds >= 2 * unit_s:
            return f"{seconds / unit_s:.0f} {unit}"
    return f"{seconds:.0f} s"


def age_text(seconds: float) -> str:
    return f"{span_text(seconds)} ago" if seconds >= 0 else "at an unknown time (the clock was set back)"


def verdict_age_text(seconds: float | None) -> str:
    return "no verdict so far" if seconds is None else f"last verdict {age_text(seconds)}"


def levels_text(window: WindowRecord) -> str:
    unit = f" {window['unit']}" if window["unit"] else ""
    zone = f" (zone {window['zone']})" if window["zone"] else ""
    values = (
        (window["rpm"], f"{{:.0f}} rpm ({window['rpm_source']})"),
        (window["velocity_mm_s"], "{:.2f} mm/s" + zone),
        (window["rms"], "RMS {:.3g}" + unit),
        (window["peak"], "peak {:.3g}" + unit),
        (window["crest_factor"], "crest {:.1f}"),
        (window["kurtosis"], "kurtosis {:.1f}"),
        (window["score_ods"], "drift {:.2f}"),
    )
    return ", ".join(form.format(value) for value, form in values if value is not None)


def window_text(window: WindowRecord) -> str:
    return ", ".join(filter(None, (verdict_text(window), levels_text(window))))


def reasons(record: WindowRecord | SummaryRecord) -> list[str]:
    """The reason, the bearing's evidence and the other findings, each once."""
    named = [each for each in record["findings"] if not is_bearing_damage(each["kind"])]
    of_bearing = [line for line in record["evidence"] if all(line != each["evidence"] for each in named)]
    others = [each for each in record["findings"] if each["evidence"] not in ". ".join(of_bearing)]
    said = record["reason"] in (None, "", *(each["evidence"] for each in others))
    reason = [] if said else [str(record["reason"])]
    if others and others[0] is record["findings"][0]:
        return [*reason, *map(finding_line, others), *of_bearing]
    return [*reason, *of_bearing, *map(finding_line, others)]


def window_lines(window: WindowRecord) -> list[str]:
    head = f"{state_text(window)}: {verdict_text(window)}"
    return [line for line in (head, *reasons(window), levels_text(window)) if line]


def event_text(record: EventRecord) -> str:
    name = record["event"].replace("_", " ")
    what = finding_text(record) if record["kind"] else record["label"] and label_text(record["label"])
    details = ", ".join(filter(None, (record["severity"], what)))
    head = name.upper() if name == "alarm" else name
    return f"{head} ({details}): {record['reason']}" if details else f"{head}: {record['reason']}"


def summary_lines(summary: SummaryRecord) -> list[str]:
    # "ok" only says that nothing has persisted yet, and would mislead beside a fault's name.
    is_telling = summary["state"] not in (None, "ok")
    head = verdict_text(summary) + (f"; state: {state_text(summary)}" if is_telling else "")
    facts = (
        f"{summary['windows']} window{'s' * (summary['windows'] != 1)}",
        summary["axes"] and f"channel{'s' * (len(summary['axes']) > 1)} {', '.join(summary['axes'])}",
        summary["sample_rate"] and f"{summary['sample_rate']:.0f} Hz",
        summary["rpm"] and f"{summary['rpm']:.0f} rpm",
    )
    advice = dict.fromkeys(
        f"What to do: {remedies.advice(f['kind'], f['severity'])}" for f in summary["findings"]
    )
    outlooks = [outlook_text(summary["outlook"])] if summary["outlook"] else []
    return [head, *reasons(summary), *outlooks, *advice, ", ".join(str(fact) for fact in facts if fact)]


def machine_facts(machine: Machine) -> list[tuple[str, str]]:
    speed = f"{machine.rpm:g} rpm" if machine.rpm else "not given"
    if machine.rpm_range:
        speed = "{:g} to {:g} rpm".format(*machine.rpm_range)
    shafts = (Shaft("", 1.0, 0.0, machine.bearings, machine.estimated), *machine.shafts)
    bearings = [text for shaft in shafts for text in _bearing_texts(shaft)]
    facts = [("Stated speed", speed), *(("Bearing", text) for text in bearings or ["not given"])]
    facts += [("Gear", f"{_named(each.name)}{each.driving}:{each.driven} teeth") for each in machine.gears]
    if belt := machine.belt:
        sizes = f"pulleys of {belt.driving:g} and {belt.driven:g}, length {belt.length:g}"
        facts.append(("Belt", _named(belt.name) + sizes))
    for vanes in machine.vanes:
        where = f", at {vanes.ratio:.4g} x the stated speed" if vanes.ratio != 1 else ""
        facts.append(("Vanes", f"{_named(vanes.name)}{vanes.count}{where}"))
    if machine.asset:
        facts.append(("Asset", machine.asset))
    zones = "B from {:g}, C from {:g}, D from {:g} mm/s".format(*machine.zone_limits_mm_s)
    return [*facts, ("Velocity zones", zones)]


def _bearing_texts(shaft: Shaft) -> Iterator[str]:
    where = f", on the {shaft.name}" if shaft.name else ""
    for b in shaft.bearings:
        yield f"{_named(b.name)}BPFO {b.bpfo:.3f}, BPFI {b.bpfi:.3f}, BSF {b.bsf:.3f}, FTF {b.ftf:.3f}{where}"
    for each in shaft.estimated:
        yield f"{_named(each.name)}estimated, {each.range_text}{where}"


def _named(name: str) -> str:
    return name and f"{name}: "
