import zipfile

import numpy as np
import openpyxl
import pytest
import xlsxwriter

from dsmga import read_dsm

DSM = [[None, "Pump", "Fan", "Belt"], ["Pump", None, 1], ["Fan", None, None, 2], ["Belt"]]
NOTES = [["How to fill this in"], ["Put a mark where two parts touch."], ["Version", 3]]


def workbook(path, hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def with_cell(path, place, value):
    book = openpyxl.load_workbook(workbook(path, DSM=DSM))
    book["DSM"][place] = value
    book.save(path)
    return path


def test_the_only_visible_sheet_with_a_dsm_is_read(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Notes=NOTES, Empty=[], Parts=DSM, Old=DSM, hidden=["Old"])
    assert read_dsm(path)[1].tolist() == [[0, 1, 0], [0, 0, 2], [0, 0, 0]]


@pytest.mark.parametrize("other", [DSM, [*DSM, ["Hub", 1]]], ids=["sound", "faulty"])
def test_several_dsms_need_a_sheets_name(tmp_path, other):
    path = workbook(tmp_path / "a.xlsx", Heat=other, Force=DSM)
    with pytest.raises(ValueError, match=r"'Heat', 'Force'.* --sheet"):
        read_dsm(path)
    with pytest.raises(ValueError, match="Did you mean 'Force'"):
        read_dsm(path, sheet="force")
    assert read_dsm(path, sheet="Force")[0] == ["Pump", "Fan", "Belt"]


def test_a_bare_matrix_amid_empty_cells_needs_a_range(tmp_path):
    path = workbook(tmp_path / "a.xlsx", DSM=[[], [None, None, "x"], [None, "x", None, "x"], [None, None, "x"]])
    with pytest.raises(ValueError, match="--range"):
        read_dsm(path)
    assert read_dsm(path, cell_range="B2:E5")[1].sum(axis=1).tolist() == [1, 2, 1, 0]


@pytest.mark.parametrize(("value", "message"), [("#DIV/0!", "#DIV/0!"), ("=C2", "not calculated")])
def test_a_cell_without_a_value_is_not_taken_for_an_empty_one(tmp_path, value, message):
    with pytest.raises(ValueError, match=f"sheet 'DSM'.* cell B3 .*{message}"):
        read_dsm(with_cell(tmp_path / "a.xlsx", "B3", value))


def test_a_cell_in_the_far_corner_is_refused_before_the_sheet_is_built(tmp_path):
    with pytest.raises(ValueError, match="limit of 30,000,000 cells"):
        read_dsm(with_cell(tmp_path / "a.xlsx", "XFD1048576", 1))


def test_a_workbook_that_unpacks_to_far_more_than_its_size_is_refused(tmp_path):
    path = workbook(tmp_path / "a.xlsx", DSM=DSM)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", b" " * 12_000_000)
    with pytest.raises(ValueError, match="unpacks to 12 MB"):
        read_dsm(path)


def test_a_long_text_shared_by_many_cells_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for row in range(180):
            sheet.write_row(row, 0, ["a" * 32_000] * 180)
    with pytest.raises(ValueError, match="repeated texts"):
        read_dsm(tmp_path / "a.xlsx")


def test_a_damaged_workbook_gives_a_message_or_the_right_matrix(tmp_path):
    path = workbook(tmp_path / "a.xlsx", DSM=DSM)
    data, rng = path.read_bytes(), np.random.default_rng(0)
    for place in rng.integers(len(data), size=100).tolist():
        path.write_bytes(data[:place] + (b"\xff" + data[place + 1 :] if place % 4 else b""))
        try:
            assert read_dsm(path)[1].sum() == 3
        except ValueError as error:
            assert str(error).startswith("Cannot read")
