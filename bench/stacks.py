"""stacks.py BUILD [TURNS]: tally record beside perf record --call-graph dwarf, at the same rate."""

import json
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent
BIN = Path(sys.argv[1]).resolve() / "bin"
TURNS = int(sys.argv[2]) if len(sys.argv) > 2 else 5
TALLY = str(BIN / "tally")
RATE = 97
CORES = len(os.sched_getaffinity(0))
PERF = ["perf", "record", "-q", "-N", "-e", "task-clock", "-F", str(RATE), "--call-graph", "dwarf"]
RECORDERS: dict[str, list[str]] = {
    "alone": [],
    "tally": [TALLY, "record", "-o", "run", "--"],
    "perf": [*PERF, "-o", "perf.data", "--"],
}
PYTHON_PROGRAM = """
import ast, inspect, json, re, argparse
text = inspect.getsource(argparse)
for _ in range(270):
    json.loads(json.dumps(re.findall(r"\\w+", ast.unparse(ast.parse(text)))))
"""
missed: list[str] = []


def output_of(command: list[str]) -> str:
    return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)


def recorded(recorder: str, script: str) -> str:
    shutil.rmtree("run", ignore_errors=True)
    return output_of([*RECORDERS[recorder], "bash", "-c", script])


def on_every_core(script: str) -> str:
    return f"for i in $(seq {CORES}); do {script} & done; wait"


def judge(text: str, is_met: bool) -> None:
    print(f"  {text}{'' if is_met else ': missed'}", flush=True)
    if not is_met:
        missed.append(text)


def measure_gaps() -> None:
    """The time that is taken from a program, which is steadier than its speed."""
    shares: dict[str, list[float]] = {name: [] for name in RECORDERS}
    for _ in range(TURNS):
        for name, values in shares.items():
            lines = recorded(name, on_every_core(f"{BIN}/gaps 2")).split()
            values.append(statistics.mean(map(float, lines)))
    alone, tally, perf = (statistics.median(values) for values in shares.values())
    print("== Time taken from a program on every core")
    judge(f"Tally {tally - alone:.2%}, perf {perf - alone:.2%} (target: 1%)", tally - alone <= 0.01)


def start_on_core(core: int, recorder: str, script: str) -> "subprocess.Popen[str]":
    """It prints the CPU time of the recorder's processes before the program, in nanoseconds, then
    the program's in seconds, and then the recorder's again."""
    folder = Path(tempfile.mkdtemp(dir="."))
    for name in ("in.melt", "program.py", "deep"):
        (folder / name).symlink_to(Path(name).resolve())
    family = "$PPID $(</proc/$PPID/task/$PPID/children)" if RECORDERS[recorder] else ""
    show = "for p in $family; do ((p == $$)) || cut -d ' ' -f 1 /proc/$p/task/*/schedstat; done"
    timed = f"TIMEFORMAT='%3U %3S'; {{ time {script}; }} 2>&1"
    whole = f'family="{family}"; {show} | xargs; {timed}; {show} | xargs'
    command = ["taskset", "-c", str(core), *RECORDERS[recorder], "bash", "-c", whole]
    return subprocess.Popen(command, cwd=folder, text=True, stdout=subprocess.PIPE)


def cpu_seconds(process: "subprocess.Popen[str]") -> tuple[float, float]:
    """The program's, and the recorder's meanwhile."""
    before, program, after = (
        sum(map(float, line.split())) for line in process.communicate()[0].splitlines()
    )
    return program, (after - before) / 1e9


def program_slow_downs(recorder: str, script: str) -> list[float]:
    """On each core a recorded copy runs beside a bare one, so both meet the same changes of the
    machine's speed."""
    pairs = [
        [start_on_core(core, name, script) for name in (recorder, "alone")]
        for core in os.sched_getaffinity(0)
    ]
    return [cpu_seconds(watched)[0] / cpu_seconds(bare)[0] - 1 for watched, bare in pairs]


def recorder_shares(recorder: str, script: str) -> list[float]:
    """With every core busy, a recorder's CPU time is taken from the program. Here no core is
    shared, since that would double the recorder's wakes for the same work."""
    runs = [start_on_core(core, recorder, script) for core in os.sched_getaffinity(0)]
    return [own / program for program, own in map(cpu_seconds, runs)]


def measure_slow_down(script: str) -> None:
    totals, texts = {}, []
    for recorder, turns in (("tally", TURNS), ("perf", math.ceil(TURNS / 2))):
        values = [value for _ in range(turns) for value in program_slow_downs(recorder, script)]
        error = 2 * statistics.stdev(values) / math.sqrt(len(values))
        own = statistics.mean(recorder_shares(recorder, script))
        totals[recorder] = statistics.mean(values) + own
        texts.append(f"{recorder} {totals[recorder]:.2%} +-{error:.2%}, {own:.2%} of it its own")
    judge(f"slow-down: {'; '.join(texts)} (target: 1%)", totals["tally"] <= 0.01)


def seconds_to_report(recorder: str, script: str, report: list[str]) -> float:
    """From the program's end."""
    end_ns = int(recorded(recorder, f"{script}; date +%s%N"))
    output_of(report)
    return (time.time_ns() - end_ns) / 1e9


def read_perf_stacks() -> list[list[str]]:
    """Each stack's frames in user space, the innermost first."""
    text = output_of(["perf", "script", "--inline", "--max-stack", "4096", "-F", "ip,sym,dso"])
    stacks = []
    for sample in text.split("\n\n"):
        frames = re.findall(r"^\s*(?!ffffffff[89a-f])\w+ (.*) \(", sample, re.MULTILINE)
        if frames:
            stacks.append(frames)
    return stacks


def bare_name(name: str) -> str:
    """Perf leaves out parameters and return types, and has libc's inner names."""
    name = name.replace("(anonymous namespace)", "")
    while (shorter := re.sub(r"<[^<>]*>", "", name)) != name:
        name = shorter
    name = re.sub(r"[(.@].*", "", name).split()[-1]
    return re.sub(r"^(__GI_)?_*(libc_)?c?(?=free$|.)", "", name.split("::")[-1])


def compare_shares(perf_stacks: list[list[str]], report: dict[str, Any]) -> None:
    theirs = Counter(bare_name(stack[0]) for stack in perf_stacks)
    ours: dict[str, float] = defaultdict(float)
    for function in report["functions"]:
        ours[bare_name(function["name"])] += function["share"]
    del theirs["[unknown]"]
    worst = 0.0
    for name, count in theirs.most_common(10):
        their_share, our_share = count / len(perf_stacks), ours[name]
        share = (their_share + our_share) / 2
        error = math.sqrt(share * (1 - share) * (1 / len(perf_stacks) + 1 / report["samples"]))
        worst = max(worst, abs(their_share - our_share) / error)
    judge(f"the ten hottest differ by at most {worst:.1f} standard errors (target: 3)", worst <= 3)


def compare(title: str, script: str) -> None:
    print(f"== {title}")
    perf_report = ["perf", "report", "--stdio", "--inline"]
    perf_s = seconds_to_report("perf", script, perf_report)
    own_s = seconds_to_report("tally", script, [TALLY, "report", "run"])
    text = f"from the end to a report: Tally {own_s:.2f} s, perf {perf_s:.2f} s (target: a fifth)"
    judge(text, own_s <= perf_s / 5)

    # Both sample one run, so that only the sampling differs.
    shutil.rmtree("run")
    with subprocess.Popen(["bash", "-c", f"read; exec {script}"], stdin=subprocess.PIPE) as program:
        attached = [
            subprocess.Popen([TALLY, "record", "-o", "run", "-p", str(program.pid)]),
            subprocess.Popen([*PERF, "-o", "perf.data", "-p", str(program.pid)]),
        ]
        time.sleep(1)
        program.communicate(b"\n")
    for recorder in attached:
        recorder.wait()

    report = json.loads(output_of([TALLY, "report", "--json", "run"]))
    stacks = read_perf_stacks()
    own_size = os.path.getsize("run/rank-00000.tally") / report["samples"]
    perf_size = os.path.getsize("perf.data") / len(stacks)
    text = f"bytes a sample: Tally {own_size:.0f}, perf {perf_size:.0f} (target: a fiftieth)"
    judge(f"{text}, of {report['samples']} samples", own_size <= perf_size / 50)

    entries = {"__libc_start_call_main", "start_thread", "_dl_start", "_dl_init"}
    whole = statistics.mean(not entries.isdisjoint(stack) for stack in stacks)
    own_whole = report["complete_stacks"]
    text = f"whole stacks: Tally {own_whole:.2%}, perf {whole:.2%} (target: 99%, and perf's)"
    judge(text, own_whole >= max(0.99, whole))
    compare_shares(stacks, report)
    measure_slow_down(script)


def measure_nothing() -> None:
    medians = {}
    for name in ("tally", "perf"):
        times = []
        for _ in range(TURNS):
            shutil.rmtree("run", ignore_errors=True)
            start = time.perf_counter()
            output_of([*RECORDERS[name], "true"])
            times.append(time.perf_counter() - start)
        medians[name] = statistics.median(times) * 1000
    print("== A command that does nothing")
    text = f"Tally {medians['tally']:.0f} ms, perf {medians['perf']:.0f} ms (target: 30 ms)"
    judge(text, medians["tally"] < 30)


def main() -> int:
    melt = Path("/usr/share/lammps/examples/melt/in.melt").read_text()
    Path("in.melt").write_text(re.sub(r"^run.*", "run 6000", melt, flags=re.MULTILINE))
    Path("program.py").write_text(PYTHON_PROGRAM)
    subprocess.check_call(["g++", "-O2", "-g", "-o", "deep", BENCH / "deep.cpp"])
    measure_nothing()
    measure_gaps()
    compare("LAMMPS, melt", "lmp -in in.melt -log none -screen none")
    compare("Python", "/usr/bin/python3 program.py")
    compare("Deep C++", "./deep 90000 >/dev/null")
    return 1 if missed else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.exit(main())
