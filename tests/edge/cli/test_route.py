"""Which point a route's file belongs to."""

from pathlib import Path

from edge.cli.route import sorted_route


def test_a_folder_or_the_longest_start_of_a_name_chooses_the_point(tmp_path):
    names = [
        "b1_2026-02-01.wav",
        "B1/2026-01-01.wav",
        "b10-2026-01-01.wav",
        "2026-01-05/b1 de.wav",
        "b11.wav",
    ]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    route = sorted_route([str(tmp_path), str(tmp_path / "b1.missing")], ["b1", "b10", "b1-DE"], None)
    chosen = [[str(Path(path).relative_to(tmp_path)) for path, _ in files] for files in route.files]
    assert chosen == [[names[1], names[0]], [names[2]], [names[3]]]
    assert [Path(path).name for path, _ in route.refused] == ["b11.wav", "b1.missing"]
