//! Serverless Framework services, against what the real framework makes of one.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use ninefold_test_servers::install::run;
use serde_json::Value;

use crate::fixing::{fix, warnings};
use crate::npm::installed;
use crate::project::{Json, Project, READS_S3, audit, items, plain};

/// The template that `serverless package` writes, pointed back at the source.
fn packaged(app: &Path) -> Project {
    let framework = "node_modules/serverless/bin/serverless.js";
    run(Command::new("node").args([framework, "package"]).current_dir(app).env("HOME", app).envs(
        [
            ("SLS_TELEMETRY_DISABLED", "1"),
            ("SLS_NOTIFICATIONS_MODE", "off"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("AWS_ACCESS_KEY_ID", "dummy"),
            ("AWS_SECRET_ACCESS_KEY", "dummy"),
            ("AWS_ENDPOINT_URL", "http://127.0.0.1:9"),
        ],
    ));
    let read = |path| fs::read(app.join(path)).expect("a file");
    let written = read(".serverless/cloudformation-template-update-stack.json");
    let mut template: Value = serde_json::from_slice(&written).expect("JSON");
    for resource in template["Resources"].as_object_mut().expect("resources").values_mut() {
        if resource["Type"] == "AWS::Lambda::Function" {
            resource["Properties"]["Code"] = ".".into();
        }
    }
    Project::empty()
        .with("template.json", format!("{template:#}"))
        .with("src/app.py", read("src/app.py"))
        .with("requirements.txt", read("requirements.txt"))
}

/// A function's or a state machine's key, from itself or from its logical id.
fn key(name: &Value) -> String {
    let name = plain(name).replace("StepFunctionsStateMachine", "");
    name.trim_end_matches("LambdaFunction").replace("Dash", "-").to_lowercase()
}

fn chains(report: &Json) -> BTreeSet<String> {
    let fields = |list: &Value, keys: &[&str]| -> Vec<String> {
        items(list).iter().flat_map(|item| keys.iter().map(|key| plain(&item[key]))).collect()
    };
    let brief = |chain: &Value| {
        let counts =
            ["operation", "configured", "reachable", "assumed"].map(|it| plain(&chain[it]));
        let layers = fields(&chain["layers"], &["owner", "attempts", "backoff"]);
        let timeouts = fields(&chain["timeouts"], &["owner", "seconds"]);
        format!("{} {counts:?} {layers:?} {timeouts:?}", key(&chain["caller"]))
    };
    report.list("chains").iter().map(brief).collect()
}

/// Functions that share a setting in the service each have their own in the template, so a finding
/// counts once for each resource.
fn findings(report: &Json) -> Vec<String> {
    let each = |finding: &Value| {
        let brief = format!("{} {}", plain(&finding["rule"]), plain(&finding["level"]));
        vec![brief; items(&finding["resources"]).len()]
    };
    let mut found: Vec<_> = report.list("findings").iter().flat_map(each).collect();
    found.sort();
    found
}

#[test]
fn a_service_audits_as_the_template_that_the_framework_makes_of_it() {
    let app = installed("serverless-app");
    let theirs = packaged(&app).json();
    let ours = audit(&app, &["serverless.yml", "--format", "json"]).json();
    assert_eq!(chains(&ours), chains(&theirs));
    assert_eq!(findings(&ours), findings(&theirs));
    // Lift's 5 receives x the stage's 4 attempts.
    assert_eq!(ours.counts("mailWorker"), ["20: 20 20 5"]);

    // The framework takes what `fix` writes, and makes of it what `fix` expects.
    let repair = fix(&app, &["serverless.yml", "--write", "--format", "json"]).json();
    assert!(repair.0["mended"].as_u64() > Some(10), "{:#}", repair.0);
    let fixed = packaged(&app).json();
    let expected = audit(&app, &["serverless.yml", "--format", "json"]).json();
    assert_eq!(chains(&expected), chains(&fixed));
    assert_eq!(findings(&expected), findings(&fixed));
    assert!(warnings(&fixed).is_subset(&warnings(&theirs)));
}

#[test]
fn advice_names_the_frameworks_own_keys() {
    let project =
        Project::empty().with("app.py", READS_S3).with("requirements.txt", "boto3==1.45.11").with(
            "serverless.yml",
            "service: shop\nprovider: {name: aws, runtime: python3.13, timeout: 60}
functions:
  timer: {handler: app.handler, events: [schedule: rate(1 day)]}
  reader: {handler: app.handler, events: [stream: 'arn:aws:dynamodb:us-east-1:1:table/a/stream/1']}
constructs:
  jobs: {type: queue, maxRetries: 50, worker: {handler: app.handler}}",
        );
    let report = project.json();
    let advice: Vec<_> = report.list("findings").iter().map(|it| plain(&it["help"])).collect();
    let advice = advice.join("\n");
    for expected in [
        "set `maximumEventAge` to 3600 on the function",
        "set `destinations.onFailure` to an SQS queue on the function",
        "`maximumRetryAttempts` to 2 on the event",
        "`maxRetries` to 10",
        "`extensions.queue.Properties.VisibilityTimeout` to 360",
    ] {
        assert!(advice.contains(expected), "{expected} is not in\n{advice}");
    }
    assert!(!advice.contains("`Maximum") && !advice.contains("EventInvokeConfig"), "{advice}");
}
