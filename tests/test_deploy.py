"""The compose file can't be run here, so this holds its parts to each other."""

from pathlib import Path
from urllib.parse import urlsplit

import yaml

from planhop.app.settings import load_settings

ROOT = Path(__file__).parents[1]


def test_the_settings_name_the_services_and_variables_of_the_compose_file():
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    settings = load_settings(ROOT / "deploy/planhop.toml")
    database = urlsplit(str(settings.store))
    assert database.username == services[database.hostname]["environment"]["POSTGRES_USER"]
    assert urlsplit(settings.temporal.url).hostname in services
    assert {key.env for key in settings.server.keys.values()} < services["replica"]["environment"].keys()
