"""The command as a process: start-up, pipes, terminals and missing extras."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.batch.photos import COMMAND, save_photo, save_photos, start


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    trace = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.split("|")[-1].strip().split(".")[0] for line in trace.splitlines()}


def on_a_terminal(*arguments, environment):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    plain = {name: value for name, value in os.environ.items() if "COLOR" not in name and "TTY" not in name}
    environment = plain | {"TERM": "xterm-256color"} | environment
    with (
        subprocess.Popen([*COMMAND, *arguments], stdout=theirs, stderr=theirs, env=environment),
        os.fdopen(ours, "rb") as screen,
    ):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # how Linux says that the other side has closed
            while chunk := screen.read1():
                shown += chunk
    return shown.decode()


@pytest.mark.parametrize("command", [[], ["batch"]])
def test_help_imports_nothing_heavy(command):
    imported = imported_by(*command, "--help")
    assert "typer" in imported
    assert not imported & {"numpy", "cv2", "onnxruntime", "torch", "PIL"}


def test_one_photo_imports_only_what_it_needs(tmp_path):
    imported = imported_by("enhance", save_photo(tmp_path / "a.jpg"), "--quality", "90", "--device", "cpu")
    assert "onnxruntime" in imported
    assert not imported & {"rich", "torch", "sqlite3", "psutil", "pydantic", "rawpy"}


def test_version(photofix):
    assert photofix("--version")[:2] == (0, f"photofix {version('photofix')}\n")


def test_info_names_the_device_and_the_weights(photofix):
    facts = json.loads(photofix("info", "--json").out)
    assert facts["device"].startswith("cpu") and Path(facts["exposure weights"]).is_file()
    assert facts["fingerprint"] in photofix("info").out


@pytest.mark.parametrize(
    ("missing", "words", "extra"),
    [
        ("distributed", "batch --scheduler tcp://127.0.0.1:1", "cluster"),
        ("torch", "train exposure", "train"),
        ("torch", "train people", "people"),
    ],
)
def test_a_missing_extra_names_its_install_command(missing, words, extra, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.modules['{missing}'] = None")
    command = [*COMMAND, *words.split(), save_photos(tmp_path / "in", 1), "-o", tmp_path / "out"]
    ran = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert (ran.returncode, ran.stderr.count("\n")) == (1, 1)
    assert f'pip install ".[{extra}]"' in ran.stderr


@pytest.mark.parametrize(("typed", "offered"), [("enhance --st", "--strength"), ("batch x --wb ca", "camera")])
def test_shell_completion(photofix, monkeypatch, capsys, typed, offered):
    monkeypatch.setenv("_PHOTOFIX_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"photofix {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    with pytest.raises(SystemExit):
        photofix()
    assert offered in capsys.readouterr().out.split()


def test_a_name_that_the_pipe_cannot_encode_is_escaped(tmp_path):
    save_photo(tmp_path / "in" / "\u5199.jpg")
    command, environment = [*COMMAND, "batch", "in", "--dry-run"], os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert subprocess.check_output(command, cwd=tmp_path, env=environment).startswith(rb"in/\u5199.jpg -> ")


def test_a_closed_pipe_ends_the_command_quietly(tmp_path):
    with start("batch", save_photos(tmp_path / "in", 3), "--dry-run") as process:
        process.stdout.close()
        assert process.stderr.read() == ""
    assert process.returncode == 1


def test_a_terminal_gets_a_swatch_unless_no_color_is_set(tmp_path):
    arguments = "wb", "--show-illuminant", save_photo(tmp_path / "a.jpg")
    assert "\x1b[48;" in on_a_terminal(*arguments, environment={})
    assert "\x1b[48;" not in on_a_terminal(*arguments, environment={"NO_COLOR": "1"})


def test_a_terminal_gets_a_bar_with_rate_and_time_left(tmp_path):
    shown = on_a_terminal("batch", save_photos(tmp_path / "in", 2), "--jobs", "1", environment={})
    assert "\u2501" in shown and "photos/s" in shown and " left" in shown
