"""The trial's verdict, on made-up cases."""

import pytest

from folders import REPOSITORY
from seatrial.advice import Span
from seatrial.analyse.estimates import Estimate


@pytest.mark.parametrize(
    ("predicted", "measured", "status"),
    [
        ((1, 2.2, 3.5), (1, 2, 4), 0),
        ((1, 2.6, 5.2), (1, 2, 4), 1),
        ((1, 2.3, 2.2), (1, 2, 2.4), 1),
        ((1, 2.1, 2.0), (1, 2, 2.01), 0),
        ((1, 1.1, 1.2), (1, 1.1, 1.2), 1),
    ],
    ids=["close", "far off", "wrong order", "wrong order within the noise", "machines alike"],
)
def test_the_trial_passes_only_with_the_right_order_and_a_small_error(monkeypatch, predicted, measured, status):
    monkeypatch.syspath_prepend(REPOSITORY / "performance")
    from advice_score import Case, score

    cases = [
        Case("app", "a", name, Span.exactly(guess), 1, Estimate.of(0.99, 1, 1.01).times(time), 1)
        for name, guess, time in zip("abc", predicted, measured, strict=True)
    ]
    assert score(cases) == status
