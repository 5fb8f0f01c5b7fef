import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsmga import read_dsm

CHAIN = [[0, 1, 0], [0, 0, 1], [0, 0, 0]]
NAMES = ["Pump", "Fan", "Belt"]
HEAD = ",Pump,Fan,Belt / "
CLEAN = HEAD + "Pump,,1, / Fan,,,1 / Belt,,,"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace(" / ", "\r\n"),
        CLEAN.replace(" / ", "\r"),
        "sep=; / " + CLEAN.replace(",", ";"),
        CLEAN.replace(",", ", "),
        "```csv / " + CLEAN + " / ```",
        CLEAN.replace(" / ", " / ,,, /    / "),
        CLEAN.replace("1", "\uff11"),
        CLEAN.replace("1", "100%"),
        CLEAN.replace("1", "✓"),
        HEAD + "Pump,-,Y,N / Fan,N,-,Y / Belt,N,N,-",
        HEAD + "Pump,TRUE,TRUE,FALSE / Fan,FALSE,TRUE,TRUE / Belt,FALSE,FALSE,TRUE",
        HEAD + "Pump,n/a,X, / Fan,,n/a,1 / Belt,,,n/a",
        "Pump,Fan,Belt / Pump,0,1,0 / Fan,0,0,1 / Belt,0,0,0",
        ",Pm,Fn,Bt / Pump,,1, / Fan,,,1 / Belt,,,",
        ",Pump,Fan,Belt,Owner / Pump,,1,,Hydraulics / Fan,,,1,Cooling / Belt,,,,Drive",
        CLEAN + " / Note: read across for inputs",
        "To,From / Pump,Fan / Fan,Belt",
    ],
)
def test_a_file_as_people_type_it_reads_as_the_clean_one(read, text):
    assert read(text) == (NAMES, CHAIN)


def test_columns_are_matched_to_rows_by_label(read):
    assert read(",Belt,Pump,Fan / Pump,,,1 / Fan,1,, / Belt,,,") == (NAMES, CHAIN)
    assert read(",3,1,2 / 1,,,1 / 2,1,, / 3,,,") == (["1", "2", "3"], CHAIN)


def test_accents_match_however_they_are_stored(read):
    assert read(",De\u0301,B / Dé,,1 / B,,")[0] == ["Dé", "B"]


def test_labels_that_differ_only_in_case_stay_apart(read):
    assert read(",ab,AB,c / ab,,1, / AB,,,1 / c,,,") == (["ab", "AB", "c"], CHAIN)


def test_a_first_row_and_column_that_count_are_labels(read):
    assert read("0,1,2,3 / 1,0,1,0 / 2,0,0,1 / 3,0,0,0") == (["1", "2", "3"], CHAIN)
    assert read(",1,2 / 1,,5 / 2,,") == (["1", "2"], [[0, 5], [0, 0]])


def test_codes_that_excel_shortened_are_harmless_beside_names(read):
    text = "Name,ID,1.1,1.2,1.3,1.1 / Pump,1.1,,1,, / Fan,1.2,,,1, / Belt,1.3,,,, / Hub,1.1,2,,,"
    assert read(text) == ([*NAMES, "Hub"], [[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0], [2, 0, 0, 0]])


def test_a_bare_matrix_keeps_its_elements_without_marks(read):
    assert read(",,, / ,,x, / ,,, / ,,,")[1] == [[0, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0], [0, 0, 0, 0]]


def test_letters_for_kinds_of_link_each_count_once(read):
    assert read(";M;M / E;;M+E / E;;")[1] == [[0, 1, 1], [1, 0, 1], [1, 0, 0]]


def test_marks_can_be_given_weights(read):
    text = HEAD + "Pump,,High, / Fan,,,low / Belt,n/a,,"
    assert read(text, marks={"high": 3, "Low": 1, "n/a": 0})[1] == [[0, 3, 0], [0, 0, 1], [0, 0, 0]]


def test_numbers_that_may_be_labels_or_weights_are_the_users_choice(read):
    text = ",5,7,9 / 5,,1,1 / 7,1,,1 / 9,1,1,"
    with pytest.raises(ValueError, match="--labels or --no-labels"):
        read(text)
    assert read(text, labels=True)[0] == ["5", "7", "9"]
    assert read(text, labels=False)[1][0] == [0, 5, 7, 9]


def test_labels_that_share_nothing_are_paired_only_on_request(read):
    text = ",Pumpe,Lüfter,Riemen / Pump,,1, / Fan,,,1 / Belt,,,"
    with pytest.raises(ValueError, match="--labels"):
        read(text)
    assert read(text, labels=True) == (NAMES, CHAIN)


@pytest.mark.parametrize("second", [CLEAN, CLEAN.replace("Pump", "Hub").replace("Fan", "Lid").replace("Belt", "Nut")])
def test_two_matrices_on_one_sheet_need_a_range(read, second):
    text = f"{CLEAN.replace('1', '2')} /  / {second}"
    with pytest.raises(ValueError, match="--range"):
        read(text)
    assert read(text, cell_range="A6:D9")[1] == CHAIN


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (HEAD, "only one row"),
        ("Pump Fan Belt / 1 0 1", "only one column"),
        (",Pump,Fan,Pump / Pump,,1, / Fan,,,1 / Pump,,,", r"Duplicate label 'Pump', in cell A2 .* and cell A4"),
        (",1,2,2,4,5,6 / 1,,1,,,, / 2,,,1,,, / 2,,,,1,, / 4,,,,,1, / 5,,,,,,1 / 6,1,,,,,", "Duplicate label '2'"),
        (HEAD + "Pump,,1, / Fan,,,1", "'Belt' in cell D1 .* has no row, so the matrix is not square"),
        (HEAD + "Pump,0,1,2 / Fan,1,0,3", "not square"),
        (",Hub,Lid / Hub,,1 / Lid,1, /  / " + CLEAN, "several matrices, at cell A1 .* and at cell A5"),
        (",Hub,Lid,,,Pump,Fan,Belt / Hub,,1,,Pump,,1, / Lid,1,,,Fan,,,1 / ,,,,Belt,,,", "several matrices"),
        (CLEAN + " / Hub,1,,", "'Hub' in cell A5 .* has no column"),
        (CLEAN + " / Hub,,,", "'Hub' in cell A5 .* has no column"),
        (HEAD + "Pump,,1, / Fun,,,1 / Belt,,,", "'Fun' in cell A3 .* 'Fan' in cell C1"),
        (HEAD + "Pump,0,1,0 / Fan,0,1 / Belt,0,0,0", "row 3, for 'Fan', has 3 cells"),
        ("0,1,0 / 0,0,1", "not square: it has 2 rows and 3 columns"),
        ("0,1,0 / 0,0,1 / 1,0,0 / 1,1,0 / 0,1,1", "not square"),
        (HEAD + "Pump,,1, / Fan,,,1,1 / Belt,,,", "Stray '1' in cell E3"),
        (HEAD + "Pump,,1, / Fan,,,1,,,x / Belt,,,", "Stray 'x' in cell G3"),
        (HEAD + "Pump,,1, / Fan,,,1,oops / Belt,,,", "Stray 'oops' in cell E3"),
        (CLEAN + " /  / ,,1", "Stray '1' in cell C6"),
        (HEAD + "Pump,,1, / Fan,maybe,,1 / Belt,,,", r"cell B3 \(row 3, column 2\) for 'Fan' and 'Pump' holds 'maybe'"),
        (HEAD + "Pump,,1, / Fan,O,,1 / Belt,,,", "holds 'O', while other cells hold numbers"),
        (HEAD + "Pump,,3, / Fan,x,,1 / Belt,,,", "holds 'x', while other cells hold numbers"),
        (HEAD + "Pump,,x,o / Fan,o,,x / Belt,o,o,", "no cell is empty"),
        (HEAD + "Pump,,nan, / Fan,,,1 / Belt,,,", "holds 'nan'"),
        (HEAD + "Pump,,1e999, / Fan,,,1 / Belt,,,", "holds '1e999'"),
        (HEAD + 'Pump,,"1,250", / Fan,,,1 / Belt,,,', "decimals or thousands"),
        (HEAD + "Pump,,1, / ,,2, / Fan,,,1 / ,,,2 / Belt,,,", "Each element takes two rows"),
        (HEAD + 'Pump,,1, / "Fan,,,1 / Belt,,,', "opens in row 3 and never closes"),
    ],
)
def test_a_faulty_file_is_refused_with_the_place(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_must_be_named(tmp_path, encoding):
    path = tmp_path / "dsm.csv"
    path.write_text(",Düse,Fan\nDüse,,1\nFan,,", encoding=encoding)
    with pytest.raises(ValueError, match="--encoding"):
        read_dsm(path)
    assert read_dsm(path, encoding=encoding)[0] == ["Düse", "Fan"]


def test_files_past_the_limits_are_refused(read, tmp_path):
    with pytest.raises(ValueError, match="limit of 10,000"):
        read("source,target / " + " / ".join(f"a{k},b{k}" for k in range(5001)))
    with pytest.raises(ValueError, match="limit of 30,000,000 cells"):
        read("a,b / " * 20 + "," * 10_000 + " / a,b" * 4000)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(200_000_001)
    with pytest.raises(ValueError, match="limit of 200 MB"):
        read_dsm(tmp_path / "huge.csv")


CELLS = st.sampled_from(["", "", "", "0", "1", "2", "3", "x", "A", "B", "C", "Pump", "Fan", "from", "to", "depends on"])


@settings(max_examples=300)
@given(st.lists(st.lists(CELLS, max_size=6), max_size=6), st.sampled_from([None, None, True, False]))
def test_any_table_gives_a_valid_dsm_or_a_message_of_ours(tmp_path_factory, rows, labels):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join(map(",".join, rows)))
    try:
        names, matrix = read_dsm(path, labels=labels)
    except ValueError as error:
        assert str(error).endswith((".", "?"))
    else:
        assert matrix.shape == (len(set(names)), len(names))
        assert all(names) and not matrix.diagonal().any()


AS_SAVED = [
    ("spacecraft_x_marks.xlsx", {}, 12, 28),
    ("no_labels_131.xlsx", {}, 131, 2649),
    ("gearbox_seven_sheets.xlsx", {"sheet": "conn"}, 24, 296),
    ("cpm_semicolon.csv", {}, 8, 17),
    ("cam_title_rows.csv", {}, 11, 36),
    ("steering_cam_quoted.csv", {}, 15, 210),
    ("steering_letter_marks.csv", {}, 31, 61),
    ("steering_decimal_comma.csv", {}, 15, 210),
    ("supply_chain_x_marks.csv", {}, 12, 72),
    ("birdman_tasks.csv", {}, 87, 199),
]


@pytest.mark.parametrize(("name", "options", "elements", "marks"), AS_SAVED)
def test_real_files_read_as_their_authors_meant(shared, name, options, elements, marks):
    labels, matrix = read_dsm(shared / "data/dsm/as-saved" / name, **options)
    assert (len(labels), np.count_nonzero(matrix)) == (elements, marks)


@pytest.mark.parametrize(
    ("links", "clean"), [("pw4098_edges", "pw4098_engine"), ("climate_control_edges", "ford_climate_control")]
)
def test_real_lists_of_links_equal_their_matrices(shared, links, clean):
    labels, matrix = read_dsm(shared / f"data/dsm/as-saved/{links}.csv", weight="adjacency")
    names, expected = read_dsm(shared / f"data/dsm/{clean}.csv")
    order = [labels.index(name) for name in names]
    assert np.array_equal(matrix[np.ix_(order, order)], expected)
