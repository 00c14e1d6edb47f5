"""Input past each limit of docs/limits.md gets one line, in little time and memory."""

import contextlib
import gzip
import io
import json
import os
import socket
import struct
import subprocess
import sys
import threading
import wave
import zipfile
import zlib
from urllib.parse import urlsplit

import numpy as np
import pytest
from scipy.io import savemat

from driftlet.agent.store import Store
from driftlet.dashboard import serving
from driftlet.device import protocol
from driftlet.model import folder
from support import capped

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS and /proc")
MB = 1 << 20
MILLION = 1_000_000


@pytest.fixture(scope="module")
def refusal():
    """Runs a command that must fail, and gives its one line."""
    # PyArrow's own allocator reserves a gigabyte of address space that it never touches.
    environment = os.environ | {"ARROW_DEFAULT_MEMORY_POOL": "system"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-P", capped.__file__], env=environment, **pipes) as runner:

        def run(*arguments):
            print(json.dumps(list(map(str, arguments))), file=runner.stdin, flush=True)
            result = json.loads(runner.stdout.readline())
            assert not result["crash"]
            lines = [line for line in result["errors"].splitlines() if not line.endswith("...")]
            assert (result["status"], len(lines)) == (1, 1), result
            assert len(lines[0]) < 500
            return lines[0]

        yield run


def gzipped(piece, megabytes, head=b""):
    """Members that follow each other are one file."""
    return gzip.compress(head) + gzip.compress(piece * (MB // len(piece))) * megabytes


def npy_header(shape, dtype="<f4"):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"shape": shape, "descr": dtype, "fortran_order": False})
    return header.getvalue()


def zipped(members, zeros=0, claimed=None):
    """The last member ends with so many MB of zeros, and its entry in the index may claim another size."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for at, (name, data) in enumerate(members.items(), 1):
            with archive.open(name, "w") as member:
                member.write(data)
                for _ in range(zeros * (at == len(members))):
                    member.write(bytes(MB))
        archive.filelist[-1].file_size = claimed or archive.filelist[-1].file_size
    return file.getvalue()


def npz(**arrays):
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()


def wav(frames, claimed=None):
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(noise(frames).tobytes())
    data = file.getvalue()
    return data[:40] + struct.pack("<I", claimed) + data[44:] if claimed else data


def mat_bomb():
    """A matrix of a gigabyte, in a megabyte."""
    savemat(file := io.BytesIO(), {"x": np.zeros((2, 2))})
    head, matrix = file.getvalue()[:128], bytearray(file.getvalue()[128:-32])
    struct.pack_into("<I", matrix, 4, len(matrix) - 8 + 1024 * MB)
    struct.pack_into("<2i", matrix, 32, MB, 128)
    struct.pack_into("<I", matrix, len(matrix) - 4, 1024 * MB)
    packer = zlib.compressobj()
    start, zeros = (packer.compress(part) + packer.flush(zlib.Z_FULL_FLUSH) for part in (matrix, bytes(MB)))
    return head + struct.pack("<2I", 15, len(start) + 1024 * len(zeros)) + start + zeros * 1024


def workbook(cells, **more):
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    for place in cells:
        book.active[place] = 1
    book.save(file := io.BytesIO())
    with zipfile.ZipFile(file) as archive:
        return zipped({name: archive.read(name) for name in archive.namelist()}, **more)


def parquet(columns):
    pyarrow, writer = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    writer.write_table(pyarrow.table(dict.fromkeys(map(str, range(columns)), pyarrow.array([1]))), file := io.BytesIO())
    return file.getvalue()


def noise(*shape):
    return np.random.default_rng(0).integers(-999, 999, shape, np.int16)


def labelled_rows(classes):
    return "a,label\n" + "".join(f"{row % 7}.5,class {row % classes}\n" for row in range(20 * classes))


def record(keys):
    return json.dumps({f"k{key}": 1 for key in keys}) + "\n"


FILES = {
    "one-line.csv": (lambda: "1" * 17 * MB, "a line of over"),
    "late-line.csv": (lambda: "a,b\n" + "1.5,2\n" * 100_000 + "1" * 17 * MB, "a line of over"),
    "million-columns.csv": (lambda: ("1," * MILLION + "1\n") * 3, "columns"),
    "million-spaced.txt": (lambda: ("1 " * MILLION + "1\n") * 3, "columns"),
    "million-headings.csv": (lambda: "a," * MILLION + "a\n1,2\n", "columns"),
    "same-headings.csv": (lambda: "a," * 20_000 + "a\n" + "1," * 20_000 + "1\n", "columns"),
    "million-columns.json": (lambda: json.dumps([[1] * MILLION] * 2), "columns"),
    "wide.jsonl": (lambda: record(range(17_000)) * 3, "columns"),
    "new-keys.jsonl": (lambda: "".join(record([key]) for key in range(40_000)), "columns"),
    "new-keys.json": (lambda: json.dumps([{f"k{key}": 1} for key in range(40_000)]), "columns"),
    "million-columns.npz": (lambda: npz(x=np.zeros((3, MILLION), np.float32)), "columns"),
    "billion-columns.npz": (lambda: zipped({"x.npy": npy_header((1, 10**9))}, claimed=4 * 10**9 + 128), "unpacks"),
    "wide.parquet": (lambda: parquet(20_000), "columns"),
    "features.npz": (lambda: npz(x=noise(40, 1025)), "1,024"),
    "line-bomb.csv.gz": (lambda: gzipped(b"1", 4000), "unpacks"),
    "rows-bomb.csv.gz": (lambda: gzipped(b"1,2\n", 4000, b"a,b\n"), "unpacks"),
    "blank-bomb.csv.gz": (lambda: gzipped(b"\n", 4000, b"a,b\n1,2\n"), "unpacks"),
    "json-bomb.json.gz": (lambda: gzipped(b"[1],", 4000, b"["), "unpacks"),
    "bomb.zip": (lambda: zipped({"a.csv": b"a,b\n" + b"1,2\n" * 100}, claimed=4000 * MB), "unpacks"),
    "bomb.npz": (lambda: zipped({"x.npy": npy_header((10**11, 4))}, claimed=16 * 10**11 + 128), "unpacks"),
    "bomb.mat": (mat_bomb, "MB"),
    "bomb.xlsx": (lambda: workbook(["A1"], claimed=4000 * MB), "unpacks"),
    "far-corner.xlsx": (lambda: workbook(["A1", "XFD1048576"]), "cells"),
    "lying.npy": (lambda: npy_header((10**12, 4)) + bytes(64), "cut short"),
    "lying.npz": (lambda: zipped({"x.npy": npy_header((10**12, 4)) + bytes(64)}), "cut short"),
    "lying-twice.npz": (lambda: zipped({"x.npy": npy_header((1000, 4)) + bytes(64)}, claimed=16_128), "cut short"),
    "lying-header.npy": (lambda: b"\x93NUMPY\x02\x00\xff\xff\xff\xff" + bytes(64), "damaged"),
    "negative.npy": (lambda: npy_header((-5, 4)) + bytes(64), "shape"),
    "lying.wav": (lambda: wav(100, claimed=2**32 - 100), "record"),
    "huge-label.npz": (
        lambda: zipped({"x.npy": npy_header((9, 1)) + bytes(36), "y.npy": npy_header((9,), "<U1000000")}, zeros=36),
        "a label of",
    ),
    "huge-label.csv": (lambda: labelled_rows(2) * 200 + "1.5," + "x" * MILLION + "\n", "a label of"),
    "65-classes.csv": (lambda: labelled_rows(65), "at most 64"),
    "2000-classes.csv": (lambda: labelled_rows(2000), "too many for classes"),
    "all-different.npz": (lambda: npz(x=noise(100_000, 1), y=np.arange(100_000)), "at most 64"),
    "huge-window.npz": (lambda: npz(x=noise(2, 100_000, 1)), "65,536"),
    "giant-window.npz": (lambda: npz(x=np.zeros((1, 5 * MILLION, 1), np.int16)), "windows of over"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file(name, refusal, tmp_path):
    make, words = FILES[name]
    (file := tmp_path / name).write_bytes(data.encode() if isinstance(data := make(), str) else data)
    line = refusal("train", file, "-o", tmp_path / "model").replace(str(file), "")
    file.unlink()
    assert words in line
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [
        ("--window", 100_000, "65,536"),
        ("--window", 10**12, "window"),
        ("--bands", 10**9, "255"),
        ("--latent", 10**9, "1,024"),
        ("--hidden", 10**9, "1,024"),
    ],
)
def test_an_option(option, value, words, refusal, tmp_path):
    (file := tmp_path / "ok.wav").write_bytes(wav(300_000))
    assert words in refusal("train", file, "-o", tmp_path / "model", option, value)


def test_a_model_that_lies_about_its_size(refusal, tmp_path):
    folder.write(tmp_path, zipped({"structure.npy": npy_header((10**12,), "|u1")}))
    assert "damaged" in refusal("export", tmp_path, "-o", tmp_path / "out")


def test_too_many_periods(refusal, tmp_path):
    (file := tmp_path / "long.csv").write_text("time,a\n1970-01-02 00:00:00,1\n2200-01-01 00:00:00,2\n")
    assert "periods" in refusal("health", file, "--every", "15min")


@pytest.mark.parametrize("piece", [b"x", b"noise\n", b"\n"], ids=["no end of line", "lines", "empty lines"])
def test_a_flood_on_the_port(piece, refusal):
    def flood():
        with contextlib.suppress(OSError), listener.accept()[0] as port:
            while True:
                port.sendall(piece * 100_000)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=flood, daemon=True).start()
        assert "floods" in refusal("rollback", "--port", f"socket://127.0.0.1:{listener.getsockname()[1]}")


def test_text_with_no_end_of_line_is_handed_on_and_not_heaped_up():
    decoder = protocol.Decoder()
    handed_on = sum(len(log.text) for _ in range(20) for log in decoder.decode(b"x" * MB))
    assert handed_on >= 20 * MB - 2 * protocol.MAX_LINE


@pytest.mark.parametrize(
    ("rest", "status"),
    [
        (b"Content-Length: 1000000000000\r\n\r\n", 413),
        (b"Transfer-Encoding: chunked\r\n\r\nffffffff\r\n" + b"x" * (1 << 16), 413),
        (b"Cookie: " + b"x" * (1 << 18), 431),
    ],
    ids=["a body", "a body of no stated size", "a header"],
)
def test_a_request_to_the_dashboard_is_refused_before_it_has_ended(rest, status, tmp_path):
    with (
        Store(tmp_path, create=True) as store,
        serving(store, "127.0.0.1:0") as url,
        socket.create_connection(("127.0.0.1", urlsplit(url).port), 30) as link,
        link.makefile("rb") as reply,
    ):
        link.sendall(b"POST /questions/1/answer HTTP/1.1\r\nHost: localhost\r\n" + rest)
        assert int(reply.readline().split()[1]) == status
