import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsmga import read_dsm


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Task,Effort,Dependency / Plan,2,3 / Build,3,1 / Test,1,2 / Ship,1,1", "'Dependency' .* names nothing"),
        ("Task,Dependency / Plan,3 / Build,1 / Test,2", "holds numbers"),
        ("Task,Dependency / Plan,High / Build,Low / Test,Low", "holds ratings"),
        ("Task,Risk,Dependency / Plan,Low,High / Build,High,Low / Test,Medium,Low", "names nothing"),
        ("ID,Task,Dependency / 1,Plan,2 / 2,Build,3 / 3,Test,1 / 4,Ship,", "ratings or counts"),
        ("ID,Task,Dependency / 1,Plan,2.0 / 2,Build,1.0 / 3,Test,", "ratings or counts"),
        ("ID,Task,Dependency / 1,Plan,0.5 / 2,Build,1 / 3,Test,0.25", "fractions"),
        ("Task,Days,Predecessors / Plan,2, / Build,1,1 / Test,3,2", "names nothing"),
        ("Effort,Novelty,Dependency / 1,2,3 / 3,1,1 / 1,4,2 / 2,2,1 / 3,5,3", "names nothing"),
        ("ID,Novelty,Effort,Dependency / 1,1,2,3 / 2,2,3,3 / 3,5,1,2", "ratings or counts"),
        ("Part,Qty,Price / Bolt,4,1 / Nut,4,2 / Washer,8,1", "'Qty', 'Price'.* name none of its rows"),
        ("Part,Core,Coat,Qty / Bolt,Steel,Zinc,4 / Nut,Brass,Oil,2 / Cap,Zinc,Paint,1", "too few names"),
        ("Item,Quantity / 1,4 / 2,1 / 3,2 / 4,8 / 5,1", "'Quantity' .* holds numbers"),
        ("Width,Height,Mass / 2,4,1.5 / 4,6,2.5 / 3,2,1 / 6,3,4 / 5,2,3", "holds numbers"),
        ("Name,Maths,Art,Age / Ann,A,B,11 / Bo,B,C,12 / Cy,C,A,11 / Di,A,C,13 / Ed,B,A,12", "holds grades"),
        ("Part,Cost,Risk / Pump,High,Low / Fan,Low,Medium / Belt,Medium,High / Hub,Low,High", "neither"),
        ("Job,From,To / Plan,2024-01-01,2024-02-01 / Build,2024-02-01,2024-03-01", "dates"),
        ("Source,Target / Web,1200 / Shop,800", "'Target' .* holds numbers"),
        ("From,To,Count / 0.5,0.9,3 / 1.5,1.9,7", "fractions"),
    ],
)
def test_a_table_without_links_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "ID,Days,Predecessors / 1,2, / 2,1,1 / 3,3,2",
        "Days,ID,Dependencies / 2,1,- / 1,2,1 / 2,3,2",
        "Task,Dependency,Depends on / 1,High,0 / 2,Low,1 / 3,Low,2",
        "Owner,Step,Dependency / Ann,1,0 / Bob,2,1 / Cem,3,2",
        "Phase,Ref,Predecessors / One,1, / One,2,1 / Two,3,2 / Two,7,",
        "ID,Days,Predecessors / 1,2, / 2,1,1.0 / 3,3,2.0",
        "ID,Predecessors / 2.0,1.0 / 3.0,2.0",
        "Task,Depends on / 2,1 / 3,2",
        "from,to / 1,2 / 2,3",
    ],
)
def test_numbered_tasks_are_read(read, text):
    labels, matrix = read(text)
    assert sorted((labels[column], labels[row]) for row, column in np.argwhere(matrix)) == [("1", "2"), ("2", "3")]


def test_a_matrix_may_have_an_element_called_dependencies(read):
    matrix = [[0, 1, 0], [0, 0, 1], [1, 1, 0]]
    assert read("Core,Docs,Dependencies / 0,1,0 / 0,0,1 / 1,1,0") == (["Core", "Docs", "Dependencies"], matrix)


def test_naming_the_columns_settles_the_doubt(read):
    assert read("ID,Dependency / 1,2 / 2,1", source="Dependency", target="ID") == (["1", "2"], [[0, 1], [1, 0]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ID,Predecessors / 1, / 2,1 / 3,1 2", "cell B4.*'1 2'"),
        ("Task,Predecessors / A, / B,A / C,A and B", "cell B4.*'A and B'"),
        ("Task,Predecessors / A, / B,A / C,AB", "cell B4.*'AB'"),
        ("source,target / Pump,Fan / ditto,Belt", "cell A3 .* names no element"),
        ("Task,Depends on,Depends on / Plan,, / Build,Plan, / Test,Plan,Build", "Several columns"),
    ],
)
def test_no_predecessor_is_passed_over(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@given(st.lists(st.tuples(*[st.integers(1, 5)] * 2), min_size=6, max_size=30), st.sampled_from(["{}", "T-{}"]))
def test_ratings_are_never_links(tmp_path_factory, ratings, name):
    path = tmp_path_factory.mktemp("ratings") / "a.csv"
    rows = [f"{name.format(number)},{effort},{rating}" for number, (effort, rating) in enumerate(ratings, 1)]
    path.write_text("\n".join(["Task,Effort,Dependency", *rows]))
    with pytest.raises(ValueError, match="shows no links"):
        read_dsm(path)
