"""Random numbers and printing."""

import ctypes

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from samples import whole

WORD = 2**32


def philox(seed, stream, counter):
    words = [counter % WORD, counter // WORD % WORD, stream % WORD, stream // WORD % WORD]
    key = [seed % WORD, seed // WORD % WORD]
    for _ in range(10):
        (high0, low0), (high1, low1) = divmod(0xD2511F53 * words[0], WORD), divmod(0xCD9E8D57 * words[2], WORD)
        words = [high1 ^ words[1] ^ key[0], low1, high0 ^ words[3] ^ key[1], low0]
        key = [(key[0] + 0x9E3779B9) % WORD, (key[1] + 0xBB67AE85) % WORD]
    return words


def draw(m, keys):
    results = [np.zeros(len(keys), dtype) for dtype in ("u4", "f4", "f4")]
    m.draw(np.array(keys, "u8").T, *results)
    return results


def test_philox_gives_the_known_answers(m):
    digits_of_pi = (0x299F31D0_A4093822, 0x03707344_13198A2E, 0x85A308D3_243F6A88)
    bits, _, _ = draw(m, [(0, 0, 0), (2**64 - 1,) * 3, digits_of_pi])
    assert bits.tolist() == [0x6627E8D5, 0x408F276D, 0xD16CFE09]


def test_uniform_and_normal_follow_from_the_words(m):
    keys = np.random.default_rng(0).integers(0, 2**64, (200, 3), "u8").tolist()
    bits, flat, bell = draw(m, keys)
    w0, w1, _, _ = np.array([philox(*key) for key in keys]).T
    assert_array_equal(bits, w0)
    assert_array_equal(flat, (w0 >> 8) / 2**24)
    assert_allclose(bell, np.sqrt(-2 * np.log(((w0 >> 8) + 1) / 2**24)) * np.cos(np.pi * (w1 >> 8) / 2**23), atol=1e-5)


def test_signed_keys_extend_to_64_bits(m):
    bits = np.zeros(40, "u4")
    m.draw_by_index(-2, bits)
    assert bits.tolist() == [philox(-2, 7, i - 3)[0] for i in range(40)]


def printed_lines(capfd):
    ctypes.CDLL(None).fflush(None)
    return capfd.readouterr().out.splitlines()


def test_print_shows_values_and_keeps_text(once, capfd):
    once.show(-5, 2**64 - 1, 1.5, True)
    assert printed_lines(capfd) == [
        "-5 18446744073709551615 1.5 true",
        '100% "plain" {text} %d %s \\ é',
        "Pair(first: -5, second: (1, -2))",
    ]


def test_only_the_points_that_reach_a_print_do(m, capfd):
    values = whole(45)
    m.show_some(values)
    assert sorted(printed_lines(capfd)) == sorted(f"point {i} has {v}" for i, v in enumerate(values) if v > 0)
