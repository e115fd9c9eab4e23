"""Small record files and archives for the readers' tests."""

import csv
import io
import json
import tarfile
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq

from raysum.config.prepare import Columns
from raysum.errors import InputError
from raysum.readers import read_all

ROWS = [
    {
        "id": "m1",
        "title": "Café moss",
        "text": 'Moss – a “plant” – grows, slowly. We call it "green".',
        "abstract": "It grows.",
    },
    {
        "id": "m2",
        "title": "Ferns",
        "text": "Ferns {all} unfurl.\n\nThey like shade; and rain.",
        "abstract": "They unfurl.",
    },
    {"id": "m3", "title": "Lichen", "text": "Lichen clings to rock \\ bark.", "abstract": "It clings."},
]


def tar(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            if data is None:
                info.type, info.linkname = tarfile.SYMTYPE, "elsewhere"
            info.size = len(data or b"")
            archive.addfile(info, io.BytesIO(data or b""))
    return buffer.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return buffer.getvalue()


def json_lines(rows):
    return "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)


def table(rows, delimiter=",", **options):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=delimiter, lineterminator="\n", **options)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def parquet(rows):
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), buffer, row_group_size=2)
    return buffer.getvalue()


def read_file(folder, data, name="set", **columns):
    """Papers, and errors as text without the folder."""
    (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    found = read_all([folder / name], Columns(**columns))
    return [str(item).removeprefix(f"{folder}/") if isinstance(item, InputError) else item[1] for item in found]
