"""Compares the shares of seeded random recordings with those found by looking at every tick."""

import json
import os
import random
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass

MAKE_RECORDINGS = os.path.join(os.path.dirname(__file__), "make_recordings.py")


@dataclass
class Call:
    name: str
    path: tuple  # its row in the tree
    has_ended: bool = False


def begin_call(stack, name):
    outer = [call.path for call in stack if call.name == name]
    parent = stack[-1].path if stack else ()
    stack.append(Call(name, outer[0] if outer else (*parent, name)))


def make_thread(rng, steps, step_count, tick_ms, shortest):
    """Returns the open calls in each tick, and those that never end."""
    ticks, stack = [()] * rng.randrange(40), []
    steps.append(f"thread={len(ticks) * tick_ms}")
    for _ in range(step_count):
        if stack and rng.random() < 0.35 + 0.1 * len(stack):
            stack.pop().has_ended = True
            steps.append("-")
        else:
            begin_call(stack, rng.choice("abc"))
            steps.append("+" + stack[-1].name)
        length = rng.randrange(shortest, 3)
        steps.append(str(length * tick_ms))
        ticks += [tuple(stack)] * length
    for _ in range(len(stack) if rng.random() < 0.7 else 0):
        stack.pop().has_ended = True
        steps.append("-")
    return ticks, tuple(stack)


def make_rank(rng, thread_count, step_count, tick_ms=1, shortest=0):
    """Returns the steps for make_recordings.py, and for each tick the threads' open calls."""
    steps = []
    threads = [make_thread(rng, steps, step_count, tick_ms, shortest) for _ in range(thread_count)]
    length = max(len(ticks) for ticks, _ in threads) + rng.randrange(1, 9)
    steps += ["thread=0", str(length * tick_ms)]
    padded = [ticks + [left_open] * (length - len(ticks)) for ticks, left_open in threads]
    return steps, [[stack for stack in tick if stack] for tick in zip(*padded)]


def record(folder, steps_by_rank):
    count = len(steps_by_rank)
    lines = [f"{folder} {i}/{count} {' '.join(steps)}\n" for i, steps in enumerate(steps_by_rank)]
    subprocess.run([sys.executable, MAKE_RECORDINGS], input="".join(lines), text=True, check=True)


def tally(*arguments):
    return json.loads(subprocess.check_output([os.environ["TALLY"], *arguments, "--json"]))


def expected_shares(ranks, first, last):
    """By a region's name, by a path in the tree, and for the two facts."""
    shares = Counter()
    total = sum(len(ticks[first:last]) for ticks in ranks)
    for ticks in ranks:
        # A call that outlasts the window is known to have filled the rest of it.
        is_cut = last is not None and last < len(ticks)
        for stacks in ticks[first:last]:
            shares["outside_share"] += 0 if stacks else 1 / total
            for stack in stacks:
                part = 1 / len(stacks) / total
                ended = [call for call in stack if call.has_ended or is_cut]
                shares[stack[-1].name if ended else "unfinished_share"] += part
                for path in {call.path for call in ended}:
                    shares[path] += part
    return shares


def reported_shares(*arguments):
    report = tally("report", *arguments)
    shares = Counter({key: report[key] for key in ("outside_share", "unfinished_share")})
    shares.update({row["name"]: row["share"] or 0 for row in report["regions"]})
    assert abs(sum(shares.values()) - 1) < 1e-9, (arguments, shares)
    path = ()
    for row in report["region_tree"]:
        path = (*path[: row["depth"]], row["name"])
        shares[path] = row["inclusive_share"] or 0
    return shares


def check_report(ranks, *arguments, first=0, last=None):
    expected, reported = expected_shares(ranks, first, last), reported_shares(*arguments)
    for key in {*expected, *reported}:
        assert abs(expected[key] - reported[key]) < 1e-6, (arguments, key, expected, reported)


def check_outside_of_b(folder, ranks):
    """The other side of the comparison has no region but b."""
    rows = tally("diff", folder, "only-b", "-e", "time")["changes"]
    reported = next(row["before"] for row in rows if row["kind"] == "outside")
    expected = max(
        sum(all(call.name != "b" for stack in stacks for call in stack) for stacks in ticks)
        for ticks in ranks
    )
    assert abs(reported - expected / 1000) < 1e-9, (folder, expected, reported)


def check_seed(seed):
    rng = random.Random(seed)
    folder = f"seed-{seed}"
    made = [make_rank(rng, rng.choice([1, 2, 3, 7]), 30) for _ in range(rng.randint(1, 3))]
    steps, ranks = zip(*made)
    record(folder, steps)
    check_report(ranks, folder)
    first, last = rng.randrange(20), rng.randrange(21, 90)
    check_report(ranks, folder, f"--from={first}", f"--until={last}", first=first, last=last)
    check_outside_of_b(folder, ranks)


def check_temporary_file():
    """Long ticks take many bytes, so these calls are more than a report keeps in memory."""
    steps, ticks = make_rank(random.Random(0), 70, 2100, tick_ms=150_000_000, shortest=1)
    record("large", [steps])
    check_report([ticks], "large")


record("only-b", [["+b", "1", "-"]])
for each in range(20):
    check_seed(each)
check_temporary_file()
