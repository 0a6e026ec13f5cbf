"""The manual's code runs."""

import re
import shlex
import shutil
from pathlib import Path

from commands import misstep

ROOT = Path(__file__).resolve().parent.parent


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_readmes_program_and_the_api_example_run(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    assert blocks("README.md", "python") == [(tmp_path / "team.py").read_text()]

    lines = "".join(blocks("README.md", "sh")).splitlines()
    for line in filter(lambda line: line.startswith("misstep "), lines):
        misstep(*shlex.split(line)[1:])
    assert len(list((tmp_path / "benchmark").iterdir())) == 30

    shutil.rmtree("run")
    exec(*blocks("docs/commands.md", "python"), {})


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
            assert (page.parent / target).exists(), (page, target)
