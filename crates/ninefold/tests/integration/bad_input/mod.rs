//! Broken, huge and hostile input gets an answer or a refusal that names the cause.

#[cfg(target_os = "linux")]
mod disk;
mod fuzz;
mod growth;
mod injection;
#[cfg(unix)]
mod outside;
mod saved;

use std::fmt::Write;

use crate::project::{Project, READS_S3, Run, ninefold};

const WORKER: &str =
    "\n  Worker: {Type: AWS::Serverless::Function, Properties: {EventInvokeConfig: {}}}";
const QUEUE: &str = "Resources:\n  Jobs:\n    Type: AWS::SQS::Queue\n";

/// Each command that reads an application and runs none of it, in each of its formats.
const COMMANDS: [&str; 11] = [
    "audit --all --notes",
    "audit --format json",
    "audit --format sarif",
    "audit --notes --format github",
    "audit --notes --format markdown",
    "audit --format html",
    "simulate --events 5",
    "simulate --events 5 --format json",
    "simulate --events 5 --format html",
    "fix",
    "fix --format json",
];

fn run(project: &Project, line: &str) -> Run {
    let words = Vec::from_iter(line.split(' '));
    ninefold(project.path(), words[0], &words[1..])
}

#[track_caller]
fn assert_refused(contents: impl AsRef<[u8]>, message: &str) {
    let run = Project::sam(WORKER).with("bad.yaml", contents).audit(&["--format", "json"]);
    assert!(
        run.status == Some(2) && run.stderr.contains("bad.yaml") && run.stderr.contains(message),
        "{}",
        run.stderr
    );
    assert_eq!(run.json().counts("Worker"), ["9: 9 9 3"], "the rest is still reported");
}

#[test]
fn a_broken_template_is_named_with_its_line_and_cause() {
    let broken = format!("{QUEUE}    Properties: \"open\n");
    assert_refused(&broken, "bad.yaml:4");
    assert_refused(&broken, "quote");
    assert_refused(
        "// a comment\n{\n\"Resources\": {\"Q\": {\"Type\": \"AWS::SQS::Queue\"}}}",
        "bad.yaml:",
    );
}

#[test]
fn each_limit_is_named() {
    assert_refused(
        format!("{QUEUE}    Metadata: {}{}\n", "[".repeat(300), "]".repeat(300)),
        "256 levels",
    );
    assert_refused(format!("{QUEUE}{}", "# padding\n".repeat(3_400_000)), "32 MiB");
    let mut bomb = format!("{QUEUE}Metadata:\n  a0: &a0 x\n");
    for level in 1..30 {
        writeln!(bomb, "  a{level}: &a{level} [*a{0}, *a{0}, *a{0}]", level - 1).unwrap();
    }
    assert_refused(bomb, "a million nodes");
}

#[test]
fn source_is_analysed_as_far_as_it_parses() {
    let report =
        Project::sam(WORKER).with("src/app.py", format!("{READS_S3}\ndef broken(:\n")).json();
    assert_eq!(report.counts("Worker"), ["9: 9 9 3"]);
    let listed = &report.list("not_analysed")[0];
    assert_eq!(
        (&listed["kind"], &listed["file"], &listed["line"]),
        (&"syntax".into(), &"src/app.py".into(), &6.into())
    );
}

/// Functions that each invoke the functions that `callees` names, and fail if one does.
fn invoking(count: usize, callees: impl Fn(usize) -> [usize; 2]) -> Project {
    let mut resources = String::new();
    for index in 0..count {
        let [left, right] = callees(index);
        let variables = format!("{{LEFT: f{left}, RIGHT: f{right}}}");
        let properties =
            format!("{{FunctionName: f{index}, Environment: {{Variables: {variables}}}}}");
        write!(
            resources,
            "\n  F{index}: {{Type: AWS::Serverless::Function, Properties: {properties}}}"
        )
        .expect("a string takes any text");
    }
    let call = |side| {
        format!(
            "    for attempt in range(5):\n        if 'FunctionError' not in functions.invoke(FunctionName=os.environ['{side}']):\n            \
             break\n    else:\n        raise RuntimeError()\n"
        )
    };
    let handler = format!(
        "import boto3, os\nfunctions = boto3.client('lambda')\ndef handler(event, context):\n{}{}",
        call("LEFT"),
        call("RIGHT")
    );
    Project::sam(&resources).with("src/app.py", handler)
}

#[test]
fn a_deep_diamond_is_counted_without_listing_its_paths() {
    let report = invoking(62, |index| [index / 2 * 2 + 2, index / 2 * 2 + 3]).json();
    assert_eq!(report.counts("F4")[0], "75: 75 75 1 assumed", "5 x 5 x 3");
    assert_eq!(report.list("chains")[0]["configured"], u64::MAX, "5^30 saturates");
}

#[test]
fn a_cycle_of_invokes_is_listed() {
    let report = invoking(3, |index| [(index + 1) % 3; 2]).json();
    assert!(
        report
            .list("not_analysed")
            .iter()
            .any(|gap| gap["reason"].as_str().unwrap().contains("cycle"))
    );
}
