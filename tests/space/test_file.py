import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsmga import Choice, Int, Real
from dsmga.evaluation.command.line import CommandLine
from dsmga.space import Space
from dsmga.space.file import MAX_BYTES, read_space

SWITCHES = {"a": [False, True], "b": [False, True]}


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "space.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_space(path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "a = true\nb = false",
        "\ufeffa = true\r\nb = false\r\n",
        "[switches]\na = true\nb = false",
        'switches = ["a", "b"]\n[baseline]\na = "on"',
        'switches = ["a", "b"]\nbaseline = ["a"]',
        "[choices]\na = [false, true]\nb = [false, true]\n[baseline]\na = 1",
        '[switches]\nnames = ["a", "b"]\nbaseline = ["a"]',
        '[[switches]]\nname = "a"\ndefault = true\n[[switches]]\nname = "b"',
        "a = {values = [false, true], default = true}\n[b]",
    ],
)
def test_every_spelling_gives_the_same_space(read, text):
    space = read(text)
    assert (space.choices, space.baseline) == (SWITCHES, {"a": True, "b": False})


NUMBERS = [
    "3.10",
    "3.1",
    "1e6",
    "1E-5",
    "1_000",
    "1000",
    "0x10",
    "0o7",
    "0b11",
    "+1",
    "1",
    "-0",
    "-0.0",
    "0.0",
    "+inf",
    "nan",
]


@given(st.lists(st.sampled_from(NUMBERS), min_size=1, unique=True), st.sampled_from([", ", ",", ", # it's 1_0\n"]))
def test_a_number_is_passed_and_shown_as_written_and_keeps_its_value(tmp_path_factory, numbers, comma):
    path = tmp_path_factory.getbasetemp() / "numbers.toml"
    text = f"1_0 = [{comma.join(numbers)}]\ns = ['1_0', \"\\\" 0x1 \", '''it's +1 ''']\n[baseline]\n1_0 = {numbers[-1]}"
    path.write_text(text)
    space, plain = read_space(path), tomllib.loads(text)
    line = CommandLine(["{1_0}"], space)
    assert [line.invocation({"1_0": one, "s": "1_0"}, ".").arguments[0] for one in space.choices["1_0"]] == numbers
    assert [*map(str, Space(space.choices).labels[0])] == numbers
    assert str(space.baseline["1_0"]) == numbers[-1]
    assert repr(space.for_function().choices) == repr({"1_0": plain["1_0"], "s": plain["s"]})


@pytest.mark.parametrize(
    ("choices", "baseline", "expected"),
    [
        ("1e-3, 1e-4", "0.0001", "1e-4"),
        ("8, 0x10", "16", "0x10"),
        ("999, 1000", "1e3", 1000),
        ("3.9, 3.10", '"3.10"', "3.10"),
        ('"3.1", "3.10"', "3.10", "3.10"),
        ("[1e3, 1], [1e4, 1]", "[1e4, 1]", "1e4 1"),
        ('"caf\xe9", "b"', '"cafe\u0301"', "caf\xe9"),
        ('"auto", true', '"true"', True),
    ],
)
def test_a_baseline_may_be_spelled_in_another_way(read, choices, baseline, expected):
    assert read(f"n = [{choices}]\n[baseline]\nn = {baseline}").baseline == {"n": expected}


def test_a_baseline_is_optional_and_may_be_given_as_text(read):
    assert read("n = [1, 2]").baseline is None
    assert read('n = [1, 2]\nm = ["x", "y"]\n[baseline]\nn = "2"').baseline == {"n": 2, "m": "x"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no variables"),
        ("a = [True, False]", "line 1.*lower case"),
        ("a = [1]".encode("utf-16"), "UTF-8"),
        ("a = true\nb =\xa0true", r"line 2.*'b =\\xa0true'"),
        ("a = true\nmaximize = true", "belongs on the command line"),
        ("a = 3", "list of choices"),
        ("a = []", "Give a list"),
        ("a = [1, 1]", "twice"),
        ('a = [1, "1"]', "twice"),
        ("a = [007]", "007 in straight quotes"),
        ("a = [3.1, 3.10]\n[baseline]\na = 3.100", "not among its choices"),
        ("a = [2020-01-01]", "cannot be passed"),
        ('a = ["\\u0000"]', "cannot be passed"),
        ('a = true\nswitches = ["a"]', "defined twice"),
        ("[a]\nchoises = [1]", "Did you mean 'choices'"),
        ("a = [1, 2]\n[baselin]\na = 1", r"under \[baseline\]"),
        ("level = [1, 2]\n[baseline]\nlevle = 1", "Did you mean 'level'"),
        ("a = [1, 2]\n[baseline]\na = 3", "not among its choices"),
        ('[f]\nnames = ["gcse"]\nbaseline = ["gsce"]', "Did you mean 'gcse'"),
        ('[a]\nchoices = [1, 2]\nargument = "-j"', "lacks {value}"),
        ('[f]\nnames = ["a", "b"]\non = "-f"', "lack {name}"),
        ('[a]\non = "-x"\noff = "-x"', "the same"),
        ('[environment]\n"a b" = [1, 2]', "environment variable"),
        ("omit_baseline = true\na = [1, 2]", "no baseline"),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="lists"),
        pytest.param("a." * 100_000 + "a = 1", "nested too deeply", id="dots"),
        pytest.param("#" * (MAX_BYTES + 1), "1 MB at most", id="size"),
        pytest.param(f"[f]\nnames = {list(range(900))}\nchoices = {list(range(200))}", "choices in all", id="product"),
    ],
)
def test_a_fault_is_named_with_its_file(read, text, message):
    with pytest.raises(ValueError, match=f"space.toml: .*{message}"):
        read(text)


KEYS = st.sampled_from(
    [
        "a",
        "b",
        "names",
        "choices",
        "on",
        "off",
        "argument",
        "env",
        "baseline",
        "switches",
        "environment",
        "omit_baseline",
    ]
)
VALUES = st.recursive(
    st.sampled_from(
        ["true", "false", "1", "1.0", "1.00", "0x1", "nan", '"a"', '"unset"', '""', '"-{name}={value}"', "12:00:00"]
    ),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(KEYS, inner, max_size=3).map(lambda d: f"{{{', '.join(f'{k} = {d[k]}' for k in d)}}}")
    ),
    max_leaves=8,
)


@settings(max_examples=200)
@given(st.dictionaries(KEYS, VALUES, max_size=3))
def test_any_toml_gives_a_usable_space_or_a_clear_error(tmp_path_factory, entries):
    path = tmp_path_factory.getbasetemp() / "fuzzed.toml"
    path.write_text("\n".join(f"{key} = {value}" for key, value in entries.items()))
    try:
        space = read_space(path)
    except ValueError as error:
        assert str(error).startswith(str(path))
    else:
        setting = space.baseline or {name: choices[-1] for name, choices in space.choices.items()}
        assert CommandLine(["run"], space).invocation(setting, ".").arguments[0] == "run"


@pytest.mark.parametrize(
    ("text", "declared"),
    [
        ("n = {low = 1, high = 64}", Int(1, 64)),
        ("[n]\nmin = 8\nmax = 4_096\nstep = 8\nlog = true", Int(8, 4096, step=8, log=True)),
        ("n = {range = [0, 1.0]}", Real(0, 1)),
        ("n = {low = 0, high = 1, step = 0.05}", Real(0, 1, step=0.05)),
        ('n = {low = 0, high = 1, type = "real"}', Real(0, 1)),
        ('[environment]\nn = {low = 1, high = 1e6, type = "int"}', Int(1, 10**6)),
        ('on = false\nn = {low = 1, high = 9, when = "on"}', Int(1, 9, when="on")),
        ('on = false\nn = {choices = [1, 2], when = "on == true"}', Choice((1, 2), when="on == true")),
    ],
)
def test_ranges_and_conditions_are_read(read, text, declared):
    assert read(text).choices["n"] == declared


@pytest.mark.parametrize(
    "text",
    [
        'constraints = ["a <= b"]\nswitches = ["a", "b"]',
        'constraints = "a <= b"\nswitches = ["a", "b"]',
        'Limits = ["a <= b"]\nswitches = ["a", "b"]',
        'constraint = ["a <= b"]\nswitches = ["a", "b"]',
        '[switches]\na = true\nb = true\nconstraints = ["a <= b"]',
        '[flags]\nnames = ["a", "b"]\nconstraints = ["a <= b"]',
        'switches = ["a", "b"]\n[baseline]\nb = true\nconstraints = ["a <= b"]',
    ],
)
def test_constraints_are_no_variable_wherever_they_stand(read, text):
    assert (read(text).choices, read(text).constraints) == (SWITCHES, ("a <= b",))


def test_a_variable_under_choices_may_be_called_constraints(read):
    assert read('[choices]\nconstraints = ["on", "off"]').choices == {"constraints": ["on", "off"]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("n = {low = 1}", "needs numbers"),
        ('n = {low = "1", high = 4}', "without quotes"),
        ("n = {low = 4, high = 1}", "'n' is no range.*low is above high"),
        ("n = {choices = [1, 2], log = true}", "either choices, or low and high"),
        ('n = {low = 1, high = 4, type = "whole"}', "Unknown type"),
        ('n = {low = 1, high = 4, argument = "-n"}', "lacks {value}"),
        ("n = {low = 1, high = 4, baseline = 5}", r"not in Int\(1, 4\)"),
        ("n = {low = 1, high = 4, when = true}", "Write it as text"),
        ('n = {low = 1, high = 4, when = "m"}', "space.toml: For 'n', the condition"),
        ("n = [1, 2]\nconstraints = [1, 2]", "list of texts"),
        ('n = [1, 2]\n[constraints]\nfew = "n < 2"', "list of texts"),
    ],
)
def test_a_wrong_range_or_rule_gets_its_cause(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


def test_a_range_passes_its_value_and_an_inactive_variable_nothing(read):
    space = read(
        """omit_baseline = true
        fast = false
        jobs = {low = 1, high = 999, argument = ["-j", "{value}"], baseline = 500}
        rate = {low = 1e-3, high = 1, when = "fast"}
        size = {low = 1, high = 99, env = "SIZE", when = "not fast"}"""
    )
    line = CommandLine(["run", "--rate={rate}"], space)
    assert space.baseline == {"fast": False, "jobs": 500, "rate": 0.001, "size": 1}
    assert line.invocation({"fast": True, "jobs": 500, "rate": 0.25}, "") == (
        ["run", "--rate=0.25", "--fast"],
        {"SIZE": None},
    )
    assert line.invocation({"fast": False, "jobs": 7, "size": 3}, "") == (["run", "-j", "7"], {"SIZE": "3"})
