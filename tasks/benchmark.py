"""Times `ninefold audit` beside cloudformation-validate and trivy.

Every figure is for a whole process: the median of several runs, taken in turn with the peer's.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARY = ROOT / "target" / "release" / "ninefold"
EXAMPLE = ROOT / "examples" / "orders"

PEER = """
import sys
from cloudformation_validate import CompositeEngine
engine = CompositeEngine()
for path in sys.argv[1:]:
    engine.validate_template(path)
"""

TRIVY_OPTIONS = [
    "--quiet",
    "--skip-check-update",
    "--skip-version-check",
    "--disable-telemetry",
    "--misconfig-scanners=terraform",
]


@dataclass(frozen=True)
class Cost:
    wall_ms: float
    cpu_ms: float
    peak_mib: float


def run_once(command: list[str], statuses: tuple[int, ...]) -> Cost:
    environment = os.environ | {"AWS_EC2_METADATA_DISABLED": "true"}
    discard = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
    started = time.perf_counter()
    process = os.posix_spawn(command[0], command, environment, file_actions=discard)
    _, status, usage = os.wait4(process, 0)
    wall = time.perf_counter() - started
    if os.waitstatus_to_exitcode(status) not in statuses:
        sys.exit(f"{command[0]} failed with status {os.waitstatus_to_exitcode(status)}")
    # Linux counts this script's own memory, about 13 MiB, as the least that a child used.
    peak = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return Cost(wall * 1000, (usage.ru_utime + usage.ru_stime) * 1000, peak)


def median(costs: list[Cost]) -> Cost:
    return Cost(
        statistics.median(cost.wall_ms for cost in costs),
        statistics.median(cost.cpu_ms for cost in costs),
        statistics.median(cost.peak_mib for cost in costs),
    )


def validate(templates: list[Path]) -> list[str]:
    return [sys.executable, "-c", PEER, *map(str, templates)]


def trivy(repository: Path) -> list[str]:
    program = shutil.which("trivy") or sys.exit("--terraform needs trivy on the PATH")
    return [program, "config", *TRIVY_OPTIONS, str(repository)]


def compare(name: str, path: Path, peer_command: list[str], runs: int) -> None:
    ours, theirs = [], []
    for _ in range(runs):
        # Status 2 is a broken template, which real repositories have.
        ours.append(run_once([str(BINARY), "audit", str(path)], (0, 1, 2)))
        if peer_command:
            theirs.append(run_once(peer_command, (0,)))
    own = median(ours)
    row = f"| {name} | {own.wall_ms:,.1f} ms | {own.cpu_ms:,.1f} ms | {own.peak_mib:.0f} MiB |"
    if theirs:
        peer = median(theirs)
        ratio = peer.cpu_ms / own.cpu_ms
        print(f"{row} {peer.cpu_ms:,.0f} ms, {peer.peak_mib:.0f} MiB | {ratio:.0f} x |")
    else:
        print(f"{row} | |")


def compare_terraform(repository: Path, runs: int) -> None:
    # Examples call remote modules, which trivy would download.
    left_out = shutil.ignore_patterns(".git", "examples")
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(repository, Path(folder) / "checkout", ignore=left_out)
        compare(f"{repository.name}, without examples", copy, trivy(copy), runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--templates", type=Path, help="a folder of YAML templates")
    parser.add_argument(
        "--repository", type=Path, action="append", default=[], help="a checkout"
    )
    parser.add_argument("--terraform", type=Path, help="a checkout, for trivy too")
    parser.add_argument("--runs", type=int, default=9)
    arguments = parser.parse_args()
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)

    print("| Input | Wall | CPU | Peak | Peer | Less CPU |")
    print("|---|---|---|---|---|---|")
    peer = validate([EXAMPLE / "template.yaml"])
    compare("`examples/orders`", EXAMPLE, peer, arguments.runs)
    if arguments.templates:
        templates = sorted(arguments.templates.glob("*.yaml"))
        name = f"{len(templates)} templates"
        compare(name, arguments.templates, validate(templates), arguments.runs)
    if arguments.terraform:
        compare_terraform(arguments.terraform, arguments.runs)
    for repository in arguments.repository:
        compare(repository.name, repository, [], arguments.runs)


if __name__ == "__main__":
    main()
