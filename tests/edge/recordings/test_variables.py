import h5py
import numpy as np
import pytest
from scipy.io import savemat

from firmware_bridge.errors import UserError


def save_hdf5(path, variables, attributes=None):
    with h5py.File(path, "w") as file:
        for name, value in variables.items():
            file[name] = value
        file[next(iter(variables))].attrs.update(attributes or {})


def save_npz(path, variables):
    with path.open("wb") as file:
        np.savez(file, **variables)


@pytest.mark.parametrize("save", [savemat, save_hdf5, save_npz])
@pytest.mark.parametrize("turned", [False, True])
def test_the_three_columns_of_a_matrix_are_one_sensor(tmp_path, play, noise, save, turned):
    variables = {"acc": noise.T if turned else noise, "current": noise[:, 0] + 9, "fs": 3200.0, "unit": "g"}
    save(tmp_path / "a.mat", variables)
    found = play(tmp_path / "a.mat")
    np.testing.assert_allclose(found.samples, noise, atol=1e-6)
    assert (found.rate_hz, found.unit) == (3200, "g")


@pytest.mark.parametrize(
    "attributes",
    [
        {"fs": 3200, "unit": "m/s^2"},
        {"Sample Rate": "3.2 kHz", "Units": np.bytes_("m/s2")},
        {"dt": [1 / 3200], "units": ["m/s2"] * 3, "columns": ["x", "y", "z"]},
    ],
)
def test_an_hdf5_datasets_own_attributes_state_rate_and_unit(tmp_path, play, noise, attributes):
    save_hdf5(tmp_path / "a", {"run/acc": noise}, attributes)
    found = play(tmp_path / "a")
    np.testing.assert_allclose(found.samples, noise, atol=1e-6)
    assert (found.rate_hz, found.unit) == (pytest.approx(3200), "m/s2")


def test_an_hdf5_table_of_records_gives_its_columns(tmp_path, play, noise):
    table = np.rec.fromarrays([np.arange(3000) * 250, *noise.T], names="t_us,x,y,z")
    save_hdf5(tmp_path / "a", {"log": table})
    found = play(tmp_path / "a")
    np.testing.assert_allclose(found.samples, noise, atol=1e-6)
    assert found.rate_hz == 4000


def test_a_unit_for_the_whole_file_is_not_that_of_its_counts_or_its_time(tmp_path, play, noise):
    variables = {"adc": np.rint(835 * noise), "t": np.arange(3000) / 3200, "signal": noise, "units": "g"}
    savemat(tmp_path / "a.mat", variables)
    found = play(tmp_path / "a.mat")
    np.testing.assert_allclose(found.samples, noise, atol=1e-6)
    assert (found.rate_hz, found.unit) == (3200, "g")


def test_a_row_of_times_without_a_unit_is_no_axis_and_suggests_the_rate(tmp_path, play, noise):
    savemat(tmp_path / "a.mat", {"acc": np.vstack([6000 + 200 * np.arange(3000), noise.T])})
    np.testing.assert_allclose(play(tmp_path / "a.mat", rate_hz=5000).samples, noise, atol=1e-6)
    with pytest.raises(UserError, match="5000 Hz if in us"):
        play(tmp_path / "a.mat")
