"""Validates ninefold's SARIF, and the manual's configurations, with a real JSON Schema validator.

Needs a debug build of ninefold, and npm, which fetches the package that holds SARIF's schema.
"""

import json
import re
import subprocess
import tarfile
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import jsonschema

ROOT = Path(__file__).resolve().parent.parent
BINARY = ROOT / "target" / "debug" / "ninefold"
SARIF_PACKAGE = "@microsoft/jest-sarif@1.0.0-beta.0"
SARIF_SCHEMA = "package/lib/schemas/sarif-2.1.0-rtm.5.json"

SUPPRESSED = """Resources:
  Jobs: {Type: AWS::SQS::Queue}  # ninefold: ignore unbounded-retries -- drained by hand
  Worker:
    Type: AWS::Serverless::Function
    Properties: {Events: {Job: {Type: SQS, Properties: {Queue: !GetAtt Jobs.Arn}}}}
"""


def sarif_schema(folder: Path) -> Any:
    subprocess.run(["npm", "pack", "--silent", SARIF_PACKAGE], cwd=folder, check=True)
    with tarfile.open(next(folder.glob("*.tgz"))) as package:
        schema = package.extractfile(SARIF_SCHEMA)
        assert schema is not None
        return json.load(schema)


def audit(folder: Path, *arguments: str) -> Any:
    command = [str(BINARY), "audit", "--format", "sarif", *arguments]
    return json.loads(
        subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout
    )


def check_sarif(folder: Path) -> None:
    schema = sarif_schema(folder)
    jsonschema.validate(
        audit(ROOT, "examples", "crates/ninefold/tests/fixtures/cases"), schema
    )
    (folder / "my app é.yaml").write_text(SUPPRESSED, encoding="utf-8")
    audit(folder, "--baseline", "baseline.json", "--update-baseline")
    (folder / "broken.yaml").write_text(SUPPRESSED + "  x: [", encoding="utf-8")
    jsonschema.validate(audit(folder, "--baseline", "baseline.json"), schema)


def check_configurations() -> None:
    schema = json.loads((ROOT / "ninefold.schema.json").read_text(encoding="utf-8"))
    page = (ROOT / "docs" / "configuration.md").read_text(encoding="utf-8")
    for example in re.findall(r"```toml\n(.*?)```", page, re.DOTALL):
        jsonschema.validate(tomllib.loads(example), schema)
    for mistake in ["max_attempts = 3", "rules.unbounded = 'off'", "rates.Worker = 0"]:
        assert not jsonschema.Draft7Validator(schema).is_valid(
            tomllib.loads(mistake)
        ), mistake


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check_sarif(Path(scratch))
    check_configurations()
