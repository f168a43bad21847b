import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from models import FAMILIES, save_classifier


def base_fixture(request: Any, tmp_path_factory: Any) -> Iterator[Path]:
    folder = tmp_path_factory.mktemp("base") / request.param
    yield save_classifier(request.param, folder)
    shutil.rmtree(folder)


base = pytest.fixture(base_fixture, scope="session", params=list(FAMILIES), name="base")
