import pytest

import mishear
from mishear import records
from mishear_leaderboard import recordings
from mishear_leaderboard.results import PUBLISHED, load
from mishear_leaderboard.site.pages import Site

pytestmark = pytest.mark.skipif(not records.find(PUBLISHED), reason="no results are published")


@pytest.fixture(scope="module")
def published():
    """Loading recomputes every record's figures, as `verify` does, and fails on any fault."""
    return load([PUBLISHED])


def test_every_published_record_is_sound_and_gets_a_page(published):
    files = Site(published).files
    assert len(published.records) == len(records.find(PUBLISHED))
    assert all(f"entries/{id}.html" in files for id in published.records)
    assert {f"audio/{file.name}" for file in PUBLISHED.glob("audio/*")} <= files.keys()


def test_published_figures_come_from_no_plugin_newer_than_the_installed(published):
    for kind in ("attack", "victim", "defense", "detector"):
        parts = filter(None, (getattr(each.setup, kind) for each in published.records.values()))
        for spec, version in {(part.spec, part.version) for part in parts}:
            assert mishear.load(kind, spec).version >= version, spec
    cited = {id for report in published.reports for cell in report.cells for id in cell.records}
    assert cited <= published.records.keys()


def test_published_audio_is_small_and_synthetic(published):
    allowed = {
        name
        for id, record in published.records.items()
        if record.setup.corpus == "starter"
        for row in record.rows
        for name in recordings.names(id, row).values()
    }
    files = list(PUBLISHED.glob("audio/*"))
    assert {file.name for file in files} <= allowed
    assert sum(file.stat().st_size for file in files) <= 5_000_000
