"""Spaces with ranges, conditions and constraints: the best score after 60 evaluations, beside TPE's after 100."""

import argparse

import numpy as np
import optuna

import dsmga
from benchmarks.costly.typed_tasks import TASKS
from dsmga.space.language import Expression


def ours(task, evaluations, seed, explain=False):
    options = {"constraints": task.constraints, "max_evaluations": evaluations, "rng": seed, "explain": explain}
    return dsmga.minimize(task.objective, task.space, **options).fun


def suggested(trial, task):
    """Define by run. xz's `lp` is drawn within what `lc` leaves, so that TPE wastes no trial either."""
    x = {}
    for name, variable in task.space.items():
        if getattr(variable, "when", None) and not Expression(variable.when).holds(x):
            continue
        if isinstance(variable, dsmga.Int):
            high = variable.high - (x["lc"] if name == "lp" else 0)
            x[name] = trial.suggest_int(name, variable.low, high, log=variable.log)
        elif isinstance(variable, dsmga.Real):
            x[name] = trial.suggest_float(name, variable.low, variable.high, log=variable.log)
        else:
            x[name] = trial.suggest_categorical(name, getattr(variable, "choices", variable))
    return x


def tpe(task, evaluations, seed):
    """Return the best so far after each trial."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(lambda trial: task.objective(suggested(trial, task)), n_trials=evaluations)
    return np.minimum.accumulate([trial.value for trial in study.trials])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--seeds", type=int, default=11)
    parser.add_argument("--first-seed", type=int, default=500)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    print("| Task | dsmga after 60 | with its explanation | TPE after 60 | TPE after 100 |\n|" + "---|" * 5)
    for name in arguments.tasks:
        task = TASKS[name]()
        theirs = np.array([tpe(task, 100, seed) for seed in seeds])
        own = [[ours(task, 60, seed, explain) for seed in seeds] for explain in (False, True)]
        medians = (np.median(scores) for scores in (*own, theirs[:, 59], theirs[:, 99]))
        print(f"| {task.name} | {' | '.join(f'{one:,.{2 * (one < 100)}f}' for one in medians)} |", flush=True)


if __name__ == "__main__":
    main()
