"""Sketches that sample a block and then print it, with arrival times that the tests make up."""

import numpy as np
import pytest
from support import edge_diag, records
from wires import Board, lines, noise, notices, of, ringing, values

from edge.recordings import open_recording
from firmware_bridge.errors import UserError
from firmware_bridge.link import Link
from firmware_bridge.receiver import Packed, Receiver
from firmware_bridge.stream import Format, Gap

RATE_HZ = 12_000
SKETCHES = {
    "printing as long as sampling": (1024, 0.12, 0),
    "a slow link": (512, 0.6, 0),
    "short blocks": (400, 0.05, 0),
    "native USB and a delay": (1024, 0.004, 0.2),
    "a second between blocks": (1024, 0.1, 1),
}


def sketch(signal, lengths, print_s, delay_s=0.0, skipped=777):
    """The blocks, their lines, and when each line leaves. With nothing `skipped` the sensor has a FIFO."""
    blocks, times, now_s, at = [], [], 100.0, 0
    for length in lengths:
        blocks.append(signal[at : at + length])
        now_s += length / RATE_HZ + delay_s if skipped else length / RATE_HZ - print_s
        times += list(now_s + np.linspace(0, print_s, length))
        now_s, at = now_s + print_s, at + length + skipped
    return blocks, lines(np.concatenate(blocks)), np.array(times)


def receive(rows, times, stalls=(), seed=0, **link):
    """Read as the port's thread does: all that is there, then a rest of some milliseconds."""
    receiver, rng, items = Receiver(Link("port", **link)), np.random.default_rng(seed), []
    now_s, done = times[0], 0
    while done < len(rows):
        now_s = max(now_s, min(times[done], now_s + 0.25))
        now_s = next((stop for start, stop in stalls if start <= now_s < stop), now_s)
        due = np.searchsorted(times, now_s, "right")
        items += receiver.feed(b"".join(rows[done:due]), now_s)
        now_s, done = now_s + rng.uniform(0.004, 0.016) / (5 if receiver.attentive else 1), due
    return items + receiver.feed(b"", now_s + 0.6)


def stretches(items):
    parts = [[]]
    for item in items:
        if isinstance(item, Gap):
            parts.append([])
        elif isinstance(item, Packed):
            parts[-1].append(item)
    return [values(part) for part in parts if part]


def assert_unjoined(items, blocks, least_whole):
    found = stretches(items)
    texts = [block.astype(np.float32).tobytes() for block in blocks]
    assert all(any(part.tobytes() in text for text in texts) for part in found)
    assert sum(len(part) >= min(map(len, blocks)) - 1 for part in found) >= least_whole


@pytest.mark.parametrize("kind", SKETCHES)
@pytest.mark.parametrize("signal", [ringing(40_000, 1), noise(40_000, 1).astype(float).round(4)])
def test_told_the_rate_each_block_stands_alone_and_not_told_there_are_no_samples(kind, signal):
    length, *timing = SKETCHES[kind]
    blocks, rows, times = sketch(signal, [length] * 20, *timing)
    items = receive(rows[300:], times[300:], rate_hz=RATE_HZ)
    assert_unjoined(items, blocks, 18)
    assert of(items, Format) == [Format(RATE_HZ, ("0",))]
    assert len(notices(items, "blocks")) == 1 and not notices(items, "rate_mismatch")
    if kind == "native USB and a delay" and signal.min() < -3:  # white noise shows no seams
        return
    with pytest.raises(UserError, match=r"blocks of \d+ samples(.|\n)*--sample-rate"):
        assert not of(receive(rows[300:], times[300:]), Packed)


@pytest.mark.parametrize("joined", [0, 130, 600, 1000])
@pytest.mark.parametrize("backlog", [0, 5])
def test_a_block_that_is_printed_in_parts_is_one_block_even_after_a_backlog(joined, backlog):
    blocks, rows, times = sketch(ringing(50_000, 1), [1024] * 25, 0.12)
    times = np.maximum(times[np.arange(len(times)) // 128 * 128], times[backlog * 1024])
    late = stretches(receive(rows[joined:], times[joined:], rate_hz=RATE_HZ))[-15:]
    assert [len(part) for part in late] == [len(block) for block in blocks[-15:]]
    with pytest.raises(UserError, match="blocks of 1024"):
        receive(rows[joined:], times[joined:])


def test_no_sample_is_given_out_before_the_rate_is_asked_for():
    _, rows, times = sketch(ringing(40_000, 1), [1024] * 20, 0.6)
    for count in range(2000, 4200, 1000):
        assert not of(receive(rows[:count], times[:count]), Format)


def test_the_gaps_last_as_long_as_the_sketch_does_not_sample():
    _, rows, times = sketch(ringing(40_000, 1), [1024] * 20, 0.12)
    assert of(receive(rows, times, rate_hz=RATE_HZ), Gap)[-2].seconds == pytest.approx(0.12, rel=0.15)


def test_a_reader_that_is_held_up_over_a_silence_still_joins_no_blocks():
    blocks, rows, times = sketch(ringing(40_000, 1), [1024] * 20, 0.12)
    stalls = [(times[at] - 0.13, times[at] + 0.03) for at in (8 * 1024, 13 * 1024)]
    assert_unjoined(receive(rows, times, stalls, rate_hz=RATE_HZ), blocks, 15)


def test_a_lost_line_does_not_shift_the_blocks_for_good():
    blocks, rows, times = sketch(ringing(40_000, 1), [1024] * 20, 0.12)
    items = receive(rows[:8500] + rows[8501:], np.delete(times, 8500), rate_hz=RATE_HZ)
    assert [len(part) for part in stretches(items)[-8:]] == [len(block) for block in blocks[-8:]]


def test_blocks_of_changing_length_are_found_by_their_silences():
    blocks, rows, times = sketch(ringing(40_000, 1), np.random.default_rng(0).integers(900, 1100, 20), 0.12)
    assert_unjoined(receive(rows, times, rate_hz=RATE_HZ), blocks, 19)
    with pytest.raises(UserError, match="--sample-rate"):
        receive(rows, times)


def test_fast_printing_is_found_by_the_jumps_in_the_signal():
    _, rows, times = sketch(ringing(60_000, 1), [1024] * 30, 0.004)
    assert [len(part) for part in stretches(receive(rows, times, rate_hz=RATE_HZ))[-10:]] == [1024] * 10
    with pytest.raises(UserError, match="--sample-rate"):
        receive(rows, times)


@pytest.mark.parametrize("told", [{}, {"rate_hz": RATE_HZ}])
@pytest.mark.parametrize("print_s", [0, 0.04])
def test_a_sensor_whose_fifo_is_emptied_now_and_then_has_no_gaps(told, print_s):
    _, rows, times = sketch(ringing(60_000, 1), [1024] * 50, print_s, skipped=0)
    items = receive(rows, times, **told)
    assert [len(part) for part in stretches(items)] == [len(rows) - 1]
    assert of(items, Format)[-1].rate_hz == pytest.approx(RATE_HZ, rel=0.01)


@pytest.mark.parametrize("told", [{}, {"rate_hz": RATE_HZ}])
def test_a_steady_sensor_with_a_busy_reader_has_no_gaps(told):
    rows = lines(noise(48_000, 1))
    times = 100 + np.arange(len(rows)) // 120 / 100
    stalls = [(start, start + 0.08) for start in np.arange(100.05, 104, 0.25)]
    assert [len(part) for part in stretches(receive(rows, times, stalls, **told))] == [len(rows) - 1]


def test_a_steady_sensor_that_is_slower_than_stated_has_no_gaps():
    rows = lines(noise(48_000, 1))
    items = receive(rows, 100 + np.arange(len(rows)) // 40 / 100, rate_hz=RATE_HZ)
    assert len(stretches(items)) == 1 and "4000 Hz was measured" in notices(items, "rate_mismatch")[0]


def test_samples_that_are_held_back_come_out_with_a_gap_when_the_sensor_is_unplugged():
    rows, receiver = lines(noise(9000, 1)), Receiver(Link("port", rate_hz=RATE_HZ))
    times = [at / RATE_HZ + 0.1 * (at > 3000) for at in range(0, 9000, 120)]
    reads = zip((b"".join(rows[at : at + 120]) for at in range(0, 9000, 120)), times, strict=True)
    items = [item for read in reads for item in receiver.feed(*read)] + receiver.restart("unplugged", 1)
    assert [len(part) for part in stretches(items)] == [3119, 5880]
    assert items[-1] == Gap(0, "unplugged")


def test_lines_without_times_of_arrival_are_not_held_back_for_good():
    receiver = Receiver(Link("pipe", rate_hz=2000))
    assert len(values(receiver.feed(b"".join(lines(noise(2100, 1))), 0.0))) == 2098


def test_record_saves_a_block_wise_sensor_with_its_gaps_and_asks_for_the_rate(tmp_path):
    _, rows, _ = sketch(ringing(120_000, 1), [1024] * 60, 0.12)
    parts = [b"".join(rows[at : at + 128]) for at in range(0, len(rows), 128)]
    chunks = [chunk for at in range(0, len(parts), 8) for chunk in (*parts[at : at + 8], *[b""] * 12)]
    with Board() as board:
        board.play(chunks, 0.012)
        refusal = edge_diag("record", tmp_path / "a.wav", "--port", board.port)
        records("record", tmp_path / "a.wav", "--port", board.port, "--sample-rate", RATE_HZ, "--duration", 2)
    assert refusal.returncode == 1 and "--sample-rate" in refusal.stderr
    items = list(open_recording(str(tmp_path / "a.wav")))
    edges = [len(values(items[:at])) for at, item in enumerate(items) if isinstance(item, Gap)]
    assert 1024 in np.diff(edges)
