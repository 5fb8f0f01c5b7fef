"""The imports between the files of a Python package, as a DSM whose known modules are the package's folders."""

import ast
from collections import Counter
from importlib.util import find_spec, resolve_name
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

TUNED_ON = ["scipy", "pandas", "matplotlib", "sqlalchemy", "optuna", "django", "sympy", "skimage", "sphinx", "scrapy"]
HELD_OUT = [
    *("numpy", "numba", "distributed", "statsmodels", "astropy", "xarray"),
    *("twisted", "nltk", "celery", "IPython", "prompt_toolkit", "pylint"),
]


def import_graph(package):
    """Return the matrix, in which a weight counts the imported names, and each file's folder. Nothing is imported."""
    files = _source_files(package)
    links = Counter(
        (imported, name) for name, path in files.items() for imported in _imports(name, path, files) if imported != name
    )
    linked = sorted({name for link in links for name in link})
    shuffled = np.random.default_rng(0).permutation(linked).tolist()  # The order must not give the folders away.
    index = {name: place for place, name in enumerate(shuffled)}
    ends = np.array([(index[imported], index[name]) for imported, name in links]).T
    matrix = csr_array((np.array(list(links.values()), float), tuple(ends)), shape=(len(index), len(index)))
    return matrix, [name.split(".")[1] if _package_of(name, files[name]) != package else "" for name in shuffled]


def _source_files(package):
    root = Path(find_spec(package).submodule_search_locations[0])
    parts = {path: path.relative_to(root.parent).with_suffix("").parts for path in sorted(root.rglob("*.py"))}
    return {
        ".".join(names).removesuffix(".__init__"): path
        for path, names in parts.items()
        if not {"test", "tests", "conftest"} & set(names)
    }


def _package_of(name, path):
    return name if path.stem == "__init__" else name.rpartition(".")[0]


def _imports(name, path, files):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in files)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), _package_of(name, path))
            targets = (f"{origin}.{alias.name}" for alias in node.names)
            yield from (target if target in files else origin for target in targets if {target, origin} & files.keys())
