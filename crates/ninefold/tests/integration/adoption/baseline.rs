//! Only new or worse findings fail.

use super::{ENDLESS_QUEUE, scheduled, sdk_attempts};
use crate::project::{Project, audit, fixture};

const COMPARE: &[&str] = &["--baseline", "baseline.json"];
const UPDATE: &[&str] = &["--baseline", "baseline.json", "--update-baseline"];

fn version_one() -> String {
    std::fs::read_to_string(fixture("baseline-v1.json")).expect("the fixture").replace("\r\n", "\n")
}

fn app(resources: &str) -> Project {
    Project::sam(resources).configured("fail-on = 'warning'")
}

fn recorded(resources: &str) -> Project {
    app(resources).with("baseline.json", version_one())
}

#[test]
fn an_update_writes_version_one_and_nothing_else() {
    let project = app(&scheduled("Worker", ""));
    let run = project.audit(UPDATE);
    assert!(run.status == Some(0) && run.stdout.contains("Wrote 1 finding"), "{run:?}");
    assert_eq!(project.text("baseline.json"), version_one());
    assert_eq!(std::fs::read_dir(project.path()).expect("a folder").count(), 5);
}

#[test]
fn version_one_holds_after_lines_move_and_from_another_folder() {
    let project =
        recorded(&format!("\n\n  Topic: {{Type: AWS::SNS::Topic}}{}", scheduled("Worker", "")));
    assert_eq!(project.audit(&[]).status, Some(1));
    let run = project.audit(COMPARE);
    assert!(
        run.stdout.ends_with("No new or worse findings. 1 finding in the baseline.\n"),
        "{run:?}"
    );
    assert!(run.status == Some(0) && !run.stdout.contains("warning["));
    let below = audit(&project.path().join("src"), &["..", "--baseline", "../baseline.json"]);
    assert_eq!(below.status, Some(0));
}

#[test]
fn a_worse_finding_shows_both_measures() {
    let run = recorded(&scheduled("Worker", &sdk_attempts(10))).audit(COMPARE);
    assert!(run.status == Some(1) && run.stdout.contains("= worse: 9 -> 30\n"), "{run:?}");
    let raised =
        recorded(&scheduled("Worker", "")).configured("rules.retry-multiplication = 'error'");
    assert!(raised.audit(COMPARE).stdout.contains("= worse: warning -> error\n"));
    let better = recorded(&scheduled("Worker", "")).edited("baseline.json", ":9", ":30");
    assert_eq!(better.audit(COMPARE).status, Some(0));
    let mended = recorded(&scheduled("Worker", &sdk_attempts(2))).audit(COMPARE);
    assert!(mended.stdout.contains("and 1 gone from it"), "{mended:?}");
}

#[test]
fn a_resource_that_joins_a_known_finding_is_new() {
    let report = recorded(&(scheduled("Worker", "") + &scheduled("Added", ""))).json_with(COMPARE);
    assert_eq!(report.brief("findings"), ["warning retry-multiplication Added"]);
    assert_eq!(report.0["baseline"]["known"][0]["resources"][0], "Worker");
}

#[test]
fn equal_fingerprints_are_counted() {
    let endless = |name: &str| {
        format!(
            "    while True:\n        try:\n            s3.{name}(Bucket='b')\n            break\n        except Exception:\n            pass\n"
        )
    };
    let handler = |names: &[&str]| {
        let loops: String = names.iter().map(|name| endless(name)).collect();
        format!("import boto3\ns3 = boto3.client('s3')\ndef handler(event, context):\n{loops}")
    };
    let project =
        app(&scheduled("Worker", "")).with("src/app.py", handler(&["head_bucket", "list_objects"]));
    project.audit(UPDATE);
    assert!(project.text("baseline.json").contains(r#""level":"error","count":2}"#));
    let project =
        project.with("src/app.py", handler(&["head_bucket", "list_objects", "get_bucket_acl"]));
    assert_eq!(project.json_with(COMPARE).levels(), ["error unbounded-retries"]);
}

#[test]
fn an_update_keeps_what_was_not_audited_and_drops_what_is_deleted() {
    let queue = format!("Resources:{ENDLESS_QUEUE}");
    let project = app(&scheduled("Worker", "")).with("a/t.yaml", &queue).with("b/t.yaml", &queue);
    project.audit(UPDATE);
    let whole = project.text("baseline.json");
    assert_eq!(project.audit(&[UPDATE, &["a"]].concat()).status, Some(0));
    assert_eq!(project.text("baseline.json"), whole);
    let project = project.configured("exclude = ['b']");
    std::fs::remove_file(project.path().join("a/t.yaml")).expect("a file");
    project.audit(UPDATE);
    let left = project.text("baseline.json");
    assert!(left.contains("b/t.yaml") && !left.contains("a/t.yaml"), "{left}");
}

#[test]
fn a_partial_view_never_updates_it() {
    let project = recorded(&scheduled("Other", ""));
    let narrowed = project.audit(&[UPDATE, &["--function", "Other"]].concat());
    narrowed.is_refused_with("cannot be used with");
    let project =
        project.with("broken.yaml", "Resources:\n  Q:\n    Type: AWS::SQS::Queue\n   x: [");
    project.audit(UPDATE).is_refused_with("not updated: cannot read broken.yaml");
    assert_eq!(project.text("baseline.json"), version_one());
}

#[test]
fn a_missing_or_broken_file_is_named_and_left_alone() {
    let worker = scheduled("Worker", "");
    app(&worker).audit(COMPARE).is_refused_with("does not exist; --update-baseline makes it");
    for (old, new, message) in [
        (
            "1,\n  \"findings",
            "2,\n  \"entries",
            "has version 2, and this release of ninefold reads version 1",
        ),
        ("  ]", "=======", "baseline.json:5: this is not a baseline"),
        ("warning", "fatal", "baseline.json:4: this is not a baseline"),
    ] {
        let project = recorded(&worker).edited("baseline.json", old, new);
        project.audit(COMPARE).is_refused_with(message);
        project.audit(UPDATE).is_refused_with(message);
        assert!(project.text("baseline.json").contains(new));
    }
}

#[test]
fn an_update_keeps_a_cdk_app_that_was_not_synthesized() {
    let project = recorded(&scheduled("Other", ""))
        .edited("baseline.json", "template.yaml", "cdk/cdk.out/Shop.template.json")
        .with("cdk/cdk.json", r#"{"app": "node app.js"}"#);
    assert_eq!(project.audit(UPDATE).status, Some(0));
    assert!(project.text("baseline.json").contains("Shop.template.json"));
}

#[test]
fn a_baseline_outside_the_repository_fits_any_checkout() {
    let kept = Project::empty().with("baseline.json", version_one());
    let path = kept.path().join("baseline.json");
    let checkout = app(&scheduled("Worker", "")).with(".git/HEAD", "");
    assert_eq!(checkout.audit(&["--baseline", path.to_str().expect("UTF-8")]).status, Some(0));
}
