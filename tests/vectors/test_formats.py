import pickle
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import nextword as nw

CLEAN = "2 2\nthe 0.5 -1\ncaf\u00e9 2e-1 3\n"
RECORDS = [
    b"the " + struct.pack("<2f", 0.5, -1),
    "caf\u00e9 ".encode() + struct.pack("<2f", 0.2, 3),
]
BINARY = b"2 2\n" + b"\n".join(RECORDS) + b"\n"


@pytest.fixture
def read(tmp_path):
    def read(contents, **options):
        path = tmp_path / "vectors"
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return nw.WordVectors.from_word2vec(path, **options)

    return read


@pytest.mark.parametrize(
    "contents",
    [
        CLEAN,
        CLEAN[4:],
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n" + CLEAN.replace("\n", " \n\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" 3", "  +3."),
        BINARY,
        b"2 2\n" + b"".join(RECORDS),
    ],
)
def test_every_form_gives_the_same_vectors(read, contents):
    vectors = read(contents)
    assert vectors.words == ["the", "caf\u00e9"]
    np.testing.assert_array_equal(vectors.matrix, np.float32([[0.5, -1], [0.2, 3]]))
    assert read(contents, limit=1).words == ["the"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_must_be_named(read, encoding):
    assert read(CLEAN.encode(encoding), encoding=encoding).words == ["the", "caf\u00e9"]
    with pytest.raises(ValueError, match="encoding"):
        read(CLEAN.encode(encoding))


def test_words_may_hold_spaces_and_digits(read):
    words = ["1.5", ". . .", "at name@example.org", "\u00a0"]
    assert read("".join(f"{word} 1 2\n" for word in words)).words == words


def test_what_may_be_damage_is_read_with_a_warning(read):
    with pytest.warns(UserWarning, match="'route 66', unless its line has a number too many"):
        assert read("2 2\nroute 66 1 2\nthe 3 4\n").words == ["route 66", "the"]
    with pytest.warns(UserWarning, match="may be cut within its last number"):
        assert read(CLEAN.rstrip()).matrix[1, 1] == 3


@pytest.mark.parametrize("between", [b"", b"\n"])
@pytest.mark.parametrize("second", ["a", "ab", "abc", "york", "zealand"])
def test_a_space_in_a_binary_word_is_never_misread(read, second, between):
    for matrix in np.random.default_rng(0).normal(0, 0.3, (60, 2, 50)).astype("<f4"):
        records = [f"new {second} ".encode() + matrix[0].tobytes(), b"the " + matrix[1].tobytes()]
        with pytest.raises(ValueError, match=r"holds a space|huge numbers|ends within"):
            read(b"2 50\n" + between.join(records))


def test_a_repeated_word_keeps_its_first_vector(read):
    with pytest.warns(UserWarning, match="repeats words.*'a'"):
        vectors = read("a 1\nb 2\na 3\n")
    assert (vectors.words, vectors.matrix.tolist()) == (["a", "b"], [[1], [2]])


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("", "holds no vectors"),
        ("My vectors\n" + CLEAN, r"line 1 \('My vectors'\) is not a word and its numbers"),
        ("3" + CLEAN[1:], "cut short: it has 2 of the 3"),
        ("1" + CLEAN[1:], "more than the 1 vectors"),
        (CLEAN[:-3], "line 3 has 1 numbers"),
        (CLEAN.replace("2 2", "2 1"), "line 2 has more than the 1 numbers"),
        (CLEAN.replace("2 2", "2 3"), "line 2 .* is not a word and 3 numbers"),
        ("2 1\na 1 2\nb 3 4\n", "more than 1 numbers after most of its words"),
        (b"PK\x03\x04\x14\0", "a zip archive"),
        (struct.pack("<2i", 793712314, 12), "a fastText model"),
        (pickle.dumps({}), "a Python pickle"),
        (CLEAN.replace(" 3", " 3 4"), "line 3 has more than the 2 numbers"),
        (CLEAN.replace(" 3", " 3,5"), "line 3 has '3,5' in place of a finite number"),
        (CLEAN.replace(" 3", " nan"), "line 3 has 'nan'"),
        (CLEAN.replace(" 3", " 1e39"), "line 3 has '1e39'"),
        (BINARY[:-3], "ends within a vector"),
        (b"3" + BINARY[1:], "cut short: it has 2 of the 3"),
        (b"1" + BINARY[1:], "more than the 1 vectors"),
        (BINARY.replace(b"the", b"th\xe9"), "not utf-8"),
        (b"9 999999999\n" + BINARY[4:], "ends within a vector"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(read, contents, message):
    with pytest.raises(ValueError, match=message):
        read(contents)


def test_a_model_file_is_pointed_to_load(read, tmp_path):
    read(CLEAN).save(tmp_path / "v.nw")
    with pytest.raises(ValueError, match=r"nextword\.load"):
        nw.WordVectors.from_word2vec(tmp_path / "v.nw")


def test_writes_the_formats_byte_for_byte(read, tmp_path):
    for binary, expected in [(False, CLEAN.replace("2e-1", "0.2").encode()), (True, BINARY)]:
        read(CLEAN).to_word2vec(tmp_path / "out", binary=binary)
        assert (tmp_path / "out").read_bytes() == expected
    read(CLEAN).to_glove(tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == CLEAN[4:].replace("2e-1", "0.2").encode()


def test_a_word_with_a_space_is_not_written(tmp_path):
    with pytest.raises(ValueError, match="cannot hold 'new york'"):
        nw.WordVectors(["new york"], [[1]]).to_word2vec(tmp_path / "out")
    assert not list(tmp_path.iterdir())


@given(
    arrays(
        np.float32, (3, 4), elements=st.floats(-(2.0**40), 2.0**40, width=32, allow_subnormal=False)
    ),
    st.booleans(),
    st.sampled_from(["v", "v.gz"]),
)
def test_round_trips_are_exact(tmp_path_factory, matrix, binary, name):
    path = tmp_path_factory.mktemp("round") / name
    nw.WordVectors(["a", 1, "\u732b"], matrix).to_word2vec(path, binary=binary)
    # So few bytes can be either format by chance.
    np.testing.assert_array_equal(nw.WordVectors.from_word2vec(path, binary=binary).matrix, matrix)


@pytest.mark.parametrize("value", [6.5275036e10, 5.138039e09])
def test_binary_numbers_whose_bytes_look_like_text(tmp_path, value):
    vectors = nw.WordVectors(["a", "1"], np.full((2, 4), value))
    vectors.to_word2vec(tmp_path / "v", binary=True)
    np.testing.assert_array_equal(
        nw.WordVectors.from_word2vec(tmp_path / "v").matrix, vectors.matrix
    )


@pytest.mark.parametrize("binary", [False, True])
def test_a_file_of_several_blocks(tmp_path, binary):
    vectors = nw.WordVectors(range(22_000), np.random.default_rng(0).normal(size=(22_000, 100)))
    vectors.to_word2vec(tmp_path / "v", binary=binary)
    copy = nw.WordVectors.from_word2vec(tmp_path / "v")
    assert copy.words == vectors.words
    np.testing.assert_array_equal(copy.matrix, vectors.matrix)


@pytest.mark.external
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # gensim's open file
@pytest.mark.parametrize(
    "name", ["euclidean_vectors.bin", "lee_fasttext.vec", "test_glove.txt", "word2vec_pre_kv_c.txt"]
)
def test_agrees_with_gensim_in_both_directions(data, tmp_path, name):
    load = pytest.importorskip("gensim.models").KeyedVectors.load_word2vec_format
    path, binary = data / "formats/vectors" / name, name.endswith(".bin")
    ours = nw.WordVectors.from_word2vec(path)
    ours.to_word2vec(tmp_path / "v", binary=binary)
    for theirs in (
        load(path, binary=binary, no_header="glove" in name),
        load(tmp_path / "v", binary=binary),
    ):
        assert ours.words == theirs.index_to_key
        np.testing.assert_array_equal(ours.matrix, theirs.vectors)
