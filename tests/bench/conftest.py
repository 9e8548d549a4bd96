import pytest
from tests import fakes

import mishear


@pytest.fixture(scope="session")
def hums(tmp_path_factory):
    return fakes.write_hums(tmp_path_factory.mktemp("hums"), 20)


@pytest.fixture
def bench(hums):
    return mishear.Bench(hums, "cpu")


@pytest.fixture
def log(tmp_path, monkeypatch):
    """Gives the events of a kind that the fakes have logged."""
    (tmp_path / "events.log").touch()
    monkeypatch.setenv("FAKES_LOG", str(tmp_path / "events.log"))
    return fakes.events
