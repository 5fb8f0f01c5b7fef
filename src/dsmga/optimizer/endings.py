"""Why a run ended, as a word and as a sentence."""

from dsmga.messages import counted
from dsmga.result import Stop

Ending = tuple[Stop, str]

OPTIMAL = "the best is optimal"

RUNNING: Ending = "running", "The run is still going."
BY_CALLBACK: Ending = "callback", "Stopped by the callback."
MET_TARGET: Ending = "target", "Met the target."
MET_TARGET_ON_AVERAGE: Ending = "target", "Met the target, as the mean of fresh evaluations."
ALL_FEASIBLE_FAILED: Ending = "failures", "Stopped, because every feasible candidate failed."
UNBEATABLE: Ending = "target", "An infinite score cannot be beaten."
NONE_FEASIBLE: Ending = "infeasible", "Stopped, because no candidate in the space is feasible."


def out_of_budget(evaluations: int, untold: int) -> Ending:
    missing = f", {untold:,} of them asked for and not told" if untold else ""
    return "budget", f"Spent the budget of {counted(evaluations, 'evaluation')}{missing}."


def out_of_time(seconds: float) -> Ending:
    return "time", f"Reached the time limit of {seconds:g} s."


def exhausted(
    tried: int, total: float, failed: int, unchecked: int, claim: str = OPTIMAL, *, repeated: bool = True
) -> Ending:
    """Only a current score for every feasible candidate makes the best one optimal.

    >>> exhausted(6, total=8, failed=0, unchecked=0)[1]
    'Scored all 6 feasible candidates, so the best is optimal.'
    >>> exhausted(8, total=8, failed=2, unchecked=0)[1]
    'Tried all 8 candidates: 2 failed, and the answer is the best of the rest.'
    """
    everything = f"all {counted(tried, 'candidate' if tried == total else 'feasible candidate')}"
    if failed:
        message = f"Tried {everything}: {failed:,} failed, and the answer is the best of the rest."
    else:
        message = f"Scored {everything}, so {claim}." if claim and not unchecked else f"Scored {everything}."
    if claim and not (repeated or failed or unchecked):
        message += " That assumes exact scores: no evaluation was left to repeat the best."
    if unchecked:
        message += f" The resume did not check {counted(unchecked, 'score')} from the journal."
    return "exhausted", message


def none_within_limits(tried: int, *, is_all: bool) -> Ending:
    return "infeasible", f"Tried all {counted(tried, 'candidate')}." if is_all else "The search came to an end."


def all_failed(evaluations: int, cause: str) -> Ending:
    return "failures", f"Stopped, because all {counted(evaluations, 'evaluation')} so far failed. The last: {cause}"


def outage(streak: int, controls: int, cause: str) -> Ending:
    if controls:
        evidence = f"including {counted(controls, 'repeat')} of what had scored before, so the objective seems down"
    else:
        evidence = "with no evaluation or time left to test whether the objective is down"
    return "failures", f"Stopped after {counted(streak, 'failure')} in a row, {evidence}. The last: {cause}"


def rejections(count: int, *, advise: bool) -> Ending:
    advice = " Pass a feasible x0 to start from." * advise
    return "infeasible", f"Stopped, because {count:,} new candidates in a row were not feasible.{advice}"


def by_error(error: BaseException) -> Ending:
    return "error", "Interrupted." if isinstance(error, KeyboardInterrupt) else f"Stopped by {type(error).__name__}."


def nothing_to_compare(tried: int, scored: int) -> Ending:
    if scored < 2:
        return "stuck", f"Stuck: of {counted(tried, 'candidate')} tried, only one has a score."
    return "stuck", f"Stuck: all {scored:,} candidates with a score have the same one, so nothing guides the search."
