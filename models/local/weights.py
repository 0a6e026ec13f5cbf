"""Where the local model's file is kept, and how it gets there."""

import os
from pathlib import Path

from filelock import FileLock

from misstep.data.errors import MisstepError

NAME = "SmolLM2-135M-Instruct"
REPOSITORY = f"HuggingFaceTB/{NAME}"
REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"


def weights_path() -> Path:
    """Until this file exists, starting the model means a download of 270 MB."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    folder = Path(os.environ.get("MISSTEP_CACHE") or caches / "misstep")
    return folder.expanduser().absolute() / f"{NAME}-{REVISION[:7]}-Q8_0.gguf"


def fetch_weights() -> Path:
    """Download and convert the model, unless that has been done."""
    path = weights_path()
    if path.exists():
        return path
    from misstep.models.local.convert import convert

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                partial = path.with_suffix(".partial")
                convert(_download(), partial)
                partial.replace(path)
    except OSError as error:
        raise MisstepError(
            f"Could not write the local model to {path.parent}: {error}. "
            "Set MISSTEP_CACHE to a writable folder with 150 MB free."
        ) from error
    return path


def _download() -> Path:
    from huggingface_hub import hf_hub_download

    try:
        files = [
            hf_hub_download(REPOSITORY, name, revision=REVISION)
            for name in ("config.json", "tokenizer.json", "model.safetensors")
        ]
    except Exception as error:
        raise MisstepError(
            f"Could not download {REPOSITORY} from Hugging Face: {error}\n"
            "Check the connection and run the command again; it is needed only once."
        ) from error
    return Path(files[0]).parent
