"""Tune a real program by its run time, and time the answer beside the baseline afresh. It needs sh and awk."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scipy.stats import trim_mean

SPACE = 'omit_baseline = true\nswitches = ["fast", "a", "b", "c", "d", "e"]\n[baseline]\nfast = false\n'
LOOP = 'exec awk -v n="$n" "BEGIN { for (i = 0; i < n; i++) sum += i }"'
PROGRAMS = {
    # --fast saves a tenth of the work. The other switches are idle.
    "gain": f'n=600000; case "$*" in *--fast*) n=540000;; esac; {LOOP}',
    # It ignores its arguments, and its first three runs take twice as long.
    "cold": f'echo >>calls; n=600000; [ "$(wc -l <calls)" -le 3 ] && n=1200000; {LOOP}',
}
TURNS = 60


def tune(folder, seed):
    command = [sys.executable, "-m", "dsmga", "tune", "space.toml", "--time", "--json", f"--seed={seed}"]
    output = subprocess.run([*command, "--", "sh", "program.sh"], cwd=folder, capture_output=True, check=True)
    return json.loads(output.stdout)


def fresh_gain(folder, changes):
    """Return the trimmed mean of the baseline's time less the answer's, over turns in random order."""
    commands, gains = [["sh", "program.sh"], ["sh", "program.sh", *(f"--{name}" for name in changes)]], []
    for _ in range(TURNS):
        seconds = [0.0, 0.0]
        for which in random.sample(range(2), 2):
            start = time.perf_counter()
            subprocess.run(commands[which], cwd=folder, check=True)
            seconds[which] = time.perf_counter() - start
        gains.append(seconds[0] - seconds[1])
    return trim_mean(gains, 0.1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", choices=PROGRAMS)
    parser.add_argument("--seeds", type=int, default=5)
    given = parser.parse_args()
    print("| Seed | Changes | Time, ms | Noise | Stated gain | Gain afresh |\n|--:|---|--:|--:|--:|--:|")
    for seed in range(given.seeds):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "space.toml").write_text(SPACE)
            Path(folder, "program.sh").write_text(PROGRAMS[given.program])
            result = tune(folder, seed)
            gain, changes, noise = result["gain"], result["changes"], result["structure"]["explanation"]["noise"]
            stated = f"{1e3 * gain['low']:.1f} to {1e3 * gain['high']:.1f}" if changes else ""
            afresh = f"{1e3 * fresh_gain(folder, changes):.1f}" if changes else ""
        times = f"{1e3 * result['fun']:.1f} | {1e3 * noise:.1f}"
        print(f"| {seed} | {', '.join(changes) or 'none'} | {times} | {stated} | {afresh} |", flush=True)


if __name__ == "__main__":
    main()
