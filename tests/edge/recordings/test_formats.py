import csv
import pickle
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
import pyuff
from nptdms import ChannelObject, TdmsWriter
from scipy.io import savemat
from support import of_type, records, shared

from edge.recordings import find_recordings, open_recording
from edge.recordings.formats import read_contents
from firmware_bridge.errors import UserError


def test_real_files_give_their_published_values_through_inspect_and_the_reader(play):
    folder = shared("data/files")
    with (folder / "expected.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    listed = of_type(records("inspect", *(folder / row["file"] for row in rows)), "channel")
    assert len(rows) >= 22
    for row in rows:
        first = next(record for record in listed if record["source"] == str(folder / row["file"]))
        rate_hz = pytest.approx(float(row["sample_rate"]), abs=0.005) if row["sample_rate"] else None
        assert (first["samples"], first["sample_rate"]) == (int(row["samples"]), rate_hz), row["file"]
        assert "channel" in row["channel"] or "column" in row["channel"] or first["name"] in row["channel"]
        found = play(folder / row["file"], channels=["0"], rate_hz=None if row["sample_rate"] else 12_000)
        expected = [float(value) for value in row["first_samples"].split()]
        np.testing.assert_allclose(found.samples[:3, 0], expected, rtol=1e-6, err_msg=row["file"])
        assert (len(found.samples), found.gaps) == (int(row["samples"]), []), row["file"]


@pytest.mark.parametrize(
    ("name", "rpm", "bpfo"),
    [("InnerRaceFault_vload_3", 1500, 3.245), ("OilPumpBearing", 571, 8.25), ("PlanetBearing", 37.4, 10.24)],
)
def test_fault_frequencies_become_orders_whether_given_in_hertz_or_not(name, rpm, bpfo):
    recording = open_recording(str(shared(f"data/files/{name}.mat")))
    assert (recording.rpm, recording.bearing.bpfo) == pytest.approx((rpm, bpfo), rel=1e-3)
    assert 0.4 < recording.bearing.ftf < 0.5


def test_files_in_the_layouts_that_people_reported_give_their_right_values(play):
    folder = shared("data/reported")
    with (folder / "expected.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["axes"]]
    listed = of_type(records("inspect", *(folder / row["file"] for row in rows)), "channel")
    assert len(rows) >= 17
    for row in rows:
        used = [each for each in listed if each["default"] and each["source"] == str(folder / row["file"])]
        rate_hz = float(row["sample_rate"]) if row["sample_rate"] else None
        facts = [(each["samples"], each["sample_rate"], each["unit"]) for each in used]
        assert facts == [(int(row["samples"]), rate_hz, row["unit"] or None)] * int(row["axes"]), row["file"]
        assert used[0]["index"] == int(row["first_index"] or 0), row["file"]
        found = play(folder / row["file"], rate_hz=rate_hz or 5000)
        assert (found.samples.shape, found.gaps) == ((int(row["samples"]), int(row["axes"])), []), row["file"]
    buffers = play(folder / "window_per_row_short.csv", rate_hz=3200)
    assert (buffers.samples.shape, len(buffers.gaps)) == ((9600, 3), 1199)
    with pytest.raises(UserError, match=r"enDAQ.*ideexport"):
        play(folder / "endaq_stub.IDE")


def test_a_rate_is_never_guessed(tmp_path, noise):
    savemat(path := tmp_path / "12k_97.mat", {"DE_time": noise[:, 0], "X1RPM": 1797, "rate": 25})
    with pytest.raises(UserError, match="--sample-rate"):
        open_recording(str(path))
    assert open_recording(str(path), rate_hz=12_000).rpm == 1797


@pytest.mark.parametrize("options", [{"format": "4"}, {}, {"do_compression": True}])
@pytest.mark.parametrize("turned", [False, True])
def test_a_matrix_is_read_along_its_longer_side_and_its_time_is_no_signal(
    tmp_path, play, noise, options, turned
):
    table = np.c_[(np.arange(3000) + 8 * (np.arange(3000) >= 100)) / 8000, noise]
    savemat(path := tmp_path / "a.mat", {"data": table.T if turned else table}, **options)
    found = play(path)
    np.testing.assert_allclose(found.samples, noise, atol=1e-6)
    assert (found.rate_hz, found.gaps) == (8000, [(100, pytest.approx(0.001))])


def test_a_struct_array_of_named_channels_gives_the_accelerometer(tmp_path, play, noise):
    channels = [("force", "N", noise[:500, 1]), ("bearing", "g", noise[:, 0])]
    fields = [(name, object) for name in ("Name", "Unit", "Data")]
    savemat(path := tmp_path / "a.mat", {"run": {"Y": np.array(channels, fields), "set": {"Fs": 64_000}}})
    found = play(path)
    assert (found.axes, found.unit, found.rate_hz, len(found.samples)) == (("bearing",), "g", 64_000, 3000)


def test_mat_7_3_has_nested_structs_and_cells_and_its_text_is_no_signal(tmp_path, play, noise):
    with h5py.File(path := tmp_path / "a.mat", "w", userblock_size=512) as file:
        file["a/note"] = np.frombuffer(("long " * 900).encode("utf-16-le"), "u2")[:, None]
        file["a/note"].attrs["MATLAB_class"] = np.bytes_("char")
        file["a/b/sampleRate"] = [[20_000.0]]
        file["#refs#/c"] = noise[:, :1].T
        file.create_dataset("a/b/cell", data=[[file["#refs#/c"].ref]], dtype=h5py.ref_dtype)
    found = play(path)
    assert (found.axes, found.rate_hz) == (("a.b.cell",), 20_000)
    np.testing.assert_allclose(found.samples, noise[:, :1], atol=1e-6)


def test_a_mat_file_that_would_unpack_beyond_the_limit_is_refused_unread(tmp_path):
    packed = zlib.compress(struct.pack("<II", 14, 3 << 30) + bytes(100))
    header = b"MATLAB 5.0 MAT-file".ljust(124) + b"\x00\x01IM"
    (path := tmp_path / "a.mat").write_bytes(header + struct.pack("<II", 15, len(packed)) + packed)
    with pytest.raises(UserError, match="limit is 512 MiB"):
        open_recording(str(path))


def test_numpy_files_plain_structured_and_zipped(tmp_path, play, noise):
    np.save(tmp_path / "plain.npy", noise)
    np.save(tmp_path / "fields.npy", np.rec.fromarrays([np.arange(3000) * 250, *noise.T], names="t_us,x,y,z"))
    np.savez_compressed(
        tmp_path / "zipped.npz", x=noise[:, 0], y=noise[:, 1], z=noise[:, 2], fs=4000, meta={}
    )
    for name, options in [
        ("plain.npy", {"rate_hz": 4000, "channels": "012"}),
        ("fields.npy", {}),
        ("zipped.npz", {}),
    ]:
        found = play(tmp_path / name, **options)
        np.testing.assert_allclose(found.samples, noise, atol=1e-6)
        assert found.rate_hz == 4000


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def lvm(x_columns, segments):
    lines = ["LabVIEW Measurement\t", "Separator\tTab", "Decimal_Separator\t.", f"X_Columns\t{x_columns}"]
    lines += ["***End_of_Header***\t"]
    for start, values in segments:
        lines += ["\t", "Channels\t1\t", f"Samples\t{len(values)}\t", "Y_Unit_Label\tg\t", f"X0\t{start}\t"]
        lines += ["Delta_X\t0.000500\t", "***End_of_Header***\t\t", "X_Value\tAcceleration\tComment"]
        lines += [f"{start + i / 2000 if x_columns == 'One' else ''}\t{x}" for i, x in enumerate(values)]
    return "\r\n".join(lines) + "\r\n"


def test_no_pickle_is_ever_loaded(tmp_path, play, noise):
    trap = Trap(tmp_path / "sprung")
    np.save(tmp_path / "a.npy", np.array([trap]))
    with pytest.raises(UserError, match="pickled"):
        open_recording(str(tmp_path / "a.npy"))
    (tmp_path / "a.lvm").write_text(lvm("No", [(0, noise[:, 0])]))
    (tmp_path / "a.lvm.pkl").write_bytes(pickle.dumps(trap))
    assert len(play(tmp_path / "a.lvm").samples) == 3000
    assert not trap.path.exists()


@pytest.mark.parametrize("x_columns", ["No", "One"])
def test_lvm_segments_are_joined_with_a_gap_only_where_time_passed(tmp_path, play, noise, x_columns):
    segments = zip([0, 0.5, 3], noise[:, 0].reshape(3, 1000), strict=True)
    (path := tmp_path / "a.lvm").write_text(lvm(x_columns, segments))
    found = play(path)
    np.testing.assert_allclose(found.samples, noise[:, :1], atol=1e-6)
    assert (found.rate_hz, found.unit, found.gaps) == (2000, "g", [(2000, pytest.approx(2))])


def test_lvm_with_a_time_column_for_each_channel_and_a_rounded_step(tmp_path, play, noise):
    lines = ["LabVIEW Measurement", "X_Columns\tMulti", "***End_of_Header***", "", "Channels\t2\t\t\t"]
    lines += ["Y_Unit_Label\tVolts\t\tg\t", "Delta_X\t0.000195\t\t0.000195\t", "***End_of_Header***"]
    lines += ["X_Value\tSupply\tX_Value\tBearing\tComment"]
    lines += [f"{i / 5120:.6f}\t{y}\t{i / 5120:.6f}\t{x}" for i, (x, y, _) in enumerate(noise)]
    (path := tmp_path / "a.lvm").write_text("\n".join(lines) + "\n\n")
    found = play(path)
    np.testing.assert_allclose(found.samples, noise[:, :1], atol=1e-6)
    assert (found.axes, found.rate_hz, found.gaps) == (("Bearing",), pytest.approx(5120, abs=0.02), [])


def save_tdms(path, noise):
    properties = {"wf_increment": 1 / 25_600, "unit_string": "g"}
    with TdmsWriter(path) as file:
        for part in np.split(noise, 3):
            file.write_segment(
                [ChannelObject("run", n, part[:, i].copy(), properties) for i, n in enumerate("xyz")]
            )


def save_uff(path, noise, binary=0):
    times = np.arange(len(noise)) / 25_600
    common = {
        "type": 58,
        "binary": binary,
        "func_type": 1,
        "rsp_node": 7,
        "ref_node": 1,
        "ref_dir": 1,
        "x": times,
    }
    common |= {"abscissa_spacing": 1, "abscissa_spec_data_type": 17, "ordinate_spec_data_type": 12}
    common |= {"orddenom_spec_data_type": 0, "ordinate_axis_units_lab": "g"}
    sets = [{**common, "rsp_dir": axis + 1, "data": noise[:, axis].copy()} for axis in range(3)]
    pyuff.UFF(str(path)).write_sets(sets, "add")


@pytest.mark.parametrize("save", [save_tdms, save_uff, lambda path, noise: save_uff(path, noise, binary=1)])
def test_tdms_and_uff_give_three_axes_with_rate_and_unit(tmp_path, play, noise, save):
    save(path := tmp_path / "recording", noise)
    found = play(path)
    np.testing.assert_allclose(found.samples, noise, atol=1e-5)
    assert (found.rate_hz, found.unit) == (25_600, "g")


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.mat", lambda path, noise: savemat(path, {"x": noise})),
        ("a.mat", lambda path, noise: savemat(path, {"x": noise}, format="4")),
        ("a.npy", np.save),
        ("a.npz", np.savez),
        ("a.tdms", save_tdms),
        ("a.uff", save_uff),
    ],
)
@pytest.mark.parametrize("share", [0.001, 0.5, 0.9])
def test_a_truncated_file_is_called_so(tmp_path, play, noise, name, save, share):
    save(path := tmp_path / name, noise)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(UserError, match=f"{name}: .*truncated"):
        play(path, rate_hz=2000)


def test_missing_and_empty_files_are_named(tmp_path):
    (tmp_path / "empty.wav").touch()
    for name, message in [("gone.wav", "no such file"), ("empty.wav", "the file is empty")]:
        with pytest.raises(UserError, match=f"{name}: {message}"):
            read_contents(str(tmp_path / name))


def test_folders_give_their_recordings_in_natural_order(tmp_path):
    wanted = ["2004.02.18.22.42.39", "run2.WAV", "run10.wav", "sub/a.csv"]
    for name in [*wanted, "README.txt", "manifest.csv", "photo.jpg", "._run2.WAV", ".git/HEAD"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_recordings(["z.wav", str(tmp_path)]) == ["z.wav", *(str(tmp_path / name) for name in wanted)]
    (tmp_path / "none").mkdir()
    with pytest.raises(UserError, match="no recordings"):
        find_recordings([str(tmp_path / "none")])


def test_reading_text_loads_no_other_formats_library(tmp_path):
    (path := tmp_path / "a.csv").write_text("0.5\n-0.5\n0.25\n")
    script = "import sys, edge.recordings as r; list(r.open_recording(sys.argv[1], rate_hz=9))"
    script += "; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert not {
        "scipy",
        "h5py",
        "nptdms",
        "pyuff",
        "lvm_read",
        "soundfile",
        "pyarrow",
        "python_calamine",
    } & set(loaded)
