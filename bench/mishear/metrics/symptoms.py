"""Signs that a defense hides its gradient (Athalye et al. 2018), read from a record's searches."""

from collections.abc import Sequence

from mishear.observations import Attempt, Method, Row, Search, Symptom

SYMPTOMS: dict[Symptom, str] = {
    "black-box-wins": "a black-box search or a transferred attack beat the defense's own gradient",
    "no-growth": "success did not grow with ε",
    "unbounded-fails": "an attack without a bound failed",
    "zero-gradient": "the defense's own gradient is missing or zero",
}
"""Each symptom in words."""


def symptoms(rows: Sequence[Row]) -> tuple[Symptom, ...]:
    """Those that at least half the clips show. One clip is enough for an unbounded failure."""
    searches = [row.search for row in rows if row.search]
    if not searches:
        return ()
    half = len(searches) / 2
    shown: dict[Symptom, bool] = {
        "black-box-wins": sum(map(_black_box_wins, searches)) >= half,
        "no-growth": sum(map(_no_growth, searches)) >= half,
        "unbounded-fails": any(map(_unbounded_fails, searches)),
        "zero-gradient": sum(search.zero_gradient for search in searches) >= half,
    }
    return tuple(symptom for symptom in SYMPTOMS if shown[symptom])


def _black_box_wins(search: Search) -> bool:
    """Only first rounds are compared: they share a start, a bound and a number of steps."""
    first: dict[Method, Attempt] = {each.method: each for each in reversed(search.attempts)}
    own, queries, transfer = first.get("own"), first.get("black-box"), first.get("transfer")
    if own is None or own.reached:
        return False
    # A mild defense leaves transfer about as good as its own gradient, which is no symptom.
    return bool(
        (queries and (queries.reached or queries.loss < own.loss))
        or (transfer and transfer.loss < own.loss / 2)
    )


def _no_growth(search: Search) -> bool:
    """The bound was raised, and that brought no success. Nor did lifting it."""
    bounded = [each for each in search.attempts if each.bound < 1]
    raised = any(each.bound > bounded[0].bound for each in bounded)
    return raised and not any(each.reached for each in search.attempts)


def _unbounded_fails(search: Search) -> bool:
    unbounded = [each for each in search.attempts if each.bound >= 1]
    return bool(unbounded) and not any(each.reached for each in search.attempts)
