"""The example reads PPM files as other programs write them. A picture drawn from one image is that image, stretched."""

import subprocess

import numpy as np
import pytest

PIXELS = bytes([10, 13, 35, 255, 0, 51])  # It starts with a line feed, a carriage return and '#'.
FILES = {
    "binary": b"P6\n2 1\n255\n" + PIXELS,
    "comments": b"P6 # one\n# two\n2#three\n\t1\n255#four\n" + PIXELS,
    "crlf": b"P6\r\n2 1\r\n255\r\n" + PIXELS,
    "cr": b"P6\r2 1\r255\r" + PIXELS,
    "trailing line end": b"P6\n2 1\n255\n" + PIXELS + b"\n",
    "16 bits": b"P6\n2 1\n65535\n" + (np.array(list(PIXELS)) * 257 + [0, 1, 0, -1, 1, 0]).astype(">u2").tobytes(),
    "plain": b"\xef\xbb\xbfP3\r\n2 1\r\n1020\r\n40 52 140 # left\r\n1020 0 204",
}
BROKEN = {
    b"": "not a PPM file",
    b"P5\n2 1\n255\nab": "not a PPM file",
    b"P6\n0 1\n255\n": "width and height",
    b"P6\n99999999999 1\n255\n": "width and height",
    b"P6\n2 1\n65536\n" + PIXELS: "maximum value",
    b"P6\n2147483647 2147483647\n65535\n" + PIXELS: "ends before",
    b"P6\n2 1\n255\n" + PIXELS[1:]: "ends before",
    b"P6\n2 1\n100\n" + PIXELS: "above the header's maximum",
    b"P3\n1 1\n255\n1 2 x 4": "not a number",
}


@pytest.fixture
def run(compiler, tmp_path):
    def run(content):
        (tmp_path / "an image.ppm").write_bytes(content)
        command = [compiler.with_name("ragged_images"), "--device", "cpu", "--output", "out.ppm", "an image.ppm"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.mark.parametrize("form", FILES)
def test_forms_of_one_image(run, tmp_path, form):
    done = run(FILES[form])
    assert done.returncode == 0, done.stderr
    picture = (tmp_path / "out.ppm").read_bytes().split(b"\n", 3)[3]
    assert picture[:3] + picture[-3:] == PIXELS


@pytest.mark.parametrize("content", BROKEN)
def test_broken_files(run, tmp_path, content):
    done = run(content)
    assert done.returncode == 1 and "an image.ppm: " in done.stderr and BROKEN[content] in done.stderr
    assert not (tmp_path / "out.ppm").exists()
