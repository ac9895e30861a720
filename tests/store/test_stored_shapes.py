"""What is stored as JSON reads back as the type that its column declares."""

from sqlalchemy import select

from cuewave.parts.base import Chart
from cuewave.store.sessions import PartRun, Session, SessionDevice

pytest_plugins = ["tests.support.outside"]


def test_a_sessions_device_and_charts_have_their_declared_shapes(field):
    field.launch().visitor("PROLIFIC_PID=P1").finish()
    [session] = field.rows(Session)
    assert session.device.keys() == SessionDevice.__required_keys__
    with field.lab.db.read() as tx:
        charts = dict(tx.execute(select(PartRun.name, PartRun.charts)).all())
    assert charts["consent"] is None
    assert {type(chart) for chart in charts["robot"]} == {Chart}
