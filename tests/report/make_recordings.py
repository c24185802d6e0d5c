"""Writes recordings whose times and counts are known exactly, in version 1 of the format.

Each line of standard input is one rank: FOLDER RANK/RANKS STEP...

  +NAME, -       begin a region, and end the innermost
  NUMBER         that many milliseconds pass
  faults=N       that many page faults, or of the event $EVENT
  thread=MS      a new thread goes on from that time
  status=N       the command's exit status
"""

import os
import struct
import sys
import zlib

BLOCK_SIZE = 65536
EARLIEST_START_NS = 1_700_000_000 * 10**9
THREAD, COLUMN, BEGIN, END, SAMPLE, FINISH = 1, 2, 3, 4, 5, 8
EVENT = os.environb.get(b"EVENT", b"page-faults")
UNIT = b"ns" if EVENT == b"task-clock" else b""
MASK = 2**64 - 1


def check(seed, data):
    state = 0
    for word in (seed, *struct.unpack(f"<{len(data) // 8}Q", data)):
        state = (((state << 29 | state >> 35) ^ word) * 0x9E3779B97F4A7C15) & MASK
    return state >> 32


class Block:
    """All the records of one thread."""

    def __init__(self, thread):
        self.index = thread + 1
        self.records = b""
        self.add(THREAD, struct.pack("<4I", thread, 100, 100 + thread, 0) + b"app\0")
        self.add(COLUMN, struct.pack("<Qd", 0, 1.0) + EVENT + b"\0" + UNIT + b"\0")

    def add(self, kind, data):
        data += bytes(-len(data) % 8)
        shape = len(data) // 8 << 16 | kind
        seed = self.index << 32 ^ 1 ^ shape << 16
        self.records += struct.pack("<Q", check(seed, data) << 32 | shape) + data

    def pack(self):
        words = len(self.records) // 8
        return struct.pack("<QQII", self.index, 0, words, ~words & 0xFFFFFFFF) + self.records


def run_steps(start, steps):
    blocks = [Block(0), Block(1)]
    now = end = start
    faults = status = 0
    faults_at_begins = []
    for step in steps:
        key, _, value = step.partition("=")
        if step.startswith("+"):
            blocks[-1].add(BEGIN, struct.pack("<q", now) + step[1:].encode() + b"\0")
            faults_at_begins.append(faults)
        elif step == "-":
            blocks[-1].add(END, struct.pack("<3q", now, 0, faults - faults_at_begins.pop()))
        elif key == "faults":
            faults += int(value)
        elif key == "thread":
            blocks.append(Block(len(blocks)))
            now = start + int(value) * 10**6
        elif key == "status":
            status = int(value)
        else:
            now += round(float(step) * 10**6)
            end = max(end, now)
    blocks[0].add(SAMPLE, struct.pack("<4q", end - start, end, 0, faults))
    blocks[0].add(FINISH, struct.pack("<2q", end, status))
    return blocks


def write_rank(folder, place, steps):
    rank, rank_count = map(int, place.split("/"))
    # Runs that start at the same moment would be taken for copies of one.
    start = EARLIEST_START_NS + zlib.crc32(os.fsencode(folder))
    blocks = run_steps(start, steps)
    facts = struct.pack("<Qiiqq40s72s368s", 1, rank, rank_count, start, 0, b"b", b"node", b"app")
    counts = struct.pack("<4I", len(blocks) + 1, len(blocks), len(blocks), 0)
    os.makedirs(folder, exist_ok=True)
    with open(f"{folder}/rank-{rank:05}.tally", "wb") as file:
        file.write(b"TALLYREC" + struct.pack("<II", 1, check(1, facts)) + facts + counts)
        for block in blocks:
            file.seek(block.index * BLOCK_SIZE)
            file.write(block.pack())
        file.truncate((len(blocks) + 1) * BLOCK_SIZE)


for line in sys.stdin:
    words = line.split()
    write_rank(words[0], words[1], words[2:])
