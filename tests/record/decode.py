"""decode.py FILE: reads a recording by docs/recording-format.md alone, and prints it as JSON."""

import json
import struct
import sys
from pathlib import Path

MASK = 2**64 - 1
THREAD, NAME, BEGIN, END, SLICE = 1, 4, 7, 8, 10


def checksum(seed, data):
    def step(state, word):
        return (((state << 29 | state >> 35) & MASK ^ word) * 0x9E3779B97F4A7C15) & MASK

    state = step(0, seed)
    for (word,) in struct.iter_unpack("=Q", data + bytes(-len(data) % 8)):
        state = step(state, word)
    return state >> 32


class Reader:
    def __init__(self, data):
        self.data, self.at = data, 0

    def __bool__(self):
        return self.at < len(self.data)

    def take(self, size):
        self.at += size
        assert self.at <= len(self.data)
        return self.data[self.at - size : self.at]

    def varint(self):
        first = self.data[self.at]
        if first == 0:
            return int.from_bytes(self.take(9)[1:], "little")
        size = (first & -first).bit_length()
        return int.from_bytes(self.take(size), "little") >> size


def read_streams(data):
    check, run = struct.unpack_from("=IQ", data, 12)
    assert check == checksum(1, data[16:528])
    status, check = struct.unpack_from("=II", data, 560)
    assert check == checksum(status, data[528:560])
    blocks, streams, positions = Reader(data[1376:]), {}, {}
    while blocks:
        start = blocks.at
        assert blocks.take(1) == b"\xb7"
        stream, position, size, skipped, rank = (blocks.varint() for _ in range(5))
        if rank:
            blocks.varint()
        of_records, of_head = struct.unpack("=II", blocks.take(8))
        assert of_head == checksum(run, blocks.data[start : blocks.at - 4])
        records = blocks.take(size)
        assert of_records == checksum(position + 1, records)
        assert position == positions.get(stream, 0)
        positions[stream] = position + size + skipped
        streams[stream] = streams.get(stream, b"") + records
    return streams.values()


def read_records(stream):
    records, time, count = Reader(stream), 0, 0
    while records:
        head = records.varint()
        head -= head >> 63 << 64
        time += head >> (2 if head & 1 else 1)
        if not head & 1:
            yield END, time, [0] + [records.varint() for _ in range(count)], []
        elif head & 3 == 1:
            yield BEGIN, time, [records.varint()], []
        else:
            kind, numbers_size, texts_size = (records.varint() for _ in range(3))
            encoded, numbers = Reader(records.take(numbers_size)), []
            while encoded:
                numbers.append(encoded.varint())
            if kind == THREAD:
                time, count = numbers[0], numbers[2]
            yield kind, time, numbers, records.take(texts_size).decode().split("\0")[:-1]


def main():
    totals = {}

    def add(name, length, count):
        total = totals.setdefault(name, [0, 0, 0])
        totals[name] = [total[0] + 1, total[1] + length, total[2] + count]

    for stream in read_streams(Path(sys.argv[1]).read_bytes()):
        names, stack = {}, []
        for kind, time, numbers, texts in read_records(stream):
            if kind == NAME:
                names[numbers[0]] = texts[0]
            elif kind == BEGIN:
                stack.append((names[numbers[0]], time))
            elif kind == END:
                name, begin = stack.pop()
                add(name, time - begin, numbers[1])
            elif kind == SLICE:
                add(names[numbers[1]], numbers[3], 0)
    print(json.dumps(totals))


main()
