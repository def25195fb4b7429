import gzip
import json

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

import nextword as nw
from nextword import storage
from support.toy_models import TableLM
from support.zoo import trained


@pytest.fixture
def path(tmp_path):
    TableLM.random(["a", "b"], seed=0).save(tmp_path / "model.nw")
    return tmp_path / "model.nw"


@pytest.mark.parametrize("dtype", ["?", "u1", "i1", "u2", "i4", "u8", "f2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(), (0,), (3,), (2, 0), (3, 5)])
def test_arrays_come_back_aligned_and_read_only(path, dtype, shape):
    array = np.random.default_rng(0).integers(0, 99, shape).astype(dtype).T
    storage.write(path, {"odd": np.ones(3, "u1"), "nested": [{"array": array}]})
    back = storage.read(path)["nested"][0]["array"]
    np.testing.assert_array_equal(back, array, strict=True)
    assert back.flags.aligned
    assert not back.flags.writeable


def test_plain_values_come_back(path):
    storage.write(path, {"a": (1, np.float32(0.5), None), "b": {"\xe9": np.True_}})
    assert storage.read(path) == {"a": [1, 0.5, None], "b": {"\xe9": True}}


def test_the_safetensors_library_reads_the_file(path):
    with safe_open(path, "numpy") as file:
        assert json.loads(file.metadata()["model"])["table"] == {"$array": "/table"}
        assert file.get_tensor("/vocabulary/spellings").tobytes() == b"<unk></s>ab"


def test_no_cut_or_changed_byte_goes_unnoticed(path):
    whole = path.read_bytes()
    for i in range(len(whole)):
        for broken in (whole[:i], whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :]):
            path.write_bytes(broken)
            with pytest.raises(ValueError, match=r"model\.nw"):
                nw.load(path)


def test_other_files_are_refused_by_name(path, monkeypatch):
    save_file({"a": np.ones(1)}, path)
    with pytest.raises(ValueError, match="not a nextword model"):
        nw.load(path)
    storage.write(path, {"kind": "telepathy"})
    with pytest.raises(ValueError, match="'telepathy' needs a newer nextword"):
        nw.load(path)
    storage.write(path, {"kind": "mixture"})
    with pytest.raises(ValueError, match="holds no valid model"):
        nw.load(path)
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", 99)
        storage.write(path, {})
    with pytest.raises(ValueError, match=r"version 99.*upgrade"):
        nw.load(path)


@pytest.mark.parametrize(
    ("name", "entry", "change"),
    [
        ("feed-forward", "feature_ids", lambda ids: ids[:-1]),
        ("feed-forward", "feature_ids", lambda ids: ids + 99),
        ("feed-forward", "context", lambda _: 2**24),
        ("recurrent", "class_bounds", lambda bounds: bounds[[0, 2, 1, *range(3, len(bounds))]]),
        ("recurrent", "class_bounds", lambda bounds: bounds.astype(float)),
    ],
)
def test_a_wrong_layout_with_a_right_checksum_is_refused_on_loading(path, name, entry, change):
    trained(name).save(path)
    state = storage.read(path)
    state["layout"][entry] = change(state["layout"][entry])
    storage.write(path, state)
    with pytest.raises(ValueError, match=rf"model\.nw holds no valid model: ({entry}|hidden)"):
        nw.load(path)


@pytest.mark.parametrize("description", ["", "1", "[" * 100_000, '{"a": {"$array": "b"}}'], ids=len)
def test_so_is_a_description_that_cannot_be_read(path, description):
    metadata = {"model": description, "checksum": storage.checksum(description, {})}
    save_file({}, path, {"format": "nextword", "version": "1", **metadata})
    with pytest.raises(ValueError, match=r"model\.nw has a description that cannot be read"):
        nw.load(path)


def test_saving_over_a_loaded_model_leaves_it_intact(path):
    loaded = nw.load(path)
    before = loaded.log_prob("a b")
    TableLM.random(["c"], seed=1).save(path)
    assert loaded.log_prob("a b") == before
    assert "c" in nw.load(path).vocabulary


def test_a_model_is_not_read_as_text(path):
    with pytest.raises(ValueError, match="is a model file, not text"):
        nw.Corpus(path)


def test_a_compressed_model_file_is_explained(tmp_path):
    nw.WordVectors(["a"], [[1]]).save(tmp_path / "m")
    (tmp_path / "m.gz").write_bytes(gzip.compress((tmp_path / "m").read_bytes()))
    with pytest.raises(ValueError, match="compressed model file; decompress it"):
        nw.load(tmp_path / "m.gz")
