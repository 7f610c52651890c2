//! `--checklist`, and each chain's verdict on repeats.

use crate::project::{Project, audit, fixture, items, plain};

/// The first function's seven statuses.
fn statuses(run: &crate::project::Run) -> Vec<String> {
    items(&run.json().list("checklist")[0]["points"])
        .iter()
        .map(|point| plain(&point["status"]))
        .collect()
}

const AS_JSON: [&str; 3] = ["--checklist", "--format", "json"];

#[test]
fn a_well_configured_function_meets_every_point() {
    let app = fixture("cases/rules/well-configured-is-quiet");
    assert_eq!(statuses(&audit(&app, &AS_JSON)), ["met"; 7]);
    insta::assert_snapshot!(audit(&app, &["--checklist"]).stdout);
}

#[test]
fn defaults_meet_few() {
    let run = audit(&fixture("cases/rules/async-defaults"), &AS_JSON);
    assert_eq!(
        statuses(&run),
        ["met", "not met", "not met", "met", "not met", "not met", "not met"]
    );
}

#[test]
fn what_is_not_read_is_unknown_and_never_met() {
    let run = Project::sam(
        "\n  Worker: {Type: AWS::Serverless::Function, Properties: {Runtime: java21}}",
    )
    .audit(&AS_JSON);
    assert_eq!(statuses(&run), ["unknown"; 7]);
}

#[test]
fn a_rule_that_is_off_still_decides_its_point() {
    let project = Project::sam(
        "\n  Worker: {Type: AWS::Serverless::Function, Properties: {EventInvokeConfig: {}}}",
    );
    let run =
        project.with("ninefold.toml", "[rules]\nretry-multiplication = \"off\"\n").audit(&AS_JSON);
    assert_eq!(statuses(&run)[1], "not met");
}

#[test]
fn every_chain_says_whether_it_is_safe_to_repeat() {
    let handler = "import boto3\ndef handler(event, context):\n    boto3.client('s3').get_object()\n    \
                   boto3.client('sns').publish(Message='m')\n    boto3.client('ecs').update_service()\n";
    let project =
        Project::sam("\n  Worker: {Type: AWS::Serverless::Function}").with("src/app.py", handler);
    let verdicts: Vec<_> = project
        .json()
        .list("chains")
        .iter()
        .map(|chain| plain(&chain["safe_to_repeat"]["verdict"]))
        .collect();
    assert_eq!(verdicts, ["safe", "unsafe", "unknown"]);
}

#[test]
fn a_default_timeout_is_the_frameworks_own() {
    let service =
        "service: shop\nprovider: {name: aws}\nfunctions: {worker: {handler: app.handler}}\n";
    let report = Project::empty().with("serverless.yml", service).audit(&["--checklist"]).stdout;
    assert!(report.contains("the default timeout of 6 s"), "{report}");
}
