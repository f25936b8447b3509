import re
from pathlib import Path

from iron.operators import CATALOG

ROOT = Path(__file__).parents[3]


def test_it_lists_every_operator():
    page = (ROOT / "docs" / "operators.md").read_text()
    assert [name for name in CATALOG if f"`{name}`" not in page] == []


def test_help_explains_every_field():
    for name, cls in CATALOG.items():
        for field in cls.declaration.params:
            assert re.search(rf"^    {field}\b[^:]*: \S", cls.__doc__, re.MULTILINE), (name, field)
