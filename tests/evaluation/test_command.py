import re
import subprocess
from pathlib import Path

import pytest

from dsmga.evaluation.command import Command
from dsmga.evaluation.command_line import CommandLine
from dsmga.evaluation.space_file import read_space
from dsmga.evaluation.task import EvaluationFailed
from tests.evaluation.processes import has_ended, wait_until

FLAGS = '[flags]\nnames = ["a", "b"]\non = "-f{name}"\noff = "-fno-{name}"\n'


@pytest.fixture
def line(tmp_path):
    def line(space, *template):
        (tmp_path / "space.toml").write_text(space)
        return CommandLine(template, read_space(tmp_path / "space.toml"))

    return line


@pytest.fixture
def score(line):
    return lambda script, *words, **options: Command(line("a = false", "sh", "-c", script, *words), **options)(
        {"a": False}
    )


@pytest.mark.parametrize(
    ("space", "template", "setting", "expected"),
    [
        ("n = [-1, 2]\nc = false", "run", {"n": -1, "c": True}, "run --n=-1 --c"),
        ('o = ["", "-O2"]\nc = false', "run {} x", {"o": "", "c": False}, "run x"),
        ('o = [["-O2", "-g"], []]', "run {o} x", {"o": "-O2 -g"}, "run -O2 -g x"),
        ('switches = ["-g"]', "run", {"-g": True}, "run -g"),
        ("n = [1, 2]\nc = false", "run {n} -DC={c}", {"n": 2, "c": True}, "run 2 -DC=1"),
        ("n = [1, 1.0]", "run {{n}} ${n} {{.Id}}", {"n": 1.0}, "run '{n}' '${n}' '{{.Id}}' --n=1.0"),
        ('[j]\nchoices = [1, 2]\nargument = ["-j", "{value}"]', "run", {"j": 2}, "run -j 2"),
        ('[environment]\nN = ["a b", "c"]', "run", {"N": "a b"}, "N='a b' run"),
        (FLAGS, "cc", {"a": True, "b": False}, "cc -fa -fno-b"),
        (FLAGS + 'baseline = "unset"', "cc", {"a": "unset", "b": False}, "cc -fno-b"),
        ("omit_baseline = true\n" + FLAGS + 'baseline = ["a"]', "cc", {"a": True, "b": True}, "cc -fb"),
    ],
)
def test_values_reach_the_command_as_the_file_says(line, space, template, setting, expected):
    assert line(space, *template.split()).to_paste(setting) == expected


def test_a_value_stays_text_in_arguments_the_environment_and_the_pasted_line(line, tmp_path):
    text = f"$(touch {tmp_path}/oops); a  * {{v}} \"'"
    space = f"v = ['''{text}.''']\n[environment]\nE = ['''{text}.''']"
    command = line(space, "sh", "-c", 'test "$1" = "--v=$E" && printf %s "$E" | wc -c')
    setting = {"v": f"{text}.", "E": f"{text}."}
    assert Command(command)(setting) == len(text) + 1
    assert int(subprocess.check_output(command.to_paste(setting), shell=True)) == len(text) + 1
    assert not (tmp_path / "oops").exists()


def test_a_value_that_a_shell_would_parse_is_kept_out_of_its_script(line):
    assert Command(line("n = [3, 4]", "bash", "-ec", "echo {n}"))({"n": 4}) == 4
    with pytest.raises(ValueError, match="Pass it as an argument"):
        line('n = ["a; b"]', "bash", "-ec", "echo {n}")


def test_a_mistyped_placeholder_gets_its_near_match(line):
    with pytest.raises(ValueError, match="Did you mean 'threads'"):
        line("threads = [1, 2]", "run", "-j{thread}")


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("1\n2\nscore: -3.5e-2\n\n", -0.035),
        ("took 12ms on x86_64", 12),
        ("\x1b[32m7.5\x1b[0m", 7.5),
        ("loss=.25.", 0.25),
        ("8 points, version 1.2.3", 8),
        ("1,234,567 bytes", 1234567),
        ("3 runs: \N{MINUS SIGN}4", -4),
        ("4 items of information", 4),
        ("epoch 3: loss inf", float("inf")),
    ],
)
def test_the_score_is_the_last_number_printed(score, output, expected):
    assert score('printf %s "$1"; echo 99 >&2', "sh", output) == expected


def test_a_pattern_picks_the_score_from_either_stream(score):
    assert score("echo t=1 t=2 u=3", pattern=re.compile(r"t=(\S+)")) == 2
    assert score("echo 5; echo real 1.5 user 9 >&2", pattern=re.compile(r"real \S+")) == 1.5


def test_the_run_time_can_be_the_score(score):
    assert score("sleep 0.05; echo 0", timed=True) >= 0.05


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 1; seq 100 >&2; echo broken >&2; exit 3", r"^Exit status 3\.\n    97\n.*broken$"),
        ("echo done", "no number"),
        ("echo 3,14", "comma in 3,14"),
        ("echo epoch 3: loss nan", "printed nan"),
        ("kill -TERM $$", "signal 15"),
    ],
)
def test_a_failure_has_its_cause_and_the_end_of_the_error_output(score, script, cause):
    with pytest.raises(EvaluationFailed, match=re.compile(cause, re.DOTALL)):
        score(script)


def test_a_timeout_ends_the_whole_process_group(score, tmp_path):
    with pytest.raises(EvaluationFailed, match="Timed out after 1 s"):
        score(f"sleep 600 & echo $! > {tmp_path}/pid; wait", timeout=1)
    wait_until(lambda: has_ended((tmp_path / "pid").read_text()))


def test_what_a_command_leaves_running_is_neither_awaited_nor_kept(score):
    pid = score("sleep 600 & echo $!")
    wait_until(lambda: has_ended(pid))


def test_each_evaluation_has_an_empty_scratch_folder_that_is_then_removed(score, tmp_path):
    script = f'test "$1" = "$TMPDIR" && ls "$1" | wc -l && touch "$1/file" && echo "$1" >> {tmp_path}/folders'
    assert [score(script, "sh", "{scratch}") for _ in range(2)] == [0, 0]
    folders = set((tmp_path / "folders").read_text().split())
    assert len(folders) == 2
    assert not any(Path(folder).exists() for folder in folders)
