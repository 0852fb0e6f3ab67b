"""Rates and warnings, with arrival times that the tests make up."""

import numpy as np
import pytest
from wires import cut, frame_chunks, lines, noise, notices, of, values

from firmware_bridge.backlog import BUDGET_BYTES, Backlog
from firmware_bridge.errors import UsageError, UserError
from firmware_bridge.link import Link
from firmware_bridge.receiver import Packed, Receiver
from firmware_bridge.search import BAUD_RATES, Search
from firmware_bridge.stream import Format, Gap, Notice


def receive(chunks, times=None, baud=None, **link):
    receiver = Receiver(Link("port", **link))
    times = arrivals(len(chunks)) if times is None else times
    return [item for chunk, at in zip(chunks, times, strict=True) for item in receiver.feed(chunk, at, baud)]


def arrivals(count, clock=1.0, jitter_s=0.004, seed=0):
    late = np.random.default_rng(seed).exponential(jitter_s, count)
    return np.maximum.accumulate(100 + np.arange(count) / 100 / clock + late)


def text_chunks(samples, rate_hz, form=None):
    rows, step = lines(samples, form), rate_hz // 100
    return [b"".join(rows[start : start + step]) for start in range(0, len(rows), step)]


def rates(items):
    return [item.rate_hz for item in of(items, Format)]


@pytest.mark.parametrize("clock", [0.95, 0.965, 0.99, 1.02, 1.05])
def test_a_clock_that_is_off_is_measured_once_and_reported(clock):
    items = receive(frame_chunks(noise(64_000, 1), 3200), arrivals(2000, clock))
    assert rates(items) == [3200, pytest.approx(3200 * clock, rel=0.003)]
    assert "declares 3200 Hz" in notices(items, "rate_measured")[0]
    assert len(values(items)) == 64_000


@pytest.mark.parametrize("jitter_s", [0.001, 0.01, 0.05])
def test_a_right_clock_is_left_alone_whatever_the_jitter(jitter_s):
    chunks = frame_chunks(noise(32_000, 1), 3200)
    for seed in range(5):
        items = receive(chunks, arrivals(1000, 1, jitter_s, seed))
        assert rates(items) == [3200]
        assert not of(items, Notice)


@pytest.mark.parametrize("stall_at_s", [0, 0.3, 1, 2.5, 6])
@pytest.mark.parametrize("stall_s", [0.3, 5])
def test_a_burst_of_backlog_does_not_skew_the_rate(stall_at_s, stall_s):
    times = arrivals(1500)
    late = (times >= 100 + stall_at_s) & (times < 100 + stall_at_s + stall_s)
    times[late] = 100 + stall_at_s + stall_s
    assert rates(receive(text_chunks(noise(30_000, 1), 2000), times)) == [2000]


def test_a_network_that_delivers_twice_a_second_does_not_skew_the_rate():
    assert rates(receive(text_chunks(noise(30_000, 1), 2000), np.ceil(arrivals(1500) * 2) / 2)) == [2000]


def test_lines_heard_while_the_rate_is_measured_are_kept():
    signal = noise(9600)
    items = receive(text_chunks(signal, 3200), arrivals(300, 0.97))
    assert items[0] == Format(pytest.approx(3104, rel=0.005), ("0", "1", "2"), None)
    np.testing.assert_allclose(values(items), signal[1:-1], atol=1e-4)


def test_lost_samples_count_towards_the_rate_and_a_lossy_link_is_reported():
    chunks = frame_chunks(noise(32_000, 1), 3200)
    items = receive([b"\xff\0" if number % 10 == 9 else chunk for number, chunk in enumerate(chunks)])
    assert rates(items) == [3200]
    assert {gap.seconds for gap in of(items, Gap)} == {0.01}
    assert "10% of the samples" in notices(items, "link_too_slow")[0]


def test_a_stated_rate_is_used_as_stated_with_one_notice_if_it_disagrees():
    items = receive(frame_chunks(noise(96_000, 1), 3200), arrivals(3000, 1.25), rate_hz=3200)
    assert rates(items) == [3200]
    assert notices(items, "rate_mismatch") == ["4000 Hz was measured; the stated 3200 Hz is used"]


@pytest.mark.parametrize("chunks", [1, 3000])
def test_a_declared_rate_that_disagrees_with_the_stated_one_is_told_at_once_and_once(chunks):
    items = receive(frame_chunks(noise(96_000, 1), 3200)[:chunks], rate_hz=3300)
    assert notices(items, "rate_mismatch") == ["the sensor declares 3200 Hz; the stated 3300 Hz is used"]


def test_lines_that_are_stated_to_be_in_mg_come_in_g():
    chunks = text_chunks(noise(6400, 1), 3200)
    in_mg, in_g = (receive(chunks, rate_hz=3200, unit=unit) for unit in ("mg", "g"))
    assert of(in_mg, Format)[0].unit == "g"
    mg, g = (of(items, Packed)[0].unpack().samples for items in (in_mg, in_g))
    assert np.allclose(1000 * mg, g)


def test_a_playback_is_not_measured():
    items = receive(frame_chunks(noise(320_000, 1), 3200, step=640, playback=True), rate_hz=3200)
    assert not of(items, Notice)


def test_a_rate_far_below_the_declared_one_is_flagged():
    items = receive(frame_chunks(noise(6400, 1), 3200), arrivals(200, 650 / 3200))
    assert "cannot read the sensor fast enough" in notices(items, "rate_mismatch")[0]


@pytest.mark.parametrize(
    ("signal", "flagged"),
    [
        (noise(3200)[np.arange(9600) // 3], True),
        (noise(9600)[np.arange(9600) * 3 // 4], True),
        (noise(9600), False),
        (np.rint(noise(9600, 1)) / 256, False),
        (np.clip(noise(9600, 1), -0.3, 0.3), False),
        (np.ones((9600, 1), np.float32), False),
    ],
    ids=["thrice", "every third", "sound", "quiet", "clipped", "flat"],
)
def test_a_sketch_that_polls_faster_than_its_sensor_is_flagged(signal, flagged):
    assert bool(notices(receive(frame_chunks(signal, 3200)), "repeated_samples")) == flagged


@pytest.mark.parametrize(("baud", "warned"), [(250_000, True), (500_000, False), (115_200, False)])
def test_a_link_that_is_over_80_percent_full_is_reported_unless_its_baud_rate_is_a_fiction(baud, warned):
    assert bool(notices(receive(frame_chunks(noise(9600), 3200), baud=baud), "link_too_slow")) == warned


def test_a_lasting_trouble_is_told_ever_more_rarely():
    items = receive([b"ERR no sensor\n"] * 3600, np.arange(3600.0))
    assert 3 < len(items) < 10


def test_of_a_six_column_line_the_accelerometer_is_taken():
    signal = noise(4000, 6)
    form = "gx:{:.4f},gy:{:.4f},gz:{:.4f},ax:{:.4f},ay:{:.4f},az:{:.4f}"
    items = receive(text_chunks(signal, 2000, form), rate_hz=2000, unit="g")
    assert items[0] == Format(2000, ("ax", "ay", "az"), "g")
    np.testing.assert_allclose(values(items), signal[1:-1, 3:], atol=1e-4)
    assert "not gx, gy, gz" in notices(items, "channel")[0]


def test_a_chosen_channel_and_tachometer_are_passed_on():
    signal = noise(100)
    block = of(receive(frame_chunks(signal, step=100), channels=("Z",), tacho="0"), Packed)[0].unpack()
    assert np.array_equal(block.samples, signal[:, 2:])
    assert np.array_equal(block.tacho, signal[:, 0])


def test_a_board_that_is_reflashed_with_another_protocol_is_recognised_anew():
    items = receive(frame_chunks(noise(2000), 2000) + text_chunks(noise(12_000, 1), 2000))
    assert [len(item.axes) for item in of(items, Format)] == [3, 1]
    assert len(of(items, Gap)) == 1


def test_a_header_that_is_printed_once_still_names_the_channels_after_a_reconnect():
    receiver, wire = Receiver(Link("port", rate_hz=2000, channels=("up",))), b"".join(lines(noise(200)))
    items = receiver.feed(b"left,up,front\n" + wire, 1) + receiver.restart("unplugged", 2)
    assert len(values(items + receiver.feed(wire, 3) + receiver.feed(b"", 4))) == 200 + 199


def test_a_witmotion_sensor_is_refused_as_too_slow():
    packet = bytes.fromhex("55 51 00 00 00 00 00 08 C4 09 7B")
    with pytest.raises(UserError, match=r"WitMotion.*too slow"):
        receive([bytes([octet]) for octet in (packet * 6)[3:]])


def test_a_wrong_protocol_is_named():
    with pytest.raises(UserError, match="speaks the protocol `frames`"):
        receive(frame_chunks(noise(200)), protocol="text")


def test_1200_baud_is_never_used():
    assert 1200 not in BAUD_RATES
    with pytest.raises(UsageError, match="bootloader"):
        Link("port", baud=1200)


def search_until_hopeless(data, fixed):
    search, tried = Search(115_200, fixed), set()
    for now_s in np.arange(100, 115, 0.01):
        search.hear(data, now_s)
        tried.add(search.baud)
        if search.hopeless:
            return search.explain(), tried, now_s - 100
    return None


def test_junk_is_heard_at_every_baud_rate_before_the_search_ends():
    message, tried, seconds = search_until_hopeless(bytes(range(100, 200)), fixed=False)
    assert "--baud" in message
    assert tried == set(BAUD_RATES)
    assert seconds < 6


def test_boot_noise_and_a_wait_do_not_change_the_baud_rate():
    search = Search(115_200, fixed=False)
    search.hear(b"\xff\x80" * 100, 100)
    search.hear(b"x,y,z\r\n", 102)
    assert search.baud == 115_200


def test_junk_at_a_stated_baud_rate_gives_a_hint_within_seconds():
    message, tried, seconds = search_until_hopeless(b"\x80\0\xf8" * 10, fixed=True)
    assert "at 115200 baud. The sensor probably uses another baud rate" in message
    assert tried == {115_200}
    assert seconds < 5


def test_good_looking_lines_with_a_hidden_character_are_shown_escaped():
    message, tried, _ = search_until_hopeless(b"0.12,0.34,\x029.81\r\n" * 5, fixed=False)
    assert r"'0.12,0.34,\x029.81'" in message
    assert tried == {115_200}


def test_a_sketch_with_a_delay_is_told_that_it_is_too_slow():
    search = Search(115_200, fixed=False)
    for now_s in np.arange(100, 105, 0.1):
        search.hear(b"0.12,0.34,9.81\r\n", now_s)
    assert "about 10 lines a second" in search.explain()


def test_the_queue_holds_a_minute_of_the_fastest_sensor_and_accounts_for_what_it_drops():
    backlog, block = Backlog(), Packed(np.zeros((267, 3), np.int16), 1.0, 3, 0.01)
    backlog.put([Format(26_700, ("x", "y", "z"))])
    for _ in range(60_000):
        backlog.put([block])
    items = list(iter(lambda: backlog.get(0), None))
    assert [type(item) for item in items[:3]] == [Format, Gap, Packed]
    assert sum(item.seconds for item in items[1:]) == pytest.approx(600)
    assert len(items) * block.values.nbytes < BUDGET_BYTES
    for _ in range(6200):
        backlog.put([block])
    assert not of(iter(lambda: backlog.get(0), None), Gap)


N = np.arange(4000)
HISS = np.random.default_rng(1).normal(size=(4, len(N)))
X, Y, Z = np.round(0.2 * np.sin(np.outer([0.9, 1.3, 1.7], N)) + 0.02 * HISS[:3], 3)
AT_REST = np.round(0.003 * HISS[:3] + [[0], [0], [1.15]], 3)
READINGS = {
    "constant": 24 + 0 * N,
    "read rarely": 24 + (N > 3000) / 16,
    "read often": np.round(24 + 0.06 * HISS[3, N // 120], 2),
    "noisy": np.round(24 + 0.06 * HISS[3], 2),
}


def taken(*columns):
    wire = b"".join(lines(np.column_stack(columns), ",".join(["{:g}"] * len(columns))))
    ways = [wire], cut(wire, range(0, len(wire), 999))
    whole, pieces = (
        receive([*way, b""], [*arrivals(len(way), jitter_s=0), 200], rate_hz=4000) for way in ways
    )
    assert of(whole, Format) == of(pieces, Format)
    assert np.array_equal(values(whole), values(pieces))
    (form,) = of(whole, Format)
    axes = [int(name) for name in form.axes]
    np.testing.assert_allclose(values(whole), np.column_stack(columns)[1:, axes], atol=1e-3)
    return axes


@pytest.mark.parametrize("reading", READINGS)
@pytest.mark.parametrize(
    "axes",
    [[X], [np.rint(2048 + 300 * X)], [X, Y, 1 + Z], AT_REST, AT_REST[2:]],
    ids=["one", "counts", "three", "three at rest", "one at rest"],
)
def test_an_unnamed_temperature_is_passed_over_in_any_place(axes, reading):
    assert taken(*axes, READINGS[reading]) == list(range(len(axes)))
    assert taken(READINGS[reading], *axes) == list(range(1, len(axes) + 1))


def test_other_readings_and_a_slow_clock_are_passed_over_too():
    assert taken(3.71 + 0 * N, X) == [1]
    assert taken(24 + 0 * N, 55 + 0 * N, X) == [2]
    assert taken(X, Y, READINGS["noisy"]) == [0, 1]
    assert taken(X, 12 + N // 400 / 10) == [0]
    assert taken(0 * N + np.round(AT_REST[0], 2), np.round(12 + N / 4000, 4)) == [0]


@pytest.mark.parametrize("stuck", [0, -1, 0.37, 9.81, 15.99, 24, 160.6, 32_767])
def test_a_dead_axis_of_three_unnamed_ones_stays_to_be_reported(stuck):
    assert taken(X, Y, stuck + 0 * N) == [0, 1, 2]
    assert taken(stuck + 0 * N, X, Y, READINGS["noisy"]) == [0, 1, 2]


def test_the_axes_of_a_machine_at_rest_are_all_kept():
    assert taken(*AT_REST) == [0, 1, 2]
    assert taken(*AT_REST, X, Y, Z) == [0, 1, 2]
    assert taken(*(np.rint(0.2 * HISS[:3]) + np.array([[340], [338], [410]]))) == [0, 1, 2]


def test_frequent_bad_lines_are_shown_as_the_cause_of_the_losses():
    chunks = text_chunks(noise(18_000, 1), 6000)
    chunks[::20] = [chunk + b"24.1\r\n" for chunk in chunks[::20]]
    (reason,) = notices(receive(chunks), "link_too_slow")
    assert "'24.1'" in reason and "0%" not in reason
