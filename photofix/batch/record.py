"""What earlier runs wrote into an output folder. Holding the record open locks the folder against other runs."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from photofix.batch.walk import STATE_FOLDER
from photofix.errors import PhotofixError

VERSION = 1


@dataclass(frozen=True, slots=True)
class Entry:
    """One output. A stamp is a quick sign that a file is unchanged; when it differs, the digest decides."""

    root: str  # the input folder, relative to the output folder
    source: str  # below the root
    source_stamp: str
    source_digest: str
    own_name: str  # the name that the source's content asks for; "" if --format chose
    recipe: str  # a digest of everything but the source that shapes the result
    stamp: str
    digest: str
    replaces: str  # digest of the result that had the name before: an entry is stored before its file is renamed


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def result_stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns}"


def source_stamp(status: os.stat_result) -> str:
    """With the time of the last status change, which editors that keep a file's date cannot set back."""
    return f"{result_stamp(status)} {status.st_ctime_ns}"


class Record:
    """Names are stored as bytes, since a file name need not be valid text."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def entries(self) -> dict[str, Entry]:
        """By the output's name below the output folder."""
        rows = self._database.execute("SELECT name, entry FROM results")
        return {os.fsdecode(name): Entry(**json.loads(entry)) for name, entry in rows}

    def details(self, name: str) -> dict[str, Any]:
        """What was found and done when the output `name` was made."""
        [row] = self._database.execute("SELECT details FROM results WHERE name = ?", [os.fsencode(name)])
        return json.loads(row[0])

    def store(self, name: str, entry: Entry, details: dict[str, Any]) -> None:
        row = os.fsencode(name), json.dumps(asdict(entry)), json.dumps(details)
        self._database.execute("REPLACE INTO results VALUES (?, ?, ?)", row)

    def survey(self, stage: str, source: str, key: str) -> str | None:
        """What a series saw of `source` at one of its stages, if it was stored under the same `key`."""
        query = "SELECT survey FROM surveys WHERE name = ? AND key = ?"
        row = self._database.execute(query, [_survey_name(source, stage), key]).fetchone()
        return row and row[0]

    def store_survey(self, stage: str, source: str, key: str, survey: str) -> None:
        self._database.execute("REPLACE INTO surveys VALUES (?, ?, ?)", [_survey_name(source, stage), key, survey])

    def commit(self) -> None:
        self._database.commit()


def _survey_name(source: str, stage: str) -> bytes:
    return os.fsencode(f"{stage}/{source}")


@contextmanager
def open_record(output: Path, *, dry_run: bool = False) -> Iterator[Record]:
    """The operating system drops the lock when the process ends, however it ends. A dry run works on a copy."""
    path = output / STATE_FOLDER / "record.sqlite"
    try:
        if not dry_run:
            path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        remedy = "give -o a folder that you may write to"
        raise PhotofixError(f"cannot write to the folder ({error.strerror})", remedy, output) from error
    try:
        with closing(sqlite3.connect(":memory:" if dry_run else path, timeout=0.2)) as database:
            if dry_run and path.exists():
                _copy(path, database)
            _lock_and_prepare(database, path)
            yield Record(database)
            database.commit()
    except sqlite3.DatabaseError as error:
        raise _explain(error, path, output) from error


def _copy(path: Path, copy: sqlite3.Connection) -> None:
    with closing(sqlite3.connect(path, timeout=0.2)) as original:
        original.execute("PRAGMA user_version")  # fails on a locked record, where `backup` would wait for ever
        original.backup(copy)


def _lock_and_prepare(database: sqlite3.Connection, path: Path) -> None:
    database.execute("BEGIN EXCLUSIVE")
    database.execute("PRAGMA locking_mode = EXCLUSIVE")  # only now: set first, two runs could each block the other
    [version] = database.execute("PRAGMA user_version").fetchone()
    if version > VERSION:
        raise PhotofixError(f"written in format {version} by a later photofix", "upgrade photofix", path)
    database.execute("CREATE TABLE IF NOT EXISTS results (name BLOB PRIMARY KEY, entry TEXT, details TEXT)")
    database.execute("CREATE TABLE IF NOT EXISTS surveys (name BLOB PRIMARY KEY, key TEXT, survey TEXT)")
    database.execute(f"PRAGMA user_version = {VERSION}")
    database.commit()


def _explain(error: sqlite3.DatabaseError, path: Path, output: Path) -> PhotofixError:
    match error.sqlite_errorcode & 0xFF:
        case sqlite3.SQLITE_BUSY:
            return PhotofixError("another photofix batch is writing here", "wait for it to finish", output)
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
            return PhotofixError("the record is damaged", "delete it, then run again with --overwrite", path)
    return PhotofixError(f"cannot write the record ({error})", "check the disk's free space and permissions", path)
