import math

import pytest

pytest.importorskip("matplotlib")

from benchmarks.suite import __main__ as command
from benchmarks.suite import cases, runs, summary


def test_it_writes_a_table_and_a_plot_and_then_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "_warm_up", lambda method: None)
    arguments = ["--method", "pyramid", "--cases", "trap-10", "leading-ones-12", "--instances", "2"]
    command.main([*arguments, "--transform", "warp", "--output", str(tmp_path)])
    table = (tmp_path / "pyramid-warp.md").read_text(encoding="utf-8")
    assert table.count("2/2") == 2 and (tmp_path / "pyramid-warp.png").stat().st_size
    monkeypatch.setattr(runs, "run", None)
    command.main([*arguments, "--transform", "warp", "--output", str(tmp_path)])
    assert (tmp_path / "pyramid-warp.md").read_text(encoding="utf-8") == table


@pytest.mark.parametrize(("name", "count"), [("trap-20", 4 * 31 + 1), ("spin-glass-9", 12 + 1), ("nk-8", 4 * 16 + 16)])
def test_the_floor_counts_walsh_coefficients(name, count):
    assert cases.count_coefficients(cases.load(None, name, 0)) == count


def test_the_mean_is_geometric_and_is_withheld_when_a_case_is_unsolved():
    rows = [summary.Row(name, 100, "1/1", 1, None, {"p3": peer}) for name, peer in (("a", 200), ("b", 800))]
    assert "a geometric mean of 4." in summary.table(rows)
    assert "no mean" in summary.table([*rows, rows[0]._replace(evaluations=math.inf)])


def test_a_mistyped_case_gets_its_near_match(shared, capsys):
    with pytest.raises(SystemExit):
        command.parse(["--suite", str(shared / "suite"), "--cases", "trap100"])
    assert "trap-100" in capsys.readouterr().err
