import re
from pathlib import Path

PAGE = Path(__file__).parents[3] / "docs" / "graphs.md"


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE.read_text(), re.DOTALL)


def test_the_tutorial_runs_and_saves_the_profile_that_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks("python")), "tutorial", "exec"), {"__name__": "tutorial"})
    assert [(tmp_path / "npu2.json").read_text()] == blocks("json")
