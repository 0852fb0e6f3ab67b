"""The verdict on one source as a whole."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from edge.baseline.condition import Condition, is_bearing_damage, rank
from edge.baseline.drift import FAR_SCORE
from edge.monitor.conditions import CLEAR_WINDOWS
from edge.monitor.outlook import most_pressing, outlook
from edge.records import FindingRecord, SummaryRecord, WindowRecord
from firmware_bridge.stream import Format

Key = tuple[str, str | None]  # a finding's kind and part

_NAMED_SHARE = 1 / 3


class Tally:
    """For one source. One that is too short to show persistence is judged by what half its windows show."""

    def __init__(self, continues: bool = False) -> None:
        """Not so where it `continues` a series of short snapshots, one of which may hold a mere knock."""
        self._continues = continues
        self._windows = self._verdicts = self._damaged = self._far = 0
        self._last: WindowRecord | None = None
        self._plain: WindowRecord | None = None  # the latest with a plain bearing fault
        self._plain_at = self._plain_twice_at = -CLEAR_WINDOWS  # as counts of verdicts
        self._seconds: Counter[str] = Counter()
        self._belief: Counter[str] = Counter()
        self._clearest: dict[str, WindowRecord] = {}
        self._ranks: dict[Key, Counter[int]] = {}
        self._findings: dict[tuple[Key, int], FindingRecord] = {}  # the latest of each rank

    def add(self, record: WindowRecord, plain: bool) -> None:
        self._windows += 1
        self._last = record
        label = record["label"]
        if label is None and not record["findings"]:
            return
        self._verdicts += 1
        for key, finding in {(each["kind"], each["part"]): each for each in record["findings"][::-1]}.items():
            self._ranks.setdefault(key, Counter())[rank(finding["severity"])] += 1
            self._findings[key, rank(finding["severity"])] = finding
        if label is None:
            return
        if plain:
            if self._plain_at == self._verdicts - 1:
                self._plain_twice_at = self._verdicts
            self._plain, self._plain_at = record, self._verdicts
        self._far = self._far + 1 if (record["score_ods"] or 0) > FAR_SCORE else 0
        self._seconds[label] += record["seconds"]  # type: ignore[assignment]
        self._belief.update(record["probabilities"])
        clearest = self._clearest.setdefault(label, record)
        if record["probabilities"][label] > clearest["probabilities"][label]:
            self._clearest[label] = record
        self._damaged += any(is_bearing_damage(each["kind"]) for each in record["findings"])

    def record(
        self, source: str, form: Format | None, why_empty: str, standing: Iterable[Condition], dated: bool
    ) -> SummaryRecord:
        standing = list(standing)
        label, last = self._label(standing), self._last
        clearest = self._clearest.get(label or "")
        findings = self._summed_findings(standing, clearest) if last else []
        outlooks = {(each.kind, each.part): outlook(each) for each in standing if each.history and dated}
        if outlooks:
            findings = [{**each, "outlook": outlooks.get((each["kind"], each["part"]))} for each in findings]
        state, severity = (last["state"], last["severity"]) if last else (None, None)
        gravest = findings[0]["severity"] if findings and not self._continues else None
        if gravest and gravest != "watch":
            state, severity = "alarm", gravest
        elif gravest and state in ("ok", "learning"):
            state = "changed"
        reason = why_empty if last is None else None
        if last and label in (None, "normal"):
            reason = last["reason"] or self._note(last)
        return SummaryRecord(
            type="summary",
            source=source,
            label=label,
            state=state,
            severity=severity,
            windows=self._windows,
            reason=reason,
            evidence=clearest["evidence"] if clearest else [],
            findings=findings,
            axes=list(form.axes) if form else [],
            sample_rate=form.rate_hz if form else None,
            rpm=clearest["rpm"] if clearest else None,
            outlook=most_pressing(outlooks.values()),
        )

    @property
    def _held_plain_fault(self) -> bool:
        """Two windows in a row showed one, and too few have come since to call it gone."""
        return self._verdicts - self._plain_twice_at < CLEAR_WINDOWS

    def _label(self, standing: list[Condition]) -> str | None:
        if not self._seconds:
            return None
        faulty = {label: seconds for label, seconds in self._seconds.items() if label != "normal"}
        if sum(faulty.values()) < self._seconds["normal"]:
            heard = (each.label for each in standing if each.alarms and (each.kind, each.part) in self._ranks)
            plain = self._plain["label"] if self._plain and self._held_plain_fault else "normal"
            return next((label for label in heard if label in faulty), plain)
        named = [label for label in faulty if label != "unlocated"]
        if not named or sum(faulty[label] for label in named) < _NAMED_SHARE * sum(faulty.values()):
            return "unlocated"
        # A ball's pit strikes only at times, and between them the races that it has marked are heard.
        return max(named, key=lambda label: self._belief[label] * (2 if label == "ball" else 1))

    def _summed_findings(
        self, standing: list[Condition], clearest: WindowRecord | None
    ) -> list[FindingRecord]:
        found: dict[Key, FindingRecord] = {}
        if clearest and (2 * self._damaged >= self._verdicts or self._held_plain_fault):
            damage = (each for each in clearest["findings"] if is_bearing_damage(each["kind"]))
            found = {(each["kind"], each["part"]): each for each in list(damage)[:1]}
        for key, ranks in self._ranks.items():
            descending = sorted(ranks.elements(), reverse=True)
            if 2 * len(descending) >= self._verdicts and not (key[0] == "bearing" and found):
                found.setdefault(key, self._findings[key, descending[(self._verdicts - 1) // 2]])
        for condition in standing:
            own = found.setdefault((condition.kind, condition.part), condition.record())
            if rank(own["severity"]) < rank(condition.severity):
                found[condition.kind, condition.part] = condition.record()
        return sorted(
            found.values(), key=lambda each: (-rank(each["severity"]), each["kind"] == "unexplained")
        )

    def _note(self, last: WindowRecord) -> str | None:
        """What a reader of `normal` should know all the same."""
        if self._plain:
            t, evidence = self._plain["t"], ". ".join(self._plain["evidence"])
            return f"the window at {t:.0f} s showed a plain fault that did not last: {evidence}"
        if self._far and 2 * self._far >= min(self._verdicts, CLEAR_WINDOWS):
            score = f"ScoreODS is {last['score_ods']:.0f}, where the baseline's own signal reads 1"
            return f"no sign of a fault, but the signal is unlike the baseline: {score}"
        return None
