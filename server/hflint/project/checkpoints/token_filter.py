"""A Bloom filter, which proves a token absent from a vocabulary in a tenth of the space."""

import hashlib
import struct
from collections.abc import Collection, Iterator

_BITS_PER_TOKEN = 10
_PROBES = struct.Struct("<7I")


def build(tokens: Collection[str]) -> bytes:
    bits = bytearray(len(tokens) * _BITS_PER_TOKEN // 8 + 64)
    for token in tokens:
        for byte, mask in _probes(token, len(bits)):
            bits[byte] |= mask
    return bytes(bits)


def may_hold(bits: bytes, token: str) -> bool:
    return all(bits[byte] & mask for byte, mask in _probes(token, len(bits)))


def _probes(token: str, size: int) -> Iterator[tuple[int, int]]:
    digest = hashlib.sha256(token.encode(errors="surrogatepass")).digest()
    for number in _PROBES.unpack_from(digest):
        yield (number >> 3) % size, 1 << (number & 7)
