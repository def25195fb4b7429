import bz2
import gzip
import lzma
import os
import stat
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextword import files

TEXT = "".join(f"line {i * i} caf\xe9\n" for i in range(3000)).encode()
SUFFIXES = [".gz", ".bz2", ".xz", ".zst"]


def read(path, *arguments):
    return b"".join(files.read_blocks(path, *arguments))


def write(path, content=TEXT):
    with files.open_output(path) as stream:
        stream.write(content)
    return path


@given(text=st.text("a\xe9 \r\n", max_size=40), size=st.integers(1, 9), eager=st.booleans())
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_blocks_are_whole_lines_of_utf8(tmp_path_factory, encoding, text, size, eager):
    path = tmp_path_factory.getbasetemp() / "blocks.txt"
    path.write_bytes(text.encode(encoding))
    blocks = list(files.read_blocks(path, encoding, size, eager))
    assert b"".join(blocks) == text.encode()
    assert [line for b in blocks for line in b.splitlines()] == text.encode().splitlines()


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_compression_agrees_with_the_standard_library(tmp_path, suffix, module):
    assert module.decompress(write(tmp_path / f"ours{suffix}").read_bytes()) == TEXT
    (tmp_path / "unnamed").write_bytes(module.compress(TEXT) * 2)
    assert read(tmp_path / "unnamed") == TEXT * 2


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_cut_or_damaged_archive_is_refused(tmp_path, suffix):
    path = write(tmp_path / f"a{suffix}")
    assert read(path) == read(path, "utf-8", 999, True) == TEXT
    whole = path.read_bytes()
    for broken in (whole[:-1], whole[: len(whole) // 2], whole[:12] + b"\xff" * 40 + whole[52:]):
        path.write_bytes(broken)
        with pytest.raises(ValueError, match=rf"a\{suffix} is cut short or damaged"):
            read(path)


@pytest.mark.parametrize(
    ("content", "encoding", "message"),
    [
        (b"a\n" * 20 + b"caf\xe9\n", "utf-8", "line 21, is not utf-8 text.*--encoding"),
        ("a".encode("utf-16"), "utf-8", "NUL bytes.*utf-16"),
        (b"PK\3\4\x14\0\xff", "utf-8", "binary file"),
        ("a".encode("utf-16-le"), "utf-8", "NUL bytes"),
        (b"\x81", "cp1252", "is not cp1252 text"),
        (b"a", "klingon", "'klingon' is not an encoding"),
        (b"a", "hex", "'hex' is not an encoding"),
    ],
)
def test_a_wrong_encoding_is_explained(tmp_path, content, encoding, message):
    with pytest.raises(ValueError, match=message):
        read(write(tmp_path / "a", content), encoding, 8)


@pytest.mark.parametrize("content", [TEXT, gzip.compress(TEXT)], ids=["plain", "gzip"])
def test_a_named_pipe_is_read_and_written(tmp_path, content):
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(target=write, args=(tmp_path / "pipe", content), daemon=True)
    writer.start()
    assert read(tmp_path / "pipe") == TEXT
    writer.join()


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, error):
    def fail():
        with files.open_output(path) as stream:
            stream.write(b"new")
            raise error

    path = write(tmp_path / "a", b"old")
    with pytest.raises(error):
        fail()
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_replacing_keeps_the_mode_and_follows_a_link(tmp_path):
    write(tmp_path / "a", b"old").chmod(0o640)
    (tmp_path / "link").symlink_to("a")
    assert write(tmp_path / "link", b"new").is_symlink()
    assert (tmp_path / "a").read_bytes() == b"new"
    assert stat.S_IMODE((tmp_path / "a").stat().st_mode) == 0o640


def test_a_bad_output_path_is_found_beforehand(tmp_path):
    with pytest.raises(IsADirectoryError):
        files.check_writable(tmp_path)
    with pytest.raises(FileNotFoundError, match="missing/a"):
        files.check_writable(tmp_path / "missing" / "a")


@pytest.mark.parametrize("content", [b"BZh", b"BZh is a word\n", b"BZh9 too\n"])
def test_text_may_start_with_the_letters_of_bzip2(tmp_path, content):
    assert read(write(tmp_path / "a", content)) == content
    assert read(write(tmp_path / "a", bz2.compress(b"") + bz2.compress(content))) == content
    (tmp_path / "a.bz2").write_bytes(content)
    with pytest.raises(ValueError, match="cut short or damaged"):
        read(tmp_path / "a.bz2")


def test_closed_standard_input_is_explained(monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    with pytest.raises(ValueError, match="standard input is closed"):
        read("-")


def test_a_name_that_ends_with_a_slash_is_no_file(tmp_path):
    with pytest.raises(IsADirectoryError):
        files.check_writable(f"{tmp_path}/models/")


def test_a_writable_file_in_a_read_only_folder_is_found_beforehand(tmp_path, monkeypatch):
    path = write(tmp_path / "a")
    monkeypatch.setattr(os, "access", lambda each, _: each.is_file())  # root may write anywhere
    with pytest.raises(PermissionError):
        files.check_writable(path)
