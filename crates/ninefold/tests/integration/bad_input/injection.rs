//! Text from the input stays text, in every format and message.

use super::{COMMANDS, WORKER, run};
use crate::project::{Project, READS_S3, plain};

/// Aimed at a terminal, three CI runners, Markdown, Mermaid and HTML.
const ATTACK: &str = "::error::EVIL\x1b[2J\u{9b}2J\u{202e}\r::warning::EVIL\n::stop-commands::EVIL ##[error]EVIL \
    ##vso[task.complete]##teamcity[x] <img src=x> ![a](b) \"]-->x ``` |";

#[track_caller]
pub(super) fn assert_inert(printed: &str, is_markup: bool) {
    for acting in ["\x1b[2J", "\u{9b}", "\u{202e}", "##[", "##vso[", "##teamcity["] {
        assert!(!printed.contains(acting), "{acting:?} is in {printed}");
    }
    for line in printed.split(['\r', '\n']).map(str::trim_start) {
        let is_ours = line.split(' ').nth(1).is_some_and(|it| it.starts_with("title=ninefold"));
        assert!(
            is_ours || !["::error", "::warning", "::stop"].iter().any(|it| line.starts_with(it)),
            "{line}"
        );
    }
    assert!(!(is_markup && printed.replace("\\<", "").contains("<img")), "{printed}");
}

/// As JSON, YAML and TOML all take it.
fn quoted() -> String {
    serde_json::Value::from(ATTACK).to_string().replace('\u{9b}', "\\u009b")
}

fn attacked() -> Project {
    let quoted = quoted();
    let comment = "##[error]EVIL \u{9b}2J \x1b[2J \u{202e} <img src=x>";
    let resources = format!(
        "
  {quoted}: # ##[error]EVIL
    Type: AWS::Serverless::Function
    Properties:
      Description: >
        ::error::EVIL
      Events: {{{quoted}: {{Type: Schedule}}}}
  Flow:
    Type: AWS::Serverless::StateMachine
    Metadata: {{ninefold: {{ignore: [{{rule: {quoted}, reason: x}}, {{rule: retry-multiplication, reason: {quoted}}}]}}}}
    Properties:
      Definition:
        States: {{{quoted}: {{Type: Task, Resource: 'arn:aws:states:::sqs:sendMessage', Retry: [{{ErrorEquals: [States.ALL, {quoted}], MaxAttempts: 4}}]}}}}
  Gone: {{Type: AWS::Serverless::Function, Properties: {{Handler: {quoted}, Runtime: {quoted}, CodeUri: {quoted}}}}}"
    );
    Project::sam(&resources).with("src/app.py", format!("{} # {comment}\n", READS_S3.trim_end()))
}

#[test]
fn no_report_acts() {
    let mut project =
        attacked().with("broken.yaml", "Resources:\n  AWS::X: [ \u{9b}2J ##[error]EVIL \x1b[2J");
    if cfg!(unix) {
        project = project.with(&format!("{ATTACK}/t.yaml"), format!("Resources:{WORKER}"));
    }
    for line in COMMANDS.into_iter().chain(["audit --checklist", "audit --sdk-upgrade"]) {
        for colour in ["always", "never"] {
            let run = run(&project, &format!("{line} --color {colour}"));
            assert!(run.stdout.contains("EVIL"), "{line}: {run:?}");
            assert_inert(&run.stdout, line.ends_with("html") || line.ends_with("markdown"));
            assert_inert(&run.stderr, false);
        }
    }
}

#[test]
fn no_error_acts() {
    let quoted = quoted();
    for (line, name, text) in [
        ("audit", "ninefold.toml", format!("{quoted} = 1")),
        ("fix", "ninefold.toml", format!("rates.{quoted} = 1")),
        (
            "audit --quotas q",
            "q",
            format!("{{\"Quotas\": [{{\"QuotaCode\": {quoted}, \"Value\": -1}}]}}"),
        ),
        ("audit --baseline b", "b", format!("{{\"version\": {quoted}}}")),
        ("simulate --function none", "a", String::new()),
    ] {
        let run = run(&attacked().with(name, text), line);
        assert!(run.status == Some(2) && run.stderr.contains("EVIL"), "{run:?}");
        assert_inert(&run.stderr, false);
    }
}

#[test]
fn json_keeps_the_text_whole() {
    assert!(attacked().json().list("chains").iter().any(|chain| chain["caller"] == ATTACK));
}

#[test]
fn a_path_with_spaces_and_accents_is_spelt_as_each_format_asks() {
    let project = Project::empty().with("mon café, 50%/é.yaml", format!("Resources:{WORKER}"));
    let sarif = run(&project, "audit --format sarif").json().0;
    assert_eq!(
        plain(
            &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]
                ["uri"]
        ),
        "mon%20caf%C3%A9%2C%2050%25/%C3%A9.yaml"
    );
    for (line, spelt) in [
        ("audit --notes --format github", "file=mon café%2C 50%25/é.yaml,line=2::"),
        ("audit --format json", "\"mon café, 50%/é.yaml\""),
        ("audit --notes --format markdown", "mon café, 50%/é.yaml:2"),
        ("audit --format html", "mon café, 50%&#x2f;é.yaml:2"),
        ("audit --notes", "--> mon café, 50%/é.yaml:2"),
    ] {
        let printed = run(&project, line).stdout;
        assert!(printed.contains(spelt), "{line}: {printed}");
    }
    std::fs::write(project.path().join("diff"), run(&project, "fix").stdout).unwrap();
    let mut git = std::process::Command::new("git");
    assert!(
        git.current_dir(project.path()).args(["apply", "diff"]).status().expect("git").success()
    );
}
