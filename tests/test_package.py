"""The wheel, and the demo on the real local model."""

import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from commands import misstep, misstep_here, rows

ROOT = Path(__file__).resolve().parent.parent


def test_the_wheel_holds_every_source_and_data_file_under_one_name(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    expected = set()
    for package, folder in project["tool"]["setuptools"]["package-dir"].items():
        copy = tmp_path / folder
        shutil.copytree(ROOT / folder, copy, ignore=shutil.ignore_patterns("__pycache__"))
        files = (file.relative_to(copy) for file in copy.rglob("*") if file.is_file())
        expected |= {f"{package.replace('.', '/')}/{file}" for file in files}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run([sys.executable, "-m", "uv", "build", "-q", "--wheel"], cwd=tmp_path, check=True)

    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected


def test_the_demo_makes_traces_with_both_frameworks_on_the_real_model(tmp_path):
    shown = misstep("demo", "--out", "run", "--traces", 12, cwd=tmp_path).stdout
    traces = rows(tmp_path / "run/traces.jsonl")
    assert len(traces) == 12
    assert {name for trace in traces for name in trace["frameworks"]} == {"autogen", "langgraph"}
    assert {name for trace in traces for name in trace["models"]} == {"SmolLM2-135M-Instruct"}
    assert len({trace["label"]["mode"] for trace in traces}) >= 8
    assert len({trace["label"]["mode"].split(".")[0] for trace in traces}) >= 4
    assert all(words in shown for words in ("(injected)", "toys", "export run --format whowhen"))
    misstep_here("verify", tmp_path / "run")
