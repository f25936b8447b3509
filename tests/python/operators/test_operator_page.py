import re
from pathlib import Path

import pytest

from iron.operators import CATALOG

ROOT = Path(__file__).parents[3]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", ["operators.md", "writing-an-operator.md"])
def test_its_examples_run(page, monkeypatch):
    monkeypatch.setenv("IRONSAND_STRICT", "1")
    exec(compile("\n".join(blocks(page, "python")), page, "exec"), {"__name__": "page"})


def test_the_cpp_operator_is_the_example_that_is_built():
    example = (ROOT / "examples" / "cpp" / "own_operator.cpp").read_text()
    assert blocks("writing-an-operator.md", "cpp")[0] in example


def test_it_lists_every_operator():
    page = (ROOT / "docs" / "operators.md").read_text()
    assert [name for name in CATALOG if f"`{name}`" not in page] == []


def test_help_explains_every_field():
    for name, cls in CATALOG.items():
        for field in cls.declaration.params:
            assert re.search(rf"^    {field}\b[^:]*: \S", cls.__doc__, re.MULTILINE), (name, field)
