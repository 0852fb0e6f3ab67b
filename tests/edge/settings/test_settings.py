import argparse
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT

from edge.cli.options import TITLES, add_options, all_settings, one_settings
from edge.settings.declared import OPTIONS
from edge.settings.layers import parse_setting
from edge.storage.places import default_name, path_segment
from firmware_bridge.errors import UsageError


def parsed(*arguments):
    parser = argparse.ArgumentParser()
    add_options(parser, *TITLES)
    return parser.parse_args(map(str, arguments))


@pytest.fixture
def config(tmp_path):
    def write(text, *arguments):
        (tmp_path / "config.toml").write_text(text)
        return parsed("--config", tmp_path / "config.toml", *arguments)

    return write


def test_a_file_gives_the_same_settings_as_the_options(config):
    options = "--rpm 1480 --bearing DE=6205 --bearing NDE=6203 --orders 3.1,4.9,2,0.38 --dtr off --unit G"
    text = """\ufeffRPM = 1480\r
        bearing = { DE = 6205, NDE = "6203" }
        orders = [3.1, 4.9, 2, 0.38]
        dtr = false
        unit = "g"
        sample-rate = "12000"
    """
    settings = one_settings(config(text))
    assert settings == one_settings(parsed(*options.split(), "--sample-rate", 12000))
    assert [bearing.name for bearing in settings.machine().bearings] == ["DE", "NDE", "bearing 3"]


@pytest.mark.parametrize("text", ["600,1800", "600:1800", "600-1800", "600 - 1800"])
def test_a_speed_range_takes_any_usual_separator(text):
    assert one_settings(parsed("--rpm-range", text)).machine().rpm_range == (600, 1800)


def test_geometry_gives_the_published_orders_of_a_6205():
    (bearing,) = one_settings(parsed("--geometry", "9,7.94,39.04")).machine().bearings
    assert (bearing.bpfo, bearing.bpfi, bearing.bsf) == pytest.approx((3.585, 5.415, 2.357), abs=0.001)


def test_a_bearing_on_the_command_line_replaces_the_files_however_each_is_given(config):
    settings = one_settings(config('bearing = "6205"\nzone_limits = [1, 2, 3]', "--orders", "3,5,2,0.4"))
    assert [bearing.bpfo for bearing in settings.machine().bearings] == [3]
    assert settings.machine().zone_limits_mm_s == (1, 2, 3)


def test_points_share_the_top_level_and_get_a_folder_each(config, tmp_path):
    text = 'state = "kept"\nrpm = 900\n[[point]]\nname = "a/#"\n[[point]]\nname = ".."\nrpm = 1200'
    points, from_tables = all_settings(config(text))
    assert from_tables
    assert [(point.rpm, point.state) for point in points] == [
        (900, tmp_path / "kept" / "a%2F%23"),
        (1200, tmp_path / "kept" / "%2E."),
    ]
    assert one_settings(config(text, "--name", "..")) == points[1]
    with pytest.raises(UsageError, match="choose one with --name"):
        one_settings(config(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rmp = 1480", "'rmp' is not a setting. Did you mean rpm?"),
        ('rpm = "1,480"', "rpm: '1,480' is not a plain number"),
        ("rpm = 1.480", "rpm: 1.48 is outside the limits, 30 to 30000"),
        ("rpm = nan", "rpm: nan is outside"),
        ("rpm = [1, 2]", "rpm: expected one value"),
        ("rpm = 1480\nRPM = 900", "RPM: it is given twice"),
        ("unit = g", "line 1"),
        ('port = ""', "port: the value is empty"),
        ("orders = [107, 162, 70, 11.9]", "orders: FTF, the last, is always below 1"),
        ("orders = [5.4, 3.6, 2.3, 0.4]", "swapped"),
        ("geometry = [9, 39, 7.9]", "geometry: the ball diameter"),
        ('[point]\nname = "a"', "[[point]]"),
        ("[[point]]\nrpm = 900", "point 1: name:"),
        ('[[point]]\nname = "a"\n[[point]]\nname = "b"\nbaud = 1200', "point 2 ('b'): baud: 1200 is outside"),
        ('port = "x"\n[[point]]\nname = "a"\n[[point]]\nname = "b"', "port: two points have 'x'"),
    ],
)
def test_a_mistake_is_named_with_its_key(config, text, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        all_settings(config(text))


@pytest.mark.parametrize("address", ["mqtt://me:s3cret@host", "me:s3cret@host", "mqtt://me:s3cret/x@host"])
def test_a_password_in_an_address_is_refused_and_not_repeated(address):
    with pytest.raises(UsageError) as refusal:
        one_settings(parsed("--mqtt", address))
    assert "s3cret" not in str(refusal.value)


def test_metrics_listen_on_loopback_unless_told_otherwise():
    assert one_settings(parsed("--metrics", 9745)).metrics == ("127.0.0.1", 9745)
    assert one_settings(parsed("--metrics", "[::]:9745")).metrics == ("::", 9745)


@given(st.text() | st.text("0123456789,.-:=e~/@["))
def test_any_text_is_parsed_or_refused_with_a_message(text):
    for key in OPTIONS:
        try:
            parse_setting(key, [text], key)
        except UsageError as error:
            assert str(error).startswith(key)


@given(st.text(min_size=1) | st.text("./#+%2F", min_size=1))
def test_a_name_is_one_harmless_segment_from_which_it_can_be_read_back(name):
    from urllib.parse import unquote

    segment = path_segment(name)
    assert Path(segment).parts == (segment,)
    assert not set(segment) & set("+#\0") and segment != ".."
    assert unquote(segment) == name


def test_default_names_follow_the_port():
    ports = ["/dev/ttyUSB0", "/dev/pts/3", "/dev/serial/by-id/usb-Pico_E66-if00", "socket://host:4001"]
    assert list(map(default_name, ports)) == ["ttyUSB0", "pts-3", "usb-Pico_E66-if00", "socket-host-4001"]


def test_the_example_config_is_valid_with_all_its_lines_switched_on(config):
    text = re.sub(r"(?m)^# (\w+ = |\[\[)", r"\1", (ROOT / "deploy" / "config.toml").read_text())
    assert [len(point.machine().bearings) for point in all_settings(config(text))[0]] == [1, 2]
