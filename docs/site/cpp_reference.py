"""A MkDocs hook that runs Doxygen over the public headers, and adds its pages under cpp/."""

import shutil
import subprocess
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).resolve().parents[2]
OUTPUT = ROOT / "build" / "doxygen"


def on_files(files, config):
    shutil.rmtree(OUTPUT, ignore_errors=True)
    OUTPUT.mkdir(parents=True)
    subprocess.run(["doxygen", "docs/site/Doxyfile"], cwd=ROOT, check=True)
    for path in sorted(OUTPUT.rglob("*.*")):
        files.append(File.generated(config, str(path.relative_to(OUTPUT)), abs_src_path=str(path)))
