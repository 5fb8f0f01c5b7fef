import json
import shutil
from pathlib import Path

import openpyxl
import pytest
from click.testing import CliRunner

from dsmga import Structure, read_dsm
from dsmga.cli import main

EXAMPLE = Path(__file__).parents[2] / "examples/coffee_maker.csv"


def run(*arguments):
    return CliRunner().invoke(main, ["cluster", *map(str, arguments)], catch_exceptions=False)


def test_the_summary_says_what_was_read_and_names_the_modules():
    output = run(EXAMPLE).stdout
    assert output.startswith("Read 18 elements and 82 marks")
    assert "Bean hopper, Burrs, Chute, Grinder motor\n" in output
    assert "Bus\n  Housing\n" in output
    assert "2 and 4, 2 links, such as Control board - Heater" in output


@pytest.mark.parametrize("options", [[], ["--method=density"], ["--method=mdl", "--bus", "--weights", 0.3, 0.4]])
def test_json_is_all_of_standard_output(options):
    result = run(EXAMPLE, "--json", *options)
    document = json.loads(result.stdout)
    assert (len(document["names"]), document["marks"]) == (18, 82)
    assert document["groups"] and document["description_length"] > 0
    assert "Read 18 elements" in result.stderr


def test_the_number_of_modules_can_be_chosen():
    assert len(json.loads(run(EXAMPLE, "--json", "--modules", 3).stdout)["groups"]) == 3


def test_every_output_is_written(tmp_path):
    files = {"--output": "a.xlsx", "--plot": "a.png", "--report": "a.html", "--save-structure": "a.json"}
    assert run(EXAMPLE, *(f"{flag}={tmp_path / name}" for flag, name in files.items())).exit_code == 0
    labels, _ = read_dsm(tmp_path / "a.xlsx")
    assert (labels[:4], labels[-1]) == (["Bean hopper", "Burrs", "Chute", "Grinder motor"], "Housing")
    assert "sheet 'DSM'" in run(tmp_path / "a.xlsx").stdout
    assert len(Structure.load(tmp_path / "a.json").groups) == 4
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "Grinder motor" in (tmp_path / "a.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("flag", ["--output", "--report", "--save-structure", "--plot"])
def test_a_wrong_extension_is_refused_before_the_input_is_read(tmp_path, flag):
    result = run(EXAMPLE, flag, tmp_path / "out.docx")
    assert (result.exit_code, result.stdout, [*tmp_path.iterdir()]) == (1, "", [])
    assert "End its name with" in result.stderr


@pytest.mark.parametrize("flag", ["--output", "--report", "--save-structure", "--plot"])
def test_the_input_is_never_overwritten(tmp_path, flag):
    path = Path(shutil.copy(EXAMPLE, tmp_path))
    (tmp_path / "alias.csv").symlink_to(path)
    result = run(path, flag, tmp_path / "alias.csv")
    assert result.exit_code == 1 and "would overwrite an input" in result.stderr
    assert path.read_bytes() == EXAMPLE.read_bytes()


def test_the_flag_that_a_message_names_resolves_it(tmp_path):
    path = tmp_path / "links.csv"
    path.write_text("from,to,heat,force\na,b,1,big\nb,c,-1,2\nc,a,0,3\n")
    assert "--weight 'heat'" in run(path).stderr
    assert "A negative weight" in run(path, "--weight", "heat").stdout
    assert "--mark 'big'=1" in run(path, "--weight", "force").stderr
    assert "3 marks" in run(path, "--weight", "force", "--mark", "big=9").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [(["-o", "a.docx"], ".xlsx"), (["--plot", "a.gif"], ".png"), (["--mark", "x"], "TEXT=WEIGHT"), (["--bus"], "mdl")],
)
def test_bad_flags_get_a_message(options, message):
    result = run(EXAMPLE, *options)
    assert result.exit_code and message in result.stderr


def test_the_summary_gives_the_share_of_links_and_no_description_length():
    output = " ".join(run(EXAMPLE).stdout.split())
    assert "Inside modules: 22 of 41 links (54%)" in output and "Description length" not in output


def test_wishes_can_be_repeated_and_name_elements_with_commas(tmp_path):
    (tmp_path / "a.csv").write_text(EXAMPLE.read_text().replace("Pump", '"Pump, main"'))
    wishes = "--together", "Pump, main, burrs", "--together=Carafe,Display", "--apart=Burrs,Chute", "--max-size=4"
    document = json.loads(run(tmp_path / "a.csv", "--json", *wishes).stdout)
    home = {document["names"][one]: group for group in document["groups"] for one in group}
    assert home["Pump, main"] == home["Burrs"] != home.get("Chute") and home["Carafe"] == home["Display"]
    assert max(map(len, home.values())) <= 4


def test_the_comparison_and_the_workbook_use_the_users_own_words(tmp_path):
    path, output = tmp_path / "a.csv", tmp_path / "a.xlsx"
    rows = "Team,,a1,a2,a3,b1,b2,b3", "=A,a1,5,M,M,,,", "=A,a2,,,high,,,", "B,a3,,,,E,,", "B,b1,,,,,x,x", "B,b2,,,,,,x"
    path.write_text("\n".join([*rows, "B,b3,,,,,,"]))
    text = run(path, "--current=Team", "--mark=high=1", "-o", output, "--save-structure", tmp_path / "a.json").stdout
    assert "Links cut: 2 of 7 today, 1 proposed" in text and "a3 from B to =A: 1 fewer link cut" in text
    book = openpyxl.load_workbook(output)
    assert {cell for row in book["DSM"].iter_rows(2, min_col=3, values_only=True) for cell in row} == {
        None,
        5,
        "M",
        "E",
        "x",
        "high",
    }
    assert [*book["Interfaces"].values][1:] == [("=A / B", 1, "a3", "=A", "b1", "B", "E")]
    assert [*book["Moves"].values][1:] == [("a3", "B", "=A", 1, 1)]
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    assert Structure.load(tmp_path / "a.json").subject.name == "a.csv"
    assert json.loads(run(path, "--json", "--mark=high=1", "--current", output).stdout)["current"]["agreement"] == 1
    assert "would overwrite an input" in run(path, "--current", output, "-o", output).stderr
