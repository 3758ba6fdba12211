"""From a path or an upload to the plain files inside it, and from their bytes to text."""

import gzip
import io
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from charset_normalizer import from_bytes

from gclviz.errors import GclvizError
from gclviz.graphs.readers.limits import check

_GRAPH_SUFFIXES = {".graphml", ".gexf", ".gml", ".mtx", ".npz"}
_TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".tab", ".dat", ".xlsx", ".parquet", ".edges"}
_TABLE_SUFFIXES |= {".edgelist", ".nodes", ".cites", ".content", ".labels"}
# Beside tables or graph files, these are more often settings, features or embeddings.
_LONE_SUFFIXES = {".json", ".cyjs", ".net", ".paj", ".mat", ".npy", ".adjlist", ".sif"}
_NOT_THE_FILE = {
    b"version https://git-lfs": "a Git LFS pointer, not the file itself. Run git lfs pull",
    b"<!doctype html": "a web page, not the file itself. Download the raw file",
}
_PICKLE_CALLS = {
    ".pt": "torch.load({!r}, weights_only=False)",
    ".pth": "torch.load({!r}, weights_only=False)",
    ".pkl": "pickle.load(open({!r}, 'rb'))",
    ".pickle": "pickle.load(open({!r}, 'rb'))",
    ".gpickle": "pickle.load(open({!r}, 'rb'))",
}


@dataclass(frozen=True)
class Upload:
    """A file in memory. Its name tells the format and appears in messages; it is never opened."""

    name: str
    data: bytes = field(repr=False)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()


type Source = str | os.PathLike[str] | Upload


@contextmanager
def parsing(name: str, kind: str) -> Iterator[None]:
    """Parsers raise anything from KeyError to zlib.error on a damaged file."""
    try:
        yield
    except GclvizError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
        raise GclvizError(f"{name} could not be read as {kind}: {reason}.") from error


def name_of(source: Source) -> str:
    """The file's name without its folders, which a shared run should not give away."""
    name = source.name if isinstance(source, Upload) else Path(source).absolute().name
    return PurePosixPath(name.replace("\\", "/")).name


def title_of(source: Source) -> str:
    return PurePosixPath(_without_gz(name_of(source))).stem


def open_files(source: Source, call: str = "load({})") -> list[Upload]:
    """The file itself, or the graph files and tables in a zip or a folder, decompressed.

    `call` is what takes the content in Python, for the message that refuses a pickle.
    """
    if not isinstance(source, Upload):
        with parsing(str(source), "a file"):
            path = Path(source).expanduser()
            if path.is_dir():
                inside = [p.name for p in sorted(path.iterdir()) if p.is_file()]
                paths = [path / name for name in _data_among(inside)]
                check(path.name, "bytes", sum(p.stat().st_size for p in paths))
                return _unpacked(path.name, [Upload(p.name, p.read_bytes()) for p in paths])
            if not path.is_file():
                raise GclvizError(f"There is no file {source}.")
            _refuse_pickle(path.name, call)
            check(path.name, "bytes", path.stat().st_size)
            source = Upload(path.name, path.read_bytes())
    _refuse_pickle(source.name, call)
    check(source.name, "bytes", len(source.data))
    if source.suffix != ".zip":
        return _unpacked(source.name, [source])
    with parsing(source.name, "a zip file"), open_zip(source) as archive:
        files = []
        wanted = set(_data_among([PurePosixPath(name).name for name in archive.namelist()]))
        for member in archive.infolist():
            if (name := PurePosixPath(member.filename).name) in wanted:
                with archive.open(member) as stream:  # a bounded read: the size may be false
                    files.append(Upload(name, stream.read(member.file_size)))
    return _unpacked(source.name, sorted(files, key=lambda file: file.name))


def open_zip(file: Upload, limit: str = "bytes after decompression") -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(file.data))
    check(file.name, limit, sum(member.file_size for member in archive.infolist()))
    return archive


def decode(file: Upload, notes: list[str]) -> str:
    """The file's text, with plain line ends."""
    # Names and numbers are not prose: judged by how they read, José becomes Cyrillic and valid
    # UTF-8 becomes Windows-1252. These options leave the choice to which encoding fits the bytes.
    match = from_bytes(
        file.data, steps=1, chunk_size=1, threshold=100, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    if match is None:
        raise GclvizError(
            f"{file.name} is not UTF-8, UTF-16 or Windows-1252. Save it as UTF-8 text."
        )
    if match.encoding == "cp1252":
        notes.append(f"Read {file.name} as Windows-1252. If names look wrong, save it as UTF-8.")
    return str(match).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").lstrip("\ufeff")


def _without_gz(name: str) -> str:
    return name[:-3] if name.lower().endswith(".gz") else name


def _data_among(files: list[str]) -> list[str]:
    def having(suffixes: set[str]) -> list[str]:
        aside = (".", "~$", "readme", "license", "licence", "citing")
        kept = (name for name in files if not name.lower().startswith(aside))
        return [name for name in kept if Upload(_without_gz(name), b"").suffix in suffixes]

    return having(_TABLE_SUFFIXES | _GRAPH_SUFFIXES) or having(_LONE_SUFFIXES)


def _refuse_pickle(name: str, call: str) -> None:
    if opener := _PICKLE_CALLS.get(PurePosixPath(_without_gz(name)).suffix.lower()):
        raise GclvizError(
            f"{name} is a pickle, which can run code when it is opened, so gclviz does not read "
            f"it. If you trust it, load it in Python: gclviz.{call.format(opener.format(name))}"
        )


def _unpacked(name: str, files: list[Upload]) -> list[Upload]:
    if not files:
        raise GclvizError(f"{name} holds no edge table or graph file.")
    plain, size = [], 0
    for file in files:
        data = file.data
        if data.startswith(b"\x1f\x8b"):
            with parsing(file.name, "gzip"), gzip.open(io.BytesIO(data)) as stream:
                # gzip's own record of its size cannot be trusted: count first, keeping nothing.
                while chunk := stream.read(1 << 22):
                    size += len(chunk)
                    check(name, "bytes after decompression", size)
                stream.seek(0)
                data = stream.read()
        if not data or data.isspace():
            raise GclvizError(f"{file.name} is empty.")
        for start, what in _NOT_THE_FILE.items():
            if data[:100].lstrip(b"\xef\xbb\xbf \r\n").lower().startswith(start):
                raise GclvizError(f"{file.name} is {what}.")
        plain.append(Upload(_without_gz(file.name), data))
    return plain
