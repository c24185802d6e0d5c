"""mpi.py BUILD [TURNS]: the cost of recording MPI beside EZTrace's, and whether the two agree."""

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
from collections import Counter
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(sys.argv[1]).resolve() / "bin"
TALLY = str(BIN / "tally")
TURNS = int(sys.argv[2]) if len(sys.argv) > 2 else 9
ROUNDS = 500_000
LAMMPS = ["lmp", "-in", "in.melt", "-log", "none"]
missed: list[str] = []


def output_of(command: list[str]) -> str:
    return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)


def judge(text: str, is_met: bool) -> None:
    print(f"  {text}{'' if is_met else ': missed'}", flush=True)
    if not is_met:
        missed.append(text)


def launch(mpi: str, tool: str, command: list[str]) -> str:
    """A tool writes into a folder of its own name."""
    prefixes: dict[str, list[str]] = {
        "alone": [],
        "tally": [TALLY, "record", "-o", "tally", "--"],
        "eztrace": ["eztrace", "-t", mpi, "-o", "eztrace"],
    }
    shutil.rmtree(tool, ignore_errors=True)
    os.mkdir(tool)
    return output_of([f"mpirun.{mpi}", "-np", "2", *prefixes[tool], *command])


def size_of(folder: str) -> int:
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())


def report() -> dict[str, Any]:
    return dict(json.loads(output_of([TALLY, "report", "--json", "tally"])))


def measure_ping_pong(mpi: str) -> None:
    source = ROOT / "tests/adapters/mpi/ping_pong.c"
    subprocess.check_call([f"mpicc.{mpi}", "-O2", "-o", f"ping_pong.{mpi}", source])
    times: dict[str, list[float]] = {"alone": [], "tally": [], "eztrace": []}
    for _ in range(TURNS):
        for tool, values in times.items():
            values.append(float(launch(mpi, tool, [f"./ping_pong.{mpi}", str(ROUNDS)])))
    alone, tally, eztrace = (statistics.median(values) for values in times.values())
    print(f"== An 8-byte ping-pong under {mpi}, which takes {alone:.0f} ns one way")
    text = f"added: Tally {tally - alone:.0f} ns, EZTrace {eztrace - alone:.0f} ns (target: half)"
    judge(text, tally - alone <= (eztrace - alone) / 2)
    own, theirs = (size_of(tool) / (4 * ROUNDS) for tool in ("tally", "eztrace"))
    judge(f"bytes a call: Tally {own:.1f}, EZTrace {theirs:.1f} (target: half)", own <= theirs / 2)


def time_report(title: str, calls: int, events: int) -> None:
    seconds = []
    for _ in range(min(TURNS, 5)):
        start = time.perf_counter()
        output_of(["/usr/bin/time", "-o", "peak", "-f", "%M", TALLY, "report", "tally"])
        seconds.append(time.perf_counter() - start)
    millions = statistics.median(seconds) * 1e6
    peak = int(Path("peak").read_text()) / 1000
    text = f"{events / millions:.1f} million events or {calls / millions:.1f} million calls"
    judge(f"{title}, {calls} calls: {text} a second, in {peak:.0f} MB", events / millions >= 10)


def measure_analysis() -> None:
    """Events are counted as OTF2 has them: a call's entry and exit, and each thing that it does."""
    print("== Reports (target: ten million events a second, in memory that does not grow)")
    for rounds in (ROUNDS, 10 * ROUNDS):
        launch("openmpi", "tally", ["./ping_pong.openmpi", str(rounds)])
        time_report("ping-pong", 4 * rounds, 12 * rounds)
    for ranks in (16, 1000, 10000):
        steps = 1_000_000 // ranks
        shutil.rmtree("tally")
        os.mkdir("tally")
        subprocess.check_call([str(BIN / "halo"), "tally", str(ranks), str(steps)])
        time_report(f"stencil on {ranks} ranks", 6 * ranks * steps, 22 * ranks * steps)


def loop_seconds(text: str) -> float:
    return float(re.findall(r"Loop time of (\S+)", text)[0])


def measure_lammps() -> None:
    """Many turns, in both orders, since a machine's speed drifts within seconds."""
    ratios = []
    for turn in range(8 * TURNS):
        tools = ("alone", "tally") if turn % 2 else ("tally", "alone")
        seconds = {tool: loop_seconds(launch("openmpi", tool, LAMMPS)) for tool in tools}
        ratios.append(seconds["tally"] / seconds["alone"] - 1)
    mean, error = statistics.mean(ratios), 2 * statistics.stdev(ratios) / math.sqrt(len(ratios))
    print("== LAMMPS, melt, on two ranks")
    judge(f"slow-down with stacks: {mean:.1%} +-{error:.1%} (target: 2%)", mean <= 0.02)


def compare_with_lammps() -> None:
    """LAMMPS's Comm is MPI and the packing of its buffers, which the samples give."""
    table = launch("openmpi", "tally", LAMMPS)
    theirs = 2 * float(re.findall(r"^Comm +\| \S+ +\| (\S+)", table, re.MULTILINE)[0])
    run = report()
    calls = sum(row["time"] for row in run["mpi_by_site"] if "::Comm" in (row["function"] or ""))
    pattern = re.compile(r"::Comm|::(un)?pack_|::pbc")
    packing = sum(row["self"] for row in run["functions"] if pattern.search(row["name"]))
    text = (
        f"its Comm {theirs:.3f} s; Tally: {calls:.3f} s in MPI, {packing:.3f} s sampled in packing"
    )
    judge(text, calls <= 1.02 * theirs and abs(calls + packing - theirs) <= 0.25 * theirs)


def compare_with_eztrace() -> None:
    launch("openmpi", "eztrace", LAMMPS)
    events = output_of(["otf2-print", str(next(Path("eztrace").rglob("*.otf2")))])
    calls = Counter(re.findall(r'^ENTER .*Region: "(MPI_\w+)"', events, re.MULTILINE))
    sent = sum(map(int, re.findall(r"^MPI_SEND .*Length: (\d+)", events, re.MULTILINE)))
    rows = {row["name"]: row for row in report()["mpi"]}
    own_calls = {name: row["calls"] for name, row in rows.items()}
    text = f"calls: Tally {sum(own_calls.values())}, EZTrace {sum(calls.values())}, name by name"
    judge(text, own_calls == calls)
    own_sent = rows["MPI_Send"]["bytes"]
    judge(f"bytes of MPI_Send: Tally {own_sent}, EZTrace {sent}", own_sent == sent)


def main() -> int:
    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    melt = Path("/usr/share/lammps/examples/melt/in.melt").read_text()
    Path("in.melt").write_text(re.sub(r"^run.*", "run 3000", melt, flags=re.MULTILINE))
    measure_ping_pong("openmpi")
    measure_ping_pong("mpich")
    measure_analysis()
    measure_lammps()
    compare_with_lammps()
    compare_with_eztrace()
    return 1 if missed else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.exit(main())
