import hashlib
import pickle
import struct
import tracemalloc
import zipfile

import pytest
from mesh_files import write, write_tree

from sketchzoo.geometry import files
from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.files import StoredFile, list_files


@pytest.mark.parametrize("name", ["folder", "archive.ZIP"])
def test_folders_and_zips_list_alike(tmp_path, name):
    junk = dict.fromkeys(["__MACOSX/b/x.obj", "b/._x.obj", ".DS_Store", ".git/x.obj"], b"")
    listed = list_files(write_tree(tmp_path / name, {"b/x.obj": b"x", "a/cafe\u0301.obj": b"c", **junk}))
    listed = pickle.loads(pickle.dumps(listed))
    assert [(str(path), file.read()) for path, file in listed.items()] == [
        ("a/café.obj", b"c"),
        ("b/x.obj", b"x"),
    ]
    assert [*listed.values()][1].digest() == hashlib.sha256(b"x").hexdigest()


def test_links_are_followed_but_not_in_circles(tmp_path):
    write(tmp_path / "elsewhere/a.obj", b"")
    (tmp_path / "root").mkdir()
    (tmp_path / "root/chairs").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "root")
    assert list(map(str, list_files(tmp_path / "root"))) == ["chairs/a.obj"]


def test_member_names_never_reach_the_disk(tmp_path):
    write(tmp_path / "outside.bin", b"secret")
    archive = write_tree(tmp_path / "in/a.zip", {"../up.obj": b"", "/root.obj": b"r", "dos\\a.obj": b"d"})
    assert {str(path): file.read() for path, file in list_files(archive).items()} == {
        "dos/a.obj": b"d",
        "root.obj": b"r",
    }
    with pytest.raises(InputError, match="outside its folder"):
        StoredFile(archive, "root.obj").beside("../outside.bin")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.zip", "in", "outside.bin"]


def test_utf8_names_without_their_flag(tmp_path):
    archive = write_tree(tmp_path / "a.zip", {"cafXX.obj": b"c"})
    write(archive, archive.read_bytes().replace(b"XX", "é".encode()))
    assert {str(path): file.read() for path, file in list_files(archive).items()} == {"café.obj": b"c"}


def test_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 100)
    for name in ("folder", "a.zip"):
        large, small = list_files(write_tree(tmp_path / name, {"a": bytes(101), "b": bytes(100)})).values()
        assert len(small.read()) == 100
        with pytest.raises(InputError, match="over the limit"):
            large.read()


def test_member_that_understates_its_size_is_not_inflated(tmp_path):
    size = 30_000_000
    archive = write_tree(tmp_path / "a.zip", {"a.obj": bytes(size)})
    write(archive, archive.read_bytes().replace(struct.pack("<I", size), struct.pack("<I", 10)))
    tracemalloc.start()
    with pytest.raises(InputError, match="damaged"):
        StoredFile(archive, "a.obj").read()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size / 10


def test_archives_that_cannot_be_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "lzma.zip", "w", zipfile.ZIP_LZMA) as archive:
        archive.writestr("a.obj", b"a")
    with pytest.raises(InputError, match="unpack the archive"):
        StoredFile(tmp_path / "lzma.zip", "a.obj").read()
    with pytest.raises(InputError, match=r"cut\.zip: .*incomplete"):
        list_files(write(tmp_path / "cut.zip", (tmp_path / "lzma.zip").read_bytes()[:-30]))


def test_rewritten_archive_is_read_afresh(tmp_path):
    for content in (b"first", b"the second"):
        assert StoredFile(write_tree(tmp_path / "a.zip", {"a": content}), "a").read() == content
