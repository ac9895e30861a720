import pytest

from cuewave.dashboard.figures import Figure
from cuewave.parts.base import Chart


def test_one_sessions_long_curve_is_averaged_in_runs_and_a_pooled_one_is_not():
    presses = (0, 0, 1, 0, 0) * 5 + (1, 1, 0, 1, 1) * 5
    chart = Chart(title="T", style="curve", x_label="X", y_label="Y", series={"go": presses})
    alone = Figure(0, 1, chart, {"go": [presses]}).series["go"]
    assert [x for x, _ in alone] == list(range(3, 50, 5))
    assert [y for _, y in alone] == pytest.approx([0.2] * 5 + [0.8] * 5)
    assert len(Figure(0, 2, chart, {"go": [presses] * 2}).series["go"]) == 50
