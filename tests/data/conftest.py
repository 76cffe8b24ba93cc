import io
import json
import zipfile

import pytest


def _content(value):
    if isinstance(value, dict | list):
        value = json.dumps(value)
    return value.encode() if isinstance(value, str) else value


@pytest.fixture
def zipped():
    """The bytes of a zip of `{name: text, bytes or JSON}`."""

    def pack(members):
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, value in members.items():
                archive.writestr(name, _content(value))
        return packed.getvalue()

    return pack


@pytest.fixture
def folder(tmp_path):
    """A folder with `{name: text, bytes or JSON}` written into it."""

    def write(files):
        for name, value in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(_content(value))
        return tmp_path

    return write
