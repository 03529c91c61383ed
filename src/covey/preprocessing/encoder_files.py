"""Find a sentence encoder's files in a folder or in Hugging Face's cache, or download them.

They are a tokeniser and settings in JSON, and an ONNX graph. None of them is code.
"""

import contextvars
import io
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from covey import progress
from covey.errors import CoveyError, import_extra

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# A fixed commit, so that a saved model finds the same files on any machine and at any time.
_DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class EncoderFiles(NamedTuple):
    """The files of one encoder. Without `pooling`, its tokens' vectors are averaged."""

    pooling: Path | None
    tokenizer: Path
    graph: Path

    @property
    def remedy(self) -> str:
        """What to do if they are damaged. In Hugging Face's cache they are only links."""
        cached = (folder.parent for folder in self.graph.parents if folder.name == "snapshots")
        if (folder := next(cached, None)) and folder.name.startswith("models--"):
            return f"Delete {folder} to download them again"
        return "Restore them"


def resolved_name(given: str | Path) -> str:
    """A repository's name as it is, or a folder's full path, with ~ for the user's home."""
    if folder := _folder(given):
        folder, home = folder.absolute(), Path.home()
        return str("~" / folder.relative_to(home) if folder.is_relative_to(home) else folder)
    if not _REPOSITORY.fullmatch(str(given)):
        raise CoveyError(
            f"--text-model: there is no folder {str(given)!r}. Give a folder, the name of a model "
            f"on Hugging Face, such as {DEFAULT_MODEL}, or words."
        )
    return str(given)


def local_files(name: str) -> EncoderFiles | None:
    """The files of a `resolved_name`, if this machine has them. It asks no server."""
    if not _REPOSITORY.fullmatch(name):
        folder = _folder(name)
        return _gather(partial(_in_folder, folder)) if folder else None
    return _gather(partial(_in_cache, name))


def fetched_files(name: str) -> EncoderFiles:
    """The files of a `resolved_name`, which are downloaded if this machine lacks them."""
    files = local_files(name)
    if files is None and _REPOSITORY.fullmatch(name):
        message = f"Downloading the text model {name} from Hugging Face, once. No text is sent."
        if progress.has_listener():
            progress.notice(message)
        else:
            print(message, file=sys.stderr)
        files = _gather(partial(_download, name))
    if files is None:
        raise CoveyError(
            f"The text model {name} was not found, or lacks tokenizer.json or onnx/model.onnx. "
            "Give --text-model a sentence encoder that was exported to ONNX."
        )
    return files


def _gather(find: Callable[[str], Path | None]) -> EncoderFiles | None:
    """The graph comes last, so that a download which broke off is never taken for a whole one."""
    pooling, tokenizer = find("1_Pooling/config.json"), find("tokenizer.json")
    graph = tokenizer and next(filter(None, map(find, _GRAPHS)), None)
    return EncoderFiles(pooling, tokenizer, graph) if tokenizer and graph else None


def _folder(name: str | Path) -> Path | None:
    with suppress(OSError, RuntimeError):  # A name that is too long, or ~ of an unknown user.
        if name and (folder := Path(name).expanduser()).is_dir():
            return folder
    return None


def _in_folder(folder: Path, file: str) -> Path | None:
    return folder / file if (folder / file).is_file() else None


def _hub() -> Any:
    return import_extra("huggingface_hub", "text", "A text model")


def _revision(name: str) -> str | None:
    return _DEFAULT_REVISION if name == DEFAULT_MODEL else None


def _in_cache(name: str, file: str) -> Path | None:
    try:
        path = _hub().try_to_load_from_cache(name, file, revision=_revision(name))
    except _hub().errors.HFValidationError:
        return None
    return Path(path) if isinstance(path, str) else None


def _download(name: str, file: str) -> Path | None:
    hub = _hub()
    bar = _forwarding_bar() if progress.has_listener() else None
    try:
        # Offline, this fails at once, where the download would retry for half a minute.
        if not hub.file_exists(name, file, revision=_revision(name)):
            return None
        return Path(hub.hf_hub_download(name, file, revision=_revision(name), tqdm_class=bar))
    except Exception as error:  # Its HTTP client and its storage client each have their own.
        if getattr(getattr(error, "response", None), "status_code", None) == 404:  # From a mirror.
            return None
        progress.advance("Downloading the text model")  # A cancelled job stops here.
        raise CoveyError(
            f"The text model {name} could not be downloaded. Check its name and the network, or "
            "give --text-model a folder that holds it."
        ) from error


def _forwarding_bar() -> type:
    """A progress bar for Hugging Face, which reports to the caller's listener from any thread."""
    from tqdm import tqdm

    context = contextvars.copy_context()

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **keywords: Any) -> None:
            keywords.pop("name", None)
            super().__init__(*arguments, **keywords | {"file": io.StringIO(), "disable": False})

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            task = "Downloading the text model"
            context.copy().run(progress.advance, task, int(self.n), int(self.total or 1))

    return Bar
