//! Code that can't be measured is said to be so, with the cause, and wrong usage is refused.

use std::net::TcpListener;

use super::Sdk::{Boto3, JavaScript};
use super::{App, SCHEDULE, probe, run};
use crate::project::{READS_S3, Run, plain};

fn cause(run: Run) -> String {
    let result = run.json().0;
    assert_eq!(run.status, Some(2), "{result:#}");
    assert!(result["requests"].is_null() && result["attempts"].is_null(), "{result:#}");
    plain(&result["not_measured"])
}

#[test]
fn each_obstacle_is_named() {
    let python = |code: &str| App::new(Boto3, SCHEDULE, code);
    let cases = [
        (
            python("import no_such_package"),
            "Runtime.ImportModuleError: No module named 'no_such_package'",
        ),
        (
            App::new(JavaScript, "", "require('no-such-package')"),
            "Runtime.ImportModuleError: Cannot find module 'no-such-package'",
        ),
        (
            python(&READS_S3.replace("'k'", "event[1]")),
            "it made no S3 GetObject; it raised KeyError: 1; the event was a sample",
        ),
        (python("import os\nos._exit(7)"), "it exited with status 7"),
        (python("def handler(event, context): pass"), "it made no call"),
        (App::new(Boto3, "Handler: other.handler", READS_S3), "has no file for its handler"),
        (
            App::new(Boto3, "Runtime: provided.al2023, CodeUri: out/fn.zip", "")
                .with("out/bootstrap", ""),
            "can't be run on this machine",
        ),
        (App::new(Boto3, "Runtime: java21", ""), "the probe has no runtime for java21"),
        (App::new(Boto3, "Runtime: provided.al2023", ""), "src holds no `bootstrap`"),
        (
            App::new(Boto3, "Runtime: provided.al2023", "").with("src/bootstrap", ""),
            "can't be run on this machine",
        ),
    ];
    for (app, expected) in cases {
        let cause = cause(app.probe(&["--format", "json"]));
        assert!(cause.contains(expected), "{cause}");
    }
}

#[test]
fn so_are_a_missing_interpreter_a_wrong_target_and_a_dead_upstream() {
    let app = App::new(Boto3, SCHEDULE, READS_S3);
    let mut bare = probe(app.project.path(), None, &["--format", "json"]);
    assert_eq!(cause(run(bare.env("PATH", app.project.path()))), "`python3` is not on PATH");
    let missed = cause(app.probe(&["--format", "json", "--target", "sqs"]));
    assert!(missed.starts_with("it made no SQS call; it called S3 GetObject"), "{missed}");

    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", server.local_addr().unwrap());
    std::thread::spawn(move || server.incoming().for_each(drop));
    let unanswered = cause(app.probe(&["--format", "json", "--first", "0", "--upstream", &url]));
    assert!(unanswered.starts_with("the upstream did not answer"), "{unanswered}");
}

#[test]
fn what_the_code_prints_stays_text() {
    let code = "def handler(event, context):\n    print('\\x1b[2J')\n    raise ValueError('\\x1b]0;title\\x07')";
    let text = App::new(Boto3, "", code).probe(&["--color", "always"]).stdout;
    assert!(text.contains(r"\u{1b}[2J") && text.contains(r"ValueError: \u{1b}]0;title"), "{text}");
    assert!(!text.contains("\x1b[2J") && !text.contains('\x07') && !text.contains("0 attempts"));
}

#[test]
fn wrong_usage_is_refused_before_anything_runs() {
    let other = "Other: {Type: AWS::Serverless::Function}";
    let batch =
        r#"{"requestContext": {"condition": "RetryAttemptsExhausted"}, "KinesisBatchInfo": {}}"#;
    let app = App::beside(Boto3, SCHEDULE, other, "open('../ran', 'w')")
        .with("broken.json", "{")
        .with("batch.json", batch);
    let refused = |arguments: &[&str], expected: &str| {
        let run = app.probe(arguments);
        assert!(run.status == Some(2) && run.stderr.contains(expected), "{run:?}");
    };
    refused(&[], "choose a function with --function; try ");
    refused(&["--function", "Wroker"], "did you mean `Worker`?");
    refused(&["--event", "broken.json", "--", "true"], "need --function");
    for (arguments, expected) in [
        (["--fault", "slow"], "expected error, throttle"),
        (["--fault", "slow=-1s"], "expected a time"),
        (["--share", "NaN"], "from 0 to 1"),
        (["--rate-limit", "5:0"], "each above zero"),
        (["--trigger", "Tock"], "no trigger named Tock; try Tick"),
        (["--event", "missing.json"], "cannot read missing.json: it does not exist"),
        (["--event", "broken.json"], "broken.json is not JSON"),
        (["--event", "batch.json"], "does not hold its records"),
        (["--upstream", "moto"], "an emulator on this machine"),
        (["--env", "AWS_PROFILE=live"], "--env may not set AWS_PROFILE"),
        (["--fail-on-duplicates", "--logs"], "needs --fault lost-reply"),
    ] {
        refused(&[&["--function", "Worker"], &arguments[..]].concat(), expected);
    }
    assert!(!app.project.path().join("ran").exists());
}
