import os

import pytest
from fake_server import fake_server
from helpers import IDENTITY, TemporaryWiki
from hypothesis import HealthCheck, Phase, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    phases=[Phase.explicit, Phase.generate],  # Shrinking a wiki takes minutes.
    deadline=None,
    max_examples=int(os.environ.get("KG_EXAMPLES", "40")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _isolate_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("KG_CACHE_DIR", str(tmp_path / "cache"))
    for name in (
        "KG_MODEL",
        "KG_NOTIFY_URL",
        "OPENAI_BASE_URL",
        "OPENAI_API_KEY",
        "GITHUB_STEP_SUMMARY",
    ):
        monkeypatch.delenv(name, raising=False)
    variables = {"KG_BY": "Ada", "KG_AGENT": "pytest", "GIT_CONFIG_GLOBAL": os.devnull} | IDENTITY
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def model(monkeypatch):
    with fake_server() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "secret")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


@pytest.fixture
def notes(tmp_path, monkeypatch):
    """An empty wiki, which is also the current directory."""
    wiki = TemporaryWiki(tmp_path / "notes")
    monkeypatch.chdir(wiki.root)
    return wiki
