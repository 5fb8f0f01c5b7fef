import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import dsmga
from dsmga import Choice, Int, Real
from dsmga.methods import NAMES

CONDITIONS = {None: lambda x: True, "on": lambda x: x["on"], "not on or n > 20": lambda x: not x["on"] or x["n"] > 20}
CONSTRAINTS = {
    "n % 3 == on": lambda x: x["n"] % 3 == x["on"],
    "n + v0 <= 35": lambda x: "v0" not in x or x["n"] + x["v0"] <= 35,
}
whens = st.sampled_from(list(CONDITIONS))
variables = st.one_of(
    st.builds(Int, st.just(1), st.sampled_from([1, 4, 30, 10**7]), log=st.booleans(), when=whens),
    st.builds(Real, st.just(0.5), st.just(3.5), log=st.booleans(), step=st.sampled_from([None, 0.1, 1]), when=whens),
    st.builds(Choice, st.sampled_from([(1,), (2, 0, 1)]), when=whens),
)


@settings(max_examples=40)
@given(
    st.lists(variables, min_size=1, max_size=3),
    st.lists(st.sampled_from(list(CONSTRAINTS)), unique=True),
    st.sampled_from(NAMES),
    st.sampled_from([1, 3]),
    st.integers(0, 99),
)
def test_each_evaluation_goes_to_a_new_allowed_candidate(declared, constraints, method, batch_size, seed):
    space = {"on": [False, True], "n": Int(1, 40)} | {f"v{at}": variable for at, variable in enumerate(declared)}
    weights, scored = np.random.default_rng(seed).normal(size=5), []

    def score(x):
        scored.append(x)
        return np.sin(weights[: len(x)] * list(x.values())).sum()

    options = {"method": method, "batch_size": batch_size, "noisy": False, "rng": seed}
    result = dsmga.maximize(score, space, constraints=constraints, max_evaluations=40, **options)
    assert len({tuple(x.items()) for x in scored}) == result.nfev
    assert result.nfev == 40 or result.stop == "exhausted"
    for x in scored:
        assert all(CONSTRAINTS[text](x) for text in constraints)
        for at, variable in enumerate(declared):
            assert (f"v{at}" in x) == bool(CONDITIONS[variable.when](x))
            if f"v{at}" in x and not isinstance(variable, Choice):
                assert variable.low <= x[f"v{at}"] <= variable.high
