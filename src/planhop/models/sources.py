"""Where a model's files come from: a folder, or a repository on the Hugging Face hub."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

from planhop.core.errors import ModelError, SettingsError

_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class Source(Protocol):
    name: str

    def identity(self) -> object:
        """What a converted copy is kept under. Needs no network."""

    def files(self) -> list[str]: ...

    def fetch(self, names: Iterable[str]) -> Path:
        """A folder that holds these files."""

    def download_size(self, names: Iterable[str]) -> int:
        """In bytes. Zero if they are here already, or if the hub does not say."""


def find_source(name: str) -> Source:
    if Path(name).expanduser().is_dir():
        return Folder(name)
    if _REPOSITORY.fullmatch(name):
        return Repository(name)
    raise SettingsError(f"the model {name!r} is neither a folder nor a hub repository such as 'owner/name'")


class Folder:
    def __init__(self, name: str) -> None:
        self._path = Path(name).expanduser().resolve()
        self.name = str(self._path)

    def identity(self) -> object:
        stats = {name: (self._path / name).stat() for name in self.files()}
        return [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats.items()]

    def files(self) -> list[str]:
        found = (path.relative_to(self._path) for depth in ("*", "*/*") for path in self._path.glob(depth))
        return sorted(
            p.as_posix() for p in found if (self._path / p).is_file() and not str(p).startswith(".")
        )

    def fetch(self, names: Iterable[str]) -> Path:
        return self._path

    def download_size(self, names: Iterable[str]) -> int:
        return 0


class Repository:
    def __init__(self, name: str) -> None:
        self.name = name

    def identity(self) -> object:
        return "hub"

    def files(self) -> list[str]:
        from huggingface_hub import list_repo_files, snapshot_download

        with self._reaching():
            try:
                return list(list_repo_files(self.name))
            except Exception as unreachable:
                try:  # another program may have downloaded it
                    return Folder(snapshot_download(self.name, local_files_only=True)).files()
                except OSError:
                    raise unreachable from None

    def fetch(self, names: Iterable[str]) -> Path:
        from huggingface_hub import hf_hub_download
        from tqdm import tqdm

        class Bar(tqdm):  # type: ignore[misc]
            def __init__(self, *args: Any, **options: Any) -> None:
                super().__init__(*args, **options | {"disable": not _on_terminal(), "leave": False})

        folder = Path()
        with self._reaching():
            for name in names:
                file = Path(hf_hub_download(self.name, name, tqdm_class=Bar))
                folder = file.parents[name.count("/")]
        return folder

    def download_size(self, names: Iterable[str]) -> int:
        from huggingface_hub import hf_hub_download

        with suppress(ModelError), self._reaching():
            files = [hf_hub_download(self.name, name, dry_run=True) for name in names]
            return sum(each.file_size or 0 for each in files if each.will_download)
        return 0

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the hub's client raises its own errors, and its HTTP library's
            if getattr(getattr(error, "response", None), "status_code", None) in (401, 403, 404):
                mend = "the hub has no such model, or it is private; check the name, or set HF_TOKEN"
            else:
                cause = getattr(error, "strerror", None) or type(error).__name__
                mend = f"{cause}; connect to the hub once, or name a folder that holds the model"
            raise ModelError(f"can't download {self.name}: {mend}") from error


def announce(source: Source, names: Iterable[str], advice: str = "") -> None:
    """The first use takes minutes, so it says why."""
    size = source.download_size(names)
    amount = f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
    download = f", a download of {amount}" if size else ""
    print(f"Preparing {source.name} (first use only{download}){advice}", file=sys.stderr, flush=True)


def with_progress(steps: list[Any], label: str) -> Iterable[Any]:
    from tqdm import tqdm

    return tqdm(steps, desc=label, disable=not _on_terminal(), leave=False)  # type: ignore[no-any-return]


@contextmanager
def converting(name: str) -> Iterator[None]:
    """Turns whatever a damaged or unexpected file provokes into one line."""
    try:
        yield
    except (ModelError, SettingsError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and not isinstance(error, FileNotFoundError):
            raise
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        raise ModelError(f"can't convert {name} ({cause}); check that its files are whole") from error


def read_json(file: Path) -> dict[str, Any]:
    """Empty if there is no such file."""
    return dict(json.loads(file.read_bytes())) if file.exists() else {}


def link_or_copy(file: Path, to: Path) -> None:
    try:
        os.link(file.resolve(), to)
    except OSError:
        shutil.copyfile(file, to)


def _on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()
