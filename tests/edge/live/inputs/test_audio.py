import os
import signal
from itertools import islice

import numpy as np
import pytest
import soundfile
from peers import SoundCard
from sites import running
from support import edge_diag, extra, shared

from edge.live.inputs import audio
from firmware_bridge.errors import UserError
from firmware_bridge.link import Link
from firmware_bridge.stream import Block, Format, Gap, Notice

DIGIDUCER = "333D01 10123453300066000200131"
CONDITIONER = "485B39 201234508388610419430200131"  # 10 V and 20 V at full scale


@pytest.fixture
def card(tmp_path, monkeypatch, request):
    card = SoundCard(tmp_path, getattr(request, "param", DIGIDUCER))
    for key, value in card.environment.items():
        monkeypatch.setenv(key, value)
    card.plug()
    yield card
    card.unplug()


def until(items, kind):
    return next(item for item in islice(items, 400) if isinstance(item, kind))


def test_a_real_fault_played_through_a_sound_card_is_an_alarm_in_the_right_unit(card, tmp_path):
    in_g, rate_hz = soundfile.read(shared("data/cwru/130.wav"))
    counts = in_g * 9.80665 * 33_000
    card.play(np.tile(np.c_[counts / 2**23, 0 * counts], (6, 1)), rate_hz)
    options = ("--state", tmp_path / "state", "--rpm", 1796, "--bearing", 6205, "--sample-rate", 48_000)
    with running("--port", "audio:333d", *options) as run:
        assert run.until(event="alarm")["label"] == "outer"
        window = run.until(type="window")
    assert window["unit"] == "g" and window["rms"] == pytest.approx(in_g.std(), rel=0.15)


@pytest.mark.parametrize("card", [CONDITIONER], indirect=True)
def test_an_iepe_sensors_volts_become_g_on_the_chosen_channel(card):
    with audio.AudioInput(Link("audio:485B39", rate_hz=48_000, channels=("1",)), 100) as sensor:
        card.play(np.tile([0.5, 0.01], (5 * 48_000, 1)))
        form = until(items := iter(sensor), Format)
        while not (samples := until(items, Block).samples).all():
            pass
        assert sensor.identity == "485B39:012345"
    assert (form.unit, form.axes, form.full_scale) == ("g", ("ch1",), pytest.approx(200, rel=1e-3))
    assert samples == pytest.approx(2.0, rel=1e-3)


@pytest.mark.parametrize("card", ["Plain Card"], indirect=True)
def test_a_card_that_hangs_or_is_unplugged_leaves_a_gap_and_is_taken_up_again(card, monkeypatch):
    monkeypatch.setattr(audio, "REOPEN_EVERY_S", 0.1)
    monkeypatch.setattr(audio, "STALL_S", 1.5)
    hang = (
        lambda: card.process.send_signal(signal.SIGSTOP),
        lambda: card.process.send_signal(signal.SIGCONT),
    )
    with audio.AudioInput(Link("audio:plain")) as sensor:
        items = iter(sensor)
        assert until(items, Format).unit is None
        for fail, mend in (hang, (card.unplug, card.plug)):
            until(items, Block)
            fail()
            assert "lost" in until(items, Gap).reason
            mend()
            while until(items, Notice).event != "reconnected":
                pass
        assert len(until(items, Block).samples)


def test_a_missing_device_is_an_error_that_lists_the_others_and_leaves_no_state(card, tmp_path):
    done = edge_diag("run", "--port", "audio:485B", "--state", tmp_path / "state")
    assert done.returncode == 1 and DIGIDUCER in done.stderr and not (tmp_path / "state").exists()
    with (
        pytest.raises(UserError, match="--sensitivity is for a 485B39"),
        audio.AudioInput(Link("audio:333D"), 100),
    ):
        pass


def test_an_overrun_is_a_gap_in_place_of_its_block(tmp_path, monkeypatch):
    """A sound server never overruns, and a kernel's device is not to be had. So PortAudio is played here."""
    extra("audio", "sounddevice")
    (tmp_path / "sounddevice.py").write_text(
        "import array, time\n"
        "def query_devices():\n"
        "    return [dict(name='card', index=0, max_input_channels=1, default_samplerate=8000)]\n"
        "class RawInputStream:\n"
        "    samplerate, count = 8000, 0\n"
        "    def __init__(self, *_): pass\n"
        "    def start(self): pass\n"
        "    def read(self, frames):\n"
        "        self.count += 1\n"
        "        time.sleep(0.02)\n"
        "        return array.array('f', [self.count] * frames).tobytes(), self.count == 2\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with audio.AudioInput(Link("audio:card")) as sensor:
        signal_items = (item for item in sensor if isinstance(item, Block | Gap))
        first, hole, third = islice(signal_items, 3)
    assert (first.samples.max(), hole, third.samples[0, 0]) == (1, audio.OVERRUN, 3)
