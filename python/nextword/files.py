"""Reading files that may be compressed, and writing files whole or not at all."""

import codecs
import errno
import glob
import io
import os
import re
import select
import shutil
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np

FilePath = str | os.PathLike[str]

STANDARD_STREAM = "-"
BLOCK_BYTES = 8 << 20
_PIPE_READS = 64
_PIPE_PAUSE_SECONDS = 0.001
_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
# In their order. bzip2 needs its long form, since a text may start with "BZh" too.
_COMPRESSED_START = re.compile(rb"\x1f\x8b|BZh[1-9](1AY&SY|\x17rE8P\x90)|\xfd7zXZ\0|\(\xb5/\xfd")


def display_name(path: FilePath) -> str:
    """What messages call a file."""
    return "standard input" if path == STANDARD_STREAM else os.fspath(path)


def plain_size(path: FilePath) -> int | None:
    """The bytes that reading will give, where that is known beforehand."""
    known = os.path.isfile(path) and not _has_compressed_suffix(path)  # noqa: PTH113
    return Path(path).stat().st_size if known else None


def is_plain(path: FilePath, encoding: str) -> bool:
    """Whether `read_blocks` can read a span of this file."""
    if plain_size(path) is None or not _is_utf8(encoding):
        return False
    with _open_bytes(path) as raw:
        return not _COMPRESSED_START.match(raw.peek())


def _is_utf8(encoding: str) -> bool:
    try:
        "".encode(encoding)
    except LookupError:
        raise ValueError(f"{encoding!r} is not an encoding that Python knows") from None
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def _has_compressed_suffix(path: FilePath) -> bool:
    return Path(path).suffix.lower() in _COMPRESSED_SUFFIXES


def _open_bytes(path: FilePath) -> io.BufferedReader:
    if path != STANDARD_STREAM:
        return Path(path).open("rb")
    if sys.stdin is None:
        raise ValueError("standard input is closed; name a file")
    return open(sys.stdin.fileno(), "rb", closefd=False)


def _decompressed(raw: io.BufferedReader, path: FilePath) -> AbstractContextManager[BinaryIO]:
    if not (_has_compressed_suffix(path) or _COMPRESSED_START.match(raw.peek())):
        return nullcontext(raw)
    from xopen import xopen  # slow to import

    return xopen(raw, "rb", threads=0)


@contextmanager
def open_input(path: FilePath) -> Iterator[BinaryIO]:
    """Opens a plain, .gz, .bz2, .xz or .zst file, or "-" for standard input, to read bytes."""
    with _open_bytes(path) as raw, _decompressed(raw, path) as stream:
        try:
            yield stream
        except Exception as error:
            import lzma

            # Each decompressor has an error class of its own, with no base in common.
            damaged = (
                isinstance(error, EOFError | lzma.LZMAError)
                or (isinstance(error, OSError) and error.errno is None)
                or type(error).__name__ in ("error", "IsalError", "ZstdError")
            )
            if not damaged or stream is raw:
                raise
            raise ValueError(
                f"{display_name(path)} is cut short or damaged ({error}); get it again"
            ) from error


def read_blocks(
    path: FilePath,
    encoding: str = "utf-8",
    block_bytes: int = BLOCK_BYTES,
    eager: bool = False,
    span: range | None = None,
) -> Iterator[bytes]:
    """Yields a text file as blocks of whole lines in valid UTF-8, without a byte-order mark.

    With `eager`, a block of UTF-8 holds what has arrived, so a slow pipe's lines do not wait.
    With `span`, they are the lines that start at those bytes of a plain file.
    """
    name, is_utf8 = display_name(path), _is_utf8(encoding)
    with open_input(path) as stream:
        text = None if is_utf8 else io.TextIOWrapper(stream, encoding, newline="")
        lines = start = 0
        if span is not None and span.start:
            start = stream.seek(span.start - 1) + len(stream.readline())
        while span is None or (block_bytes := min(block_bytes, span.stop - stream.tell())) > 0:
            try:
                if text is not None:
                    block = (text.read(block_bytes) + text.readline()).encode()
                else:
                    block = (
                        _read_arrived(stream, block_bytes) if eager else stream.read(block_bytes)
                    )
                    if block and not block.endswith(b"\n"):
                        block += stream.readline()
                    if not block.isascii() and b"\0" not in block:  # NUL says more, below
                        block.decode()
            except UnicodeError as error:
                where = ""
                if is_utf8 and isinstance(error, UnicodeDecodeError):
                    line = lines + error.object.count(b"\n", 0, error.start) + 1
                    where = f", line {line} after byte {start}," if start else f", line {line},"
                raise ValueError(
                    f"{name}{where} is not {encoding} text; if it is text, give its encoding "
                    '(encoding="cp1252", or --encoding on the command line), or save it as UTF-8'
                ) from error
            if not block:
                return
            if b"\0" in block:
                raise ValueError(
                    f"{name} holds NUL bytes, so it is a binary file or in another encoding "
                    '(such as encoding="utf-16")'
                )
            yield block if lines or start else block.removeprefix(codecs.BOM_UTF8)
            lines += count_lines(block)


def _read_arrived(stream: BinaryIO, size: int) -> bytes:
    """Waits for some bytes, and takes more while they keep coming, since a pipe holds few."""
    read = cast(io.BufferedIOBase, stream).read1
    parts = [read(size)]
    while parts[-1] and len(parts) < _PIPE_READS and (size := size - len(parts[-1])):
        if not select.select([stream], [], [], _PIPE_PAUSE_SECONDS)[0]:
            break
        parts.append(read(size))
    return b"".join(parts)


def count_lines(block: bytes) -> int:
    """The line feeds in a block; several times faster than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


def check_writable(path: FilePath) -> None:
    """Raises the error that saving to `path` would, so that it comes before the work."""
    target = Path(os.path.realpath(path))
    # A regular file is replaced by renaming, which needs the right to write to its folder too.
    needed = [target] if target.exists() else []
    if target.is_file() or not target.exists():
        needed.append(target.parent)
    if target.is_dir() or os.fspath(path).endswith(os.sep):
        code = errno.EISDIR
    elif not target.parent.is_dir():
        code = errno.ENOENT
    elif not all(os.access(each, os.W_OK) for each in needed):
        code = errno.EACCES
    else:
        return
    raise OSError(code, os.strerror(code), os.fspath(path))


def _flush_folder(folder: Path) -> None:
    """Makes a renaming survive a power cut, where the file system lets a folder be flushed."""
    with suppress(OSError), ExitStack() as stack:
        stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
        os.fsync(descriptor)


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yields a temporary path whose contents replace `path` if the block ends without an error.

    A reader sees the old file or the new one, never a part; one that has mapped the old keeps it.
    """
    check_writable(path)
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise ValueError(f"{os.fspath(path)} is not a regular file, so it cannot be replaced")
    # A folder, so that what a library writes beside the file is cleared away with it.
    folder = target.with_name(f".{os.urandom(6).hex()}.{target.name[-100:]}")
    folder.mkdir(0o700)
    try:
        (temporary := folder / target.name).touch()
        mode = (target if target.exists() else temporary).stat().st_mode
        yield temporary
        with temporary.open("rb") as written:
            os.fsync(written.fileno())
        temporary.chmod(mode)
        temporary.replace(target)
        _flush_folder(target.parent)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def remove_unfinished(path: FilePath) -> None:
    """Removes the temporary files of processes that were killed while they replaced `path`."""
    target = Path(os.path.realpath(path))
    for left in target.parent.glob(f".{'[0-9a-f]' * 12}.{glob.escape(target.name[-100:])}"):
        shutil.rmtree(left, ignore_errors=True)


@contextmanager
def open_output(path: FilePath) -> Iterator[BinaryIO]:
    """Opens a file to write bytes, whole or not at all, compressed if its suffix says so.

    "-" is standard output. It, pipes and devices are written directly.
    """
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif Path(path).is_fifo() or Path(path).is_char_device():
        with Path(path).open("wb") as stream:
            yield stream
    elif _has_compressed_suffix(path):
        from xopen import xopen

        with replacing(path) as temporary, xopen(temporary, "wb") as compressed:
            yield compressed
    else:
        with replacing(path) as temporary, temporary.open("wb") as stream:
            yield stream
