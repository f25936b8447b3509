"""Runs every example of the manual. CONTRIBUTING.md says how a page's blocks are read."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
UNCHECKED = {"", "cmake", "diff", "json", "make", "mlir", "toml", "yaml"}
FENCE = re.compile(
    r"^(?: *<!-- (?P<mark>fails|fragment: .+) -->\n+)?"
    r"(?P<indent> *)```(?P<info>.*)\n(?P<code>(?:.*\n)*?)(?P=indent)```$",
    re.MULTILINE,
)


@dataclass
class Block:
    line: int
    language: str
    title: str | None
    mark: str
    code: str
    shown: str | None = None


def read_blocks(text):
    """The blocks of a page that are no fragments, each with the output that is shown for it."""
    blocks = []
    for found in FENCE.finditer(text):
        language, _, title = found["info"].removesuffix('"').partition(' title="')
        line = text.count("\n", 0, found.start("info")) + 1
        code = re.sub(rf"(?m)^{found['indent']}", "", found["code"])
        block = Block(line, language, title or None, found["mark"] or "", code)
        if language == "text" and not title and not block.mark:
            runs = [b for b in blocks if b.language in ("python", "sh") and not b.title]
            assert runs and runs[-1].shown is None, f"line {line}: the output of no block"
            runs[-1].shown = code
        else:
            blocks.append(block)
    return [block for block in blocks if not block.mark.startswith("fragment")]


def check_output(printed, shown):
    if shown is None:
        assert ": warning: " not in printed, f"it draws a warning that is not shown:\n{printed}"
        return
    printed = printed.replace(f"{Path.cwd()}/", "")
    printed, shown = (re.sub(r"(?m) +$", "", text).strip("\n") for text in (printed, shown))
    pattern = ".*".join(map(re.escape, re.split(r"\n?\.\.\.\n?", shown)))
    assert re.fullmatch(pattern, printed, re.DOTALL), f"shown:\n{shown}\nprinted:\n{printed}"


def run_command(command, shown, fails):
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    assert (done.returncode != 0) == fails, f"{command}: status {done.returncode}\n{done.stdout}"
    check_output(done.stdout, shown)


def run_console(block):
    commands = re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block.code)
    assert commands and block.code.startswith("$ "), "a console block starts with '$ '"
    for count, (command, shown) in enumerate(commands, 1):
        run_command(command, shown, fails=block.mark == "fails" and count == len(commands))


def apply_diff(diff, path):
    """Each hunk, between lines that start with @@, must fit exactly one place."""
    text = "\n" + path.read_text()
    for hunk in filter(None, re.split(r"(?m)^@@.*\n", diff)):
        old, new = (
            "\n" + "".join(f"{line[1:]}\n" for line in hunk.splitlines() if line[:1] != other)
            for other in "+-"
        )
        assert text.count(old) == 1, f"{path} has these lines {text.count(old)} times:{old}"
        text = text.replace(old, new)
    path.write_text(text[1:])


def is_quoted(code, source):
    def lines(text):
        return [line.strip() for line in text.splitlines() if line.strip()]

    includes = [line for line in lines(code) if line.startswith("#include")]
    pattern = "".join(
        r"(?:.*\n)*?" if line == "// ..." else re.escape(line) + r"\n"
        for line in lines(code)
        if line not in includes
    )
    text = "".join(f"{line}\n" for line in lines(source) if not line.startswith("#include"))
    return set(includes) <= set(lines(source)) and bool(re.search(f"(?m)^{pattern}", text))


def run_block(block, later, names, capfd):
    if block.title:
        path = Path(block.title)
        assert any(path.stem in other.code for other in later), f"no later block uses {path}"
        if block.language == "diff":
            apply_diff(block.code, path)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block.code)
    elif block.language == "python":
        capfd.readouterr()
        exec(compile("\n" * block.line + block.code, names["__file__"], "exec"), names)
        printed = capfd.readouterr()
        check_output(printed.err + printed.out, block.shown)
    elif block.language == "sh":
        run_command(block.code, block.shown, fails=block.mark == "fails")
    elif block.language == "console":
        run_console(block)
    elif block.language == "cpp":
        # CMake builds and runs these, so a block that quotes one has been run.
        sources = [path for path in ROOT.glob("examples/**/*") if path.suffix in (".cpp", ".cc")]
        quoted = any(is_quoted(block.code, path.read_text()) for path in sources)
        assert quoted, "no file under examples/ has these lines"
    else:
        assert block.language in UNCHECKED, f"nothing checks the language '{block.language}'"


@pytest.fixture
def run_page(tmp_path, monkeypatch, capfd):
    """Runs a page's blocks in order, in a folder that has only the examples."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    # By its module, because a development build has no entry point for the plugin.
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p no:ironsand -p ironsand.pytest_plugin")

    def run(name, text):
        blocks, names = read_blocks(text), {"__name__": "__main__", "__file__": name}
        for count, block in enumerate(blocks, 1):
            try:
                run_block(block, blocks[count:], names, capfd)
            except AssertionError as error:
                raise AssertionError(f"{name}:{block.line}: {error}") from error

    yield run
    # Another page may write a module of the same name.
    for path in tmp_path.glob("*.py"):
        if getattr(sys.modules.get(path.stem), "__file__", None) == str(path):
            del sys.modules[path.stem]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_of(page, run_page):
    run_page(page.name, page.read_text())


def fenced(info, code):
    return f"```{info}\n{code}\n```\n"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (fenced("python", "print(2)") + fenced("text", "3"), r"printed:\s+2"),
        (fenced("python", "print('a.py:1: warning: b')"), "not shown"),
        (textwrap.indent(fenced("python", "assert 0, 'in a list'"), "    "), "in a list"),
        (fenced("sh", "false\ntrue"), "status 1"),
        (fenced("console", "$ echo a b\na ... c"), r"printed:\s+a b"),
        ("<!-- fails -->\n" + fenced("console", "$ true"), "status 0"),
        (fenced("text", "stray"), "output of no block"),
        (fenced('python title="idle.py"', "1"), "no later block"),
        (fenced("cpp", "Program program;\nnot_in_an_example();"), "no file under examples"),
        (fenced("py", "1"), "nothing checks"),
    ],
)
def test_a_wrong_page_fails(text, complaint, run_page):
    with pytest.raises(AssertionError, match=complaint):
        run_page("page.md", text)
