"""Times every command and output format on the example, and on applications of two sizes.

Each cell is a whole process's median CPU time and peak memory. "x" is the large application's
time over the small one's: 10 or less means that it grows in step.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmark import BINARY, EXAMPLE, ROOT, Cost, median, run_once

SAM = """
  Worker{index}:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: python3.13
      CodeUri: worker{index}/
      Handler: app.handler
      Timeout: 30
      Events:
        Paid:
          Type: EventBridgeRule
          Properties:
            Pattern: {{source: [shop]}}"""

TERRAFORM = """
resource "aws_iam_role" "Worker{index}" {{
  assume_role_policy = "{{}}"
}}
resource "aws_lambda_function" "Worker{index}" {{
  runtime  = "python3.13"
  filename = "worker{index}.zip"
  handler  = "app.handler"
  role     = aws_iam_role.Worker{index}.arn
  timeout  = 30
}}
resource "aws_sqs_queue" "jobs{index}" {{
  visibility_timeout_seconds = 60
}}
resource "aws_lambda_event_source_mapping" "jobs{index}" {{
  event_source_arn = aws_sqs_queue.jobs{index}.arn
  function_name    = aws_lambda_function.Worker{index}.arn
}}
"""

HANDLER = """import boto3

table = boto3.resource("dynamodb").Table("orders")


def handler(event, context):
    for attempt in range(3):
        try:
            return table.put_item(Item={"id": "1"})
        except Exception:
            if attempt == 2:
                raise
"""

FILES_IN_A_SERVICE = 10
COMMANDS = [
    *(
        f"audit --format {it}"
        for it in ["text", "json", "sarif", "github", "markdown", "html"]
    ),
    "audit --all --notes",
    "audit --checklist",
    "audit --sdk-upgrade",
    "audit --baseline {baseline} --update-baseline",
    "audit --baseline {baseline}",
    "fix",
    "fix --format json",
    *(f"simulate --format {it}" for it in ("text", "json", "html")),
    "simulate --against-fix",
    "probe --function {function} --first 1",
    "explain retry-multiplication",
]


def write_functions(folder: Path, name: str, text: str, indexes: range) -> None:
    folder.mkdir(exist_ok=True)
    # With the table, 500 functions are past CloudFormation's limit, as 5,000 are. At the
    # limit, `fix` would add nothing.
    table = "Resources:\n  Orders: {Type: AWS::Serverless::SimpleTable}"
    head = table if text == SAM else ""
    body = "".join(text.format(index=index) for index in indexes)
    (folder / name).write_text(f"{head}{body}\n")
    (folder / "requirements.txt").write_text("boto3==1.45.11\n")
    for index in indexes:
        (folder / f"worker{index}").mkdir()
        (folder / f"worker{index}" / "app.py").write_text(HANDLER)


def one_template(folder: Path, functions: int) -> None:
    write_functions(folder, "template.yaml", SAM, range(functions))


def one_module(folder: Path, functions: int) -> None:
    write_functions(folder, "main.tf", TERRAFORM, range(functions))


def services(folder: Path, files: int) -> None:
    functions = FILES_IN_A_SERVICE - 2
    for at in range(files // FILES_IN_A_SERVICE):
        indexes = range(at * functions, (at + 1) * functions)
        write_functions(folder / f"service{at}", "template.yaml", SAM, indexes)


SHAPES: list[tuple[str, Callable[[Path, int], None], int]] = [
    ("functions", one_template, 500),
    ("Terraform functions", one_module, 500),
    ("files", services, 1_000),
]


def measure(binary: Path, command: str, folder: Path, runs: int) -> Cost:
    function = "Ship" if folder.name == EXAMPLE.name else "Worker0"
    words = command.format(baseline="../baseline.json", function=function).split()
    os.chdir(folder)
    return median([run_once([str(binary), *words], (0, 1)) for _ in range(runs)])


def cell(cost: Cost) -> str:
    return f"{cost.cpu_ms:,.0f} ms, {cost.peak_mib:.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, help="in place of a new release build")
    parser.add_argument("--only", default="", help="the commands that have this text")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    if not arguments.binary:
        subprocess.run(["cargo", "build", "-r", "--locked"], cwd=ROOT, check=True)
    binary = (arguments.binary or BINARY).resolve()
    # The probe runs the `python3` on the PATH, which must have boto3 as this one does.
    os.environ["PATH"] = (
        f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    )

    with tempfile.TemporaryDirectory() as scratch:
        example = shutil.copytree(EXAMPLE, Path(scratch) / "example" / EXAMPLE.name)
        heads, pairs = ["Command", "Example"], []
        for noun, generate, size in SHAPES:
            pairs.append([Path(scratch) / f"{noun}{it}" / "app" for it in (1, 10)])
            for folder, count in zip(pairs[-1], (size, size * 10), strict=True):
                folder.mkdir(parents=True)
                generate(folder, count)
            heads += [f"{size:,} {noun}", f"{size * 10:,}", "x"]
        print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
        for command in (it for it in COMMANDS if arguments.only in it):
            cells = [f"`{command.format(baseline='FILE', function='NAME')}`"]
            cells.append(cell(measure(binary, command, example, arguments.runs)))
            for pair in pairs:
                few, many = (
                    measure(binary, command, it, arguments.runs) for it in pair
                )
                cells += [cell(few), cell(many), f"{many.cpu_ms / few.cpu_ms:.0f}"]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
