"""The papers' front ends, networks and losses against their definitions."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal
from torch import nn

from edge.model import spectrogram, spectrum
from edge.model.segments import cut, resampled
from export.recipes.spectrogram.network import spectrogram_extractor
from export.recipes.spectrum import gan
from export.recipes.spectrum.network import spectrum_extractor
from export.training.plan import Plan
from export.training.run import Rows
from export.training.stopping import balance, stopped_early


def tone(hz, rate_hz=12_000, length=1024):
    return np.sin(2 * np.pi * hz / rate_hz * np.arange(length), dtype=np.float32)[None]


@pytest.mark.parametrize("rate_hz", [12_000, 25_600, 97_656])
def test_a_tone_lands_in_its_bin_at_any_rate_and_nothing_folds_down(rate_hz):
    sound = tone(1500, rate_hz, rate_hz) + 3 * (rate_hz > 12_000) * tone(9000, rate_hz, rate_hz)
    rows = spectrum.features(
        cut(resampled(np.vstack([0.1 * tone(700, rate_hz, rate_hz), sound]), rate_hz, 12_000), 1024, 3)
    )
    assert rows.argmax(1).tolist() == [127] * 3
    assert np.sort(rows)[:, -2].max() < -0.99


@given(st.integers(0, 1000), st.floats(-6, 6))
def test_both_front_ends_fill_their_range_whatever_the_unit(seed, decades):
    noise = np.random.default_rng(seed).standard_normal((2, 1024), np.float32)
    for features, low in ((spectrum.features, -1), (spectrogram.features, 0)):
        rows = features(noise * np.float32(10**decades))
        assert (rows.min(), rows.max(), rows.dtype) == (low, 1, np.float32)
        np.testing.assert_allclose(rows, features(noise), atol=2e-3)


def test_the_picture_is_scipys_stft_in_decibels_resized_by_pytorch():
    noise = np.random.default_rng(0).standard_normal((1, 1024), np.float32) + tone(2000)
    level = np.log(np.abs(signal.stft(noise, nperseg=64, noverlap=48, boundary=None, padded=False)[2]))
    picture = nn.functional.interpolate(
        torch.tensor(level[None]), (64, 64), mode="bilinear", align_corners=True
    )
    expected = (picture - picture.min()) / (picture.max() - picture.min())
    np.testing.assert_allclose(spectrogram.features(noise), expected, atol=1e-3)


def test_the_networks_have_the_papers_layers():
    assert [type(layer) for layer in spectrum_extractor(512)] == [nn.Linear, nn.BatchNorm1d, nn.ReLU] * 6 + [
        nn.Linear
    ]
    shapes = [tuple(p.shape) for p in spectrogram_extractor().parameters() if p.ndim > 1]
    assert shapes == [(32, 1, 3, 3), (64, 32, 3, 3), (128, 64, 3, 3), (64, 128)]


def test_the_critics_loss_is_equation_5():
    real, fake, slope = torch.ones(4, 2), torch.zeros(4, 2), torch.tensor([3.0, 4.0])
    loss = gan.critic_loss(lambda rows, fault: rows @ slope, real, fake, torch.zeros(4, dtype=torch.long))
    assert loss.item() == pytest.approx(0 - 7 + 10 * (5 - 1) ** 2)


def test_the_generator_adds_each_faults_line_to_a_healthy_spectrum_that_it_never_saw():
    def spectra(*lines):
        rows = 0.05 * np.random.default_rng(0).random((40, 16), np.float32)
        rows[:, lines] = 1
        return 2 * rows - 1

    training = Rows(np.vstack([spectra(0), spectra(0, 5), spectra(0, 9)]), np.repeat([0, 1, 2], 40))
    torch.manual_seed(0)
    made = gan.generated(
        gan.fit_generator(training, 3, Plan(generator_steps=400)), spectra(0, 13), 20, seed=0
    )
    first, second = (made.features[made.labels == fault].mean(0) for fault in (1, 2))
    assert first[5] > second[5] + 0.5
    assert second[9] > first[9] + 0.5
    assert min(first[13], second[13]) > max(first[12], second[12]) + 0.5


def test_training_stops_after_its_patience_and_keeps_the_best_epoch():
    network = nn.ModuleDict({"extractor": nn.Identity(), "head": nn.Linear(1, 2, bias=False)})
    course = iter([1.0, 3.0, 2.0, 2.5, 9.0])

    def epoch():
        network["head"].weight.data = torch.tensor([[next(course)], [0.0]])

    (best,) = stopped_early(network, epoch, [Rows(np.ones((1, 1), np.float32), np.array([0]))], 9, 2, Plan())
    assert (best.epoch, best.arrays["head.weight"][0, 0], list(course)) == (2, 3.0, [9.0])


def test_a_class_weighs_the_same_however_many_rows_it_has():
    np.testing.assert_allclose(balance(np.array([0, 2, 2, 2])), [1 / 2, 1 / 6, 1 / 6, 1 / 6])
