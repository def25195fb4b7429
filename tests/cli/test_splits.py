import pytest

from nextword import Corpus
from nextword.cli.compare import splits


def load(text=None, valid=None, test=None):
    paths = [path and str(path) for path in (text, valid, test)]
    return [[" ".join(line) for line in part if line] for part in splits.load(*paths, Corpus)]


@pytest.mark.parametrize("count", [3, 4, 11, 99, 1000, 1234])
def test_every_sentence_goes_to_one_part(tmp_path, count):
    (tmp_path / "a").write_text("".join(f"\n{i}\n" for i in range(count)))
    train, valid, test = load(tmp_path / "a")
    assert sorted(map(int, train + valid + test)) == list(range(count))
    assert train
    assert all(part and abs(len(part) - count / 10) <= 1 + count / 200 for part in (valid, test))


def test_a_folder_gives_the_parts_that_it_has(tmp_path):
    (tmp_path / "x.train.txt").write_text("a\nb\n")
    (tmp_path / "Dev.txt").write_text("c\n")
    (tmp_path / "latest.txt").write_text("d\n")
    assert load(tmp_path) == [["a"], ["c"], ["b"]]
    assert load(tmp_path, test=tmp_path / "latest.txt") == [["a", "b"], ["c"], ["d"]]
    (tmp_path / "valid.txt").write_text("e\n")
    with pytest.raises(ValueError, match="could each be the valid text"):
        load(tmp_path)


def test_too_little_text_is_explained(tmp_path):
    with pytest.raises(ValueError, match=r"no file with a name such as train\.txt"):
        load(tmp_path)
    (tmp_path / "a").write_text("\n")
    with pytest.raises(ValueError, match="is empty"):
        load(tmp_path / "a")
    (tmp_path / "a").write_text("one long line\n")
    with pytest.raises(ValueError, match="on a line of its own"):
        load(tmp_path / "a")


def test_the_default_text_repeats_no_sentence():
    sentences = [sentence for part in load() for sentence in part]
    assert len(set(sentences)) == len(sentences) > 1000
