"""Problems with two or three scores, all minimised. The objective returns them as a dict."""

import json
import math
import os
import sqlite3
import subprocess
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dsmga import Choice, Int, Real


class Problem(NamedTuple):
    name: str
    space: dict[str, Any]
    objective: Callable[[dict[str, Any]], dict[str, float]]
    scores: list[str]
    constraints: tuple[str, ...] = ()


def xz(cache: Path) -> Problem:
    """Bytes and processor time of xz on a made-up log. Runs are kept on disk, so all optimisers see the same times."""
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("etaoinshrdlucmfw"), rng.integers(2, 10))) for _ in range(400)]
    phrases = [" ".join(words[int(400 * share**3)] for share in rng.random(rng.integers(2, 9))) for _ in range(120)]
    lines = (
        f"{7 * at + rng.integers(7):06} {phrases[int(120 * rng.random() ** 2)]} {rng.integers(99)}"
        for at in range(1200)
    )
    cache.mkdir(parents=True, exist_ok=True)
    (source := cache / "input.log").write_text("\n".join(lines))
    version = subprocess.check_output(["xz", "--version"])
    known = sqlite3.connect(cache / f"xz-{zlib.crc32(source.read_bytes() + version)}.sqlite")
    known.execute("PRAGMA synchronous = OFF")
    known.execute("CREATE TABLE IF NOT EXISTS runs (options TEXT PRIMARY KEY, metrics TEXT)")

    def run(setting):
        # Optuna cannot keep a constraint, so what breaks it is mended at no cost.
        setting = setting | {"lp": min(setting["lp"], 4 - setting["lc"])}
        options = ",".join(f"{name}={value}" for name, value in sorted(setting.items()))
        if not (found := known.execute("SELECT metrics FROM runs WHERE options = ?", [options]).fetchone()):
            with subprocess.Popen(["xz", "-T1", "-c", f"--lzma2={options}", source], stdout=subprocess.PIPE) as child:
                size, (_, status, usage) = len(child.stdout.read()), os.wait4(child.pid, 0)
            assert not status, options
            found = [json.dumps({"size": size, "ms": 1000 * (usage.ru_utime + usage.ru_stime)})]
            with known:
                known.execute("INSERT INTO runs VALUES (?, ?)", [options, *found])
        return json.loads(found[0])

    space = {
        "dict": [f"{2**power}KiB" for power in range(2, 11)],
        "lc": Int(0, 4),
        "lp": Int(0, 4),
        "pb": Int(0, 4),
        "mf": ["hc3", "hc4", "bt2", "bt3", "bt4"],
        "mode": ["fast", "normal"],
        "nice": Int(4, 273, log=True),
        "depth": Int(1, 1000, log=True),
    }
    return Problem("xz", space, run, ["size", "ms"], ("lc + lp <= 4",))


def switches(seed: int, count: int = 30) -> Problem:
    """Most switches trade size for time, a few by much, and some pairs interact. The effects multiply."""
    rng = np.random.default_rng(seed)
    strengths, shared = rng.lognormal(-3.5, 1.0, count), rng.normal(size=count)
    mains = strengths * np.array([shared + 0.6 * rng.normal(size=count), -shared + 0.6 * rng.normal(size=count)])
    pairs, joint = rng.integers(count, size=(2, count // 2)), rng.normal(0, 0.03, (2, count // 2))

    def run(setting):
        bits = np.array([setting[f"s{at}"] for at in range(count)], float)
        size, ms = np.exp(mains @ bits + joint @ (bits[pairs[0]] * bits[pairs[1]])).tolist()
        return {"size": round(1e5 * size), "ms": 40 * ms}

    return Problem(f"{count} switches", {f"s{at}": [False, True] for at in range(count)}, run, ["size", "ms"])


def network() -> Problem:
    """A formula for the error, latency and memory of a neural network, over ranges, choices and a condition."""

    def run(setting):
        width, layers, bits, kept = setting["width"], setting["layers"], setting["bits"], 1 - setting.get("pruned", 0)
        weights = layers * width**2 * kept
        best_rate = 0.3 / width / math.sqrt(layers) * {"sgd": 30, "adam": 1, "lion": 0.2}[setting["optimizer"]]
        error = 0.04 + 1.5 * weights**-0.25 + 0.08 / layers + 0.5 * 2 ** (-bits * 0.8) * layers**0.3
        error += 0.02 * math.log(setting["rate"] / best_rate) ** 2 / 4 + 0.01 * (setting["optimizer"] == "sgd")
        error += 0.1 * (setting["dropout"] - math.log(weights) / 50) ** 2 + 0.03 * (1 - kept) ** 3
        latency = layers * (
            0.3 + width / 200 * (1.3 if setting["sparse"] else 1) * {4: 1.4, 8: 0.7, 16: 1, 32: 1.8}[bits]
        )
        memory = math.log2(weights * (bits + 8 * setting["sparse"]) + 2e4)
        return {"error": min(error, 0.9), "latency": math.log2(latency), "memory": memory}

    space = {
        "width": Int(16, 1024, log=True),
        "layers": Int(1, 12),
        "bits": [4, 8, 16, 32],
        "optimizer": Choice(["sgd", "adam", "lion"]),
        "rate": Real(1e-5, 1.0, log=True),
        "dropout": Real(0.0, 0.6),
        "sparse": [False, True],
        "pruned": Real(0.0, 0.95, when="sparse"),
    }
    return Problem("network", space, run, ["error", "latency", "memory"])


def zdt3(count: int = 8) -> Problem:
    """Zitzler, Deb and Thiele's front of five separate pieces, with the best values moved away from the ends."""

    def run(setting):
        first, *rest = (setting[f"r{at}"] for at in range(count))
        away = 1 + 9 * sum(abs(value - 0.35) for value in rest) / len(rest)
        return {"a": first, "b": away - math.sqrt(first * away) - first * math.sin(10 * math.pi * first)}

    return Problem("ZDT3", {f"r{at}": Real(0.0, 1.0) for at in range(count)}, run, ["a", "b"])


def traps(blocks: int = 10) -> Problem:
    """Deceptive blocks of five bits. One score wants all ones in each, and the other all zeros."""

    def run(setting):
        ones = np.array([setting[f"s{at}"] for at in range(5 * blocks)]).reshape(5, blocks).sum(axis=0)
        return {name: -int(np.where(on == 5, 5, 4 - on).sum()) for name, on in (("ones", ones), ("zeros", 5 - ones))}

    return Problem("opposed traps", {f"s{at}": [False, True] for at in range(5 * blocks)}, run, ["ones", "zeros"])
