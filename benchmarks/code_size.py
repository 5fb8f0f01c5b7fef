"""`dsmga tune` on the size of a C file, with its answer checked by compiling again."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[1] / "examples" / "compiler_flags" / "size.sh"


def size(source, changes):
    flags = [f"-f{name}" if on else f"-fno-{name}" for name, on in changes.items()]
    return int(subprocess.check_output([SCRIPT, "-w", "-Os", source, *flags]))


def space_file(names):
    """The baseline is what gcc says that -Os enables."""
    table = subprocess.check_output(["gcc", "-Os", "-Q", "--help=optimizers"], text=True)
    enabled = [name for name in names if re.search(rf"-f{re.escape(name)}\s+\[enabled\]", table)]
    return (
        'omit_baseline = true\n[flags]\non = "-f{name}"\noff = "-fno-{name}"\n'
        f"names = {json.dumps(names)}\nbaseline = {json.dumps(enabled)}\n"
    )


def measure(source, names, seed):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "flags.toml").write_text(space_file(names))
        words = ["tune", "flags.toml", "--seed", str(seed), "--json", "--", SCRIPT, "-w", "-Os", source]
        answer = json.loads(subprocess.check_output([sys.executable, "-m", "dsmga", *words], cwd=folder))
    changes = answer["changes"]
    assert int(subprocess.check_output(answer["command"], shell=True)) == answer["fun"]
    worth = {name: size(source, {**changes, name: not on}) - answer["fun"] for name, on in changes.items()}
    effects = answer["structure"]["explanation"]["effects"]
    claimed = {names[effect["variable"]]: -effect["size"] for effect in effects}
    right = sum(claimed.get(name) == bytes_saved for name, bytes_saved in worth.items())
    frame = claimed.get("omit-frame-pointer", "not measured") if "omit-frame-pointer" in changes else "unchanged"
    inert = sum(bytes_saved <= 0 for bytes_saved in worth.values())
    return f"| {seed} | {answer['nfev']} | {answer['fun']:,.0f} | {len(changes)} | {inert} | {right} | {frame} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a C file, such as zlib's examples/zran.c")
    parser.add_argument("flags", type=Path, help="a file of gcc flag names, without -f")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    arguments = parser.parse_args()
    source, names = arguments.source.resolve(), arguments.flags.read_text().split()
    print(f"-Os alone: {size(source, {}):,} bytes\n")
    print("| Seed | Evaluations | Bytes | Changed flags | Inert | Effects stated exactly | omit-frame-pointer |")
    print("|---|---|---|---|---|---|---|")
    for seed in arguments.seeds:
        print(measure(source, names, seed), flush=True)


if __name__ == "__main__":
    main()
