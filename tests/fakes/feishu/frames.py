"""The long connection's protobuf message."""

from dataclasses import dataclass

CONTROL, DATA = 0, 1
SERVICE = 33554678


@dataclass
class Frame:
    method: int
    headers: dict[str, str]
    payload: bytes = b""
    service: int = SERVICE
    seq_id: int = 0
    log_id: int = 0

    def encode(self):
        ids = [(1, self.seq_id), (2, self.log_id), (3, self.service), (4, self.method)]
        headers = [(5, _pack([(1, key.encode()), (2, value.encode())])) for key, value in self.headers.items()]
        return _pack([*ids, *headers, (8, self.payload)])

    @classmethod
    def decode(cls, raw):
        fields = list(_unpack(raw))
        pairs = [dict(_unpack(value)) for number, value in fields if number == 5]
        headers = {pair[1].decode(): pair[2].decode() for pair in pairs}
        one = dict(fields)
        return cls(one[4], headers, one.get(8, b""), service=one[3], seq_id=one[1], log_id=one[2])


def _varint(n):
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + _varint(n >> 7)


def _pack(fields):
    return b"".join(
        _varint(number << 3) + _varint(value)
        if isinstance(value, int)
        else _varint(number << 3 | 2) + _varint(len(value)) + value
        for number, value in fields
    )


def _unpack(raw):
    stream = iter(raw)

    def varint(byte):
        return byte if byte < 128 else byte & 127 | varint(next(stream)) << 7

    for first in stream:
        key, value = varint(first), varint(next(stream))
        yield key >> 3, bytes([next(stream) for _ in range(value)]) if key & 7 == 2 else value
