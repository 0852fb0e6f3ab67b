"""Train on one machine, adapt on a few healthy samples of another, and test there; also in growing noise."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from edge.baseline.actions import learn
from edge.baseline.drift import DRIFT_LIMIT, Prototype
from edge.baseline.memory import Memory
from edge.dsp.windows import window_seconds
from edge.model import spectrum
from edge.model.bundle import Model, load_model
from edge.model.head import Head
from export.data.manifest import HEALTHY
from export.data.windows import common_rate
from export.evaluation.rigs import Rig, source_run
from export.evaluation.scores import replayed, scored, window_labels
from export.evaluation.signals import Signal
from export.evaluation.study import Row, Study
from export.recipes.spectrum import recipe as spectrum_recipe
from export.recipes.spectrum.recipe import SEGMENT
from export.training.recipes import model_of, unexported
from export.training.run import Run
from export.training.stopping import balance
from firmware_bridge.errors import UserError

COUNTS = (1, 5, 10, 50, 100)
STEPS = (1, 5, 10, 20, 50, 100)
SIGMA_PER_STEP = 0.01  # of the signal's RMS, so that the noise equals the signal at step 100
WEIGHTS = (0.1, 0.3, 0.5, 0.7, 0.9)


@dataclass(frozen=True)
class Trial:
    count: int  # healthy samples of the target so far
    heard: list[Signal]  # those samples
    test: list[Signal]  # every fault recording, and a healthy one that was not heard


def evaluate(
    study: Study, rigs: Sequence[Rig], recipe: str, seeds: Sequence[int], noisy: bool = False
) -> list[Row]:
    stage = f"{'noisy-stream' if noisy else 'cross-machine'} with {recipe}"
    if recipe == "orders":
        return study.rows(stage, _with_orders, [(rig, seed, noisy) for seed in seeds for rig in rigs])
    return study.rows(stage, _with_spectrum, [(rigs, rig, seed, noisy) for seed in seeds for rig in rigs])


def sweep(study: Study, rigs: Sequence[Rig], seeds: Sequence[int]) -> list[Row]:
    """Each weight of equation 11 in turn, with the other as planned."""
    alpha, beta = study.plan.alpha, study.plan.beta
    pairs = dict.fromkeys([*((each, beta) for each in WEIGHTS), *((alpha, each) for each in WEIGHTS)])
    return study.rows(
        "sweep", _swept, [(rigs, rig, seed, *pair) for seed in seeds for pair in pairs for rig in rigs]
    )


def trials(target: Rig, seed: int, noisy: bool, counts: Sequence[int] = ()) -> Iterator[Trial]:
    """The seed turns which healthy recording is kept for the test."""
    rate_hz, rng, turn = common_rate(target.entries), np.random.default_rng(seed), seed % len(target.healthy)
    kept, *offered = (Signal.of(e, rate_hz) for e in (*target.healthy[turn:], *target.healthy[:turn]))
    test = [kept, *(Signal.of(entry, rate_hz) for entry in target.entries if entry.label != HEALTHY)]
    stream, before = [], 0
    for signal in offered:
        steps = before + 1 + np.arange(len(signal.samples) // SEGMENT * SEGMENT) // SEGMENT
        whole = replace(signal, samples=signal.samples[: len(steps)])
        stream.append((before, whole.noisy(SIGMA_PER_STEP * steps.astype(float), rng) if noisy else whole))
        before += len(steps) // SEGMENT
    for count in counts or (STEPS if noisy else COUNTS):
        if count <= before:
            heard = [
                replace(s, samples=s.samples[: (count - at) * SEGMENT]) for at, s in stream if at < count
            ]
            yield Trial(count, heard, [s.noisy(SIGMA_PER_STEP * count, rng) for s in test] if noisy else test)


def _with_orders(study: Study, target: Rig, seed: int, noisy: bool) -> list[Row]:
    """The shipped model has no source machine, and no way to adapt but behind the guard."""
    model, rows = load_model(), []
    results: dict[tuple[int, bool], Row] = {}
    for trial in trials(target, seed, noisy):
        for mode, (memory, refusal) in (("none", (None, None)), ("guard", _learned(model, trial))):
            key = (trial.count if noisy or memory else 0, memory is not None)
            results[key] = results.get(key) or scored(
                (signal.entry.label, said)
                for signal in trial.test
                for said in window_labels(replayed(model, signal.source(), memory))
            )
            about = {"source": "simulation", "target": target.name, "seed": seed, "count": trial.count}
            rows.append(
                about | {"mode": mode, "adapted": memory is not None, "refusal": refusal} | results[key]
            )
    return rows


def _with_spectrum(study: Study, rigs: Sequence[Rig], source: Rig, seed: int, noisy: bool) -> list[Row]:
    return _transferred(source_run(study, source, seed), rigs, source, noisy, ("none", "paper", "guard"))


def _swept(study: Study, rigs: Sequence[Rig], source: Rig, seed: int, alpha: float, beta: float) -> list[Row]:
    run = source_run(study, source, seed, alpha=alpha, beta=beta)
    rows = _transferred(run, rigs, source, False, ("paper",), COUNTS[-2:-1])
    return [{"alpha": alpha, "beta": beta} | row for row in rows]


def _transferred(
    run: Run, rigs: Sequence[Rig], source: Rig, noisy: bool, modes: Sequence[str], counts: Sequence[int] = ()
) -> list[Row]:
    model, seed, rows = replace(model_of(run), shipped=load_model()), run.provenance["seed"], []
    prototype = Prototype.of(model.extract(run.arrays["healthy"]))
    for target in (rig for rig in rigs if rig.name != source.name):
        embedded: list[np.ndarray] = []
        for trial in trials(target, seed, noisy, counts):
            if noisy or not embedded:
                embedded = [model.extract(spectrum.features(signal.segments())) for signal in trial.test]
            for mode in modes:
                head, refusal = _adapted(run, model, prototype, trial, mode)
                pairs = (
                    (signal.entry.label, model.labels[said])
                    for signal, samples in zip(trial.test, embedded, strict=True)
                    for said in head.probabilities(samples).argmax(1)
                )
                about = {"source": source.name, "target": target.name, "seed": seed, "count": trial.count}
                outcome = {"mode": mode, "adapted": head is not model.head, "refusal": refusal}
                rows.append(about | outcome | scored(pairs))
    return rows


def _adapted(
    run: Run, model: Model, prototype: Prototype, trial: Trial, mode: str
) -> tuple[Head, str | None]:
    """The head, and why if it is still the source's. Faults are generated from the heard samples alone."""
    if mode == "none":
        return model.head, None
    heard = spectrum.features(np.concatenate([signal.segments() for signal in trial.heard]))
    bank = spectrum_recipe.fault_bank(run, heard)
    if mode == "paper":
        if prototype.score(healthy := model.extract(heard)) <= DRIFT_LIMIT:
            return model.head, "no drift"
        embedded = np.vstack([healthy, model.extract(bank["bank"].astype(np.float32))])
        labels = np.pad(bank["bank_labels"], (len(healthy), 0))
        # The device favours the healthy class. The paper has plain cross-entropy.
        importance = balance(labels).astype(np.float64)
        return model.head.retrained(embedded, labels, importance, model.front_end.stiffness), None
    front_end = spectrum.front_end(replace(unexported(run), arrays=bank))
    memory, refusal = _learned(replace(model, front_end=front_end), trial)
    head = memory.bands[-1].steps[-1].head if memory else model.head
    return head, refusal or ("the retrained head failed its held-out check" if head is model.head else None)


def _learned(model: Model, trial: Trial) -> tuple[Memory | None, str | None]:
    """As `edge-diag learn` does it, or its refusal. A last piece too short for a window is left out."""
    first, *others = trial.heard
    heard = [first, *(s for s in others if len(s.samples) > window_seconds(s.entry.machine)[1] * s.rate_hz)]
    try:
        return learn(model, Memory(), (signal.source() for signal in heard))[0], None
    except UserError as error:
        return None, str(error).splitlines()[0]
