import random
import sqlite3
from contextlib import closing

import pytest

from declv.errors import DeclvError
from declv.io.cache import Cache, content_key, train_once

ENTRIES = {content_key(n): random.Random(n).randbytes(6000 if n % 20 == 0 else 150) for n in range(60)}


def damaged_copies(folder):
    """The cache of `ENTRIES`, with each 512 bytes zeroed in turn."""
    with closing(Cache(folder / "whole")) as cache:
        cache.put(ENTRIES.items())
    whole = (folder / "whole").read_bytes()
    for start in range(0, len(whole), 512):
        (path := folder / str(start)).write_bytes(whole[:start] + bytes(512) + whole[start + 512 :])
        yield path


def found_in(cache):
    return cache.find({key: key for key in ENTRIES})


def test_damage_anywhere_gives_no_wrong_value_and_the_cache_heals(tmp_path):
    kept = []
    for path in damaged_copies(tmp_path):
        with closing(Cache(path)) as cache:
            kept.append(len(found := found_in(cache)))
            assert found.items() <= ENTRIES.items()
            for _ in range(2):
                cache.put(sorted(ENTRIES.items() - found_in(cache).items()))
            # A damaged index may go on hiding a few, which then only cost time.
            assert len(found_in(cache).items() & ENTRIES.items()) > 0.9 * len(ENTRIES)
    assert min(kept) < len(ENTRIES) < 1.5 * sum(kept) / len(kept)


def test_no_paid_entry_is_lost_in_silence(tmp_path):
    kept = []
    for path in damaged_copies(tmp_path):
        before = path.read_bytes()
        try:
            assert found_in(Cache(path, paid=True)) == ENTRIES
        except DeclvError as stop:
            (old,), found = tmp_path.glob(f"{path.name}.damaged-*"), found_in(Cache(path, paid=True))
            assert f"{len(found)} of its entries could be kept, and the old file is now {old.name}" in str(stop)
            assert old.read_bytes() == before and found.items() <= ENTRIES.items()
            kept.append(len(found))
    # Only damage to the header, or to the root of a table, loses more than a page's entries.
    assert len(kept) > 50 and sum(count < len(ENTRIES) / 2 for count in kept) <= 5


def test_the_first_release_can_share_the_file(tmp_path):
    Cache(tmp_path / "cache").put([("new", b"1")])
    with closing(sqlite3.connect(tmp_path / "cache")) as db, db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
        db.execute("INSERT OR REPLACE INTO entries VALUES (?, ?)", ("old", b"2"))
    assert Cache(tmp_path / "cache", paid=True).find({"a": "new", "b": "old"}) == {"a": b"1", "b": b"2"}


def test_a_cache_of_a_later_format_is_refused(tmp_path):
    sqlite3.connect(tmp_path / "cache").execute("PRAGMA user_version = 2")
    with pytest.raises(DeclvError, match="Upgrade declv"):
        Cache(tmp_path / "cache")


def test_a_kept_model_is_trained_again_only_if_it_is_damaged(tmp_path):
    runs = []

    def weights():
        return train_once("it", tmp_path / "kept", lambda draft, _: runs.append((draft / "w").write_bytes(b"1"))) / "w"

    assert (weights(), len(runs)) == (weights(), 1)
    weights().write_bytes(b"0")
    assert (weights().read_bytes(), len(runs)) == (b"1", 2)
