//! Findings that a team accepts, by comment or by metadata.

use super::{ENDLESS_QUEUE, scheduled};
use crate::project::Project;

const IGNORE: &str = "ninefold: ignore unbounded-retries -- it must get through";
const METADATA: &str =
    "Metadata: {ninefold: {ignore: [{rule: unbounded-retries, reason: it must get through}]}}";
const ENDLESS_LOOP: &str = "import boto3
s3 = boto3.client('s3')
def handler(event, context):
    while True:
        try:
            return s3.get_object(Bucket='b', Key='k')
        except Exception:
            pass
";

/// Two functions with one finding between them.
fn twins() -> Project {
    let function = |name| format!("\n  {name}:\n    Type: AWS::Serverless::Function");
    Project::sam(&(function("A") + &function("B"))).with("src/app.py", ENDLESS_LOOP).configured("")
}

#[test]
fn a_comment_covers_its_line_or_the_next() {
    for (old, new) in [
        ("  Jobs:", format!("  Jobs:  # {IGNORE}")),
        ("  Jobs:", format!("  # {IGNORE}\n  # Another comment.\n  Jobs:")),
        ("  Worker:", format!("  #{IGNORE}\r\n  Worker:")),
        ("Jobs.Arn}}}}", format!("Jobs.Arn}}}}}}}} # {IGNORE}")),
        ("SQS::Queue", format!("SQS::Queue\n    {METADATA}")),
    ] {
        let project = Project::sam(&ENDLESS_QUEUE.replacen(old, &new, 1)).configured("");
        let report = project.json();
        assert!(report.levels().is_empty(), "{new}: {:?}", report.levels());
        assert_eq!(report.list("suppressed")[0]["reason"], "it must get through");
        let run = project.audit(&[]);
        assert!(run.status == Some(0) && run.stdout.ends_with("No findings. 1 suppressed.\n"));
    }
}

#[test]
fn a_comment_elsewhere_or_without_a_reason_suppresses_nothing() {
    for (old, new) in [
        ("Resources:", format!("Resources: # {IGNORE}")),
        ("  Jobs:", format!("  Other: {{Type: AWS::SNS::Topic}} # {IGNORE}\n  Jobs:")),
        ("  Jobs:", "  Jobs: # ninefold: ignore unbounded-retries".to_owned()),
        (
            "SQS::Queue",
            "SQS::Queue\n    Metadata: {ninefold: {ignore: [{rule: unbounded-retries}]}}"
                .to_owned(),
        ),
    ] {
        let project = Project::sam(ENDLESS_QUEUE).configured("").edited("template.yaml", old, &new);
        assert_eq!(
            project.json().levels(),
            ["error unbounded-retries", "warning unused-suppression"]
        );
    }
}

#[test]
fn one_resource_speaks_only_for_itself() {
    assert_eq!(twins().json().brief("findings"), ["error unbounded-retries A,B"]);
    for new in [format!("  A: # {IGNORE}"), format!("  A:\n    {METADATA}")] {
        let report = twins().edited("template.yaml", "  A:", &new).json();
        assert_eq!(report.brief("findings"), ["error unbounded-retries B"]);
        assert_eq!(report.brief("suppressed"), ["error unbounded-retries A"]);
    }
    let report = twins().edited("src/app.py", "True:", &format!("True:  # {IGNORE}")).json();
    assert_eq!(report.brief("suppressed"), ["error unbounded-retries A,B"]);
}

#[test]
fn what_is_left_of_a_finding_points_at_a_resource_that_has_it() {
    let ignore = "  A: # ninefold: ignore retry-multiplication -- cheap";
    let project = Project::sam(&(scheduled("A", "") + &scheduled("B", ""))).configured("");
    let report = project.edited("template.yaml", "  A:", ignore).json();
    assert_eq!(report.brief("findings"), ["warning retry-multiplication B"]);
    assert_eq!(report.list("findings")[0]["line"], 10);
}

#[test]
fn javascript_takes_slashes_and_each_rule_of_a_list_is_judged() {
    let handler = "const {S3} = require('@aws-sdk/client-s3');
exports.handler = async () => {
  // ninefold: ignore retry-multiplication, unbounded-retries -- it must get through
  while (true) {
    try { return await new S3().getObject({}); } catch {}
  }
};";
    let project = Project::sam(&scheduled("A", "Runtime: nodejs22.x")).with("src/app.js", handler);
    let report = project.configured("").json();
    assert_eq!(report.brief("suppressed"), ["error unbounded-retries A"]);
    assert_eq!(report.brief("findings"), ["warning unused-suppression app.js"]);
    assert_eq!(report.list("findings")[0]["line"], 3);
}

#[test]
fn narrowing_to_one_function_makes_no_suppression_unused() {
    let project = twins().edited("template.yaml", "  A:", &format!("  A: # {IGNORE}"));
    let report = project.json_with(&["--function", "B"]);
    assert_eq!(report.brief("findings"), ["error unbounded-retries B"]);
    assert!(report.list("suppressed").is_empty());
}

#[test]
fn a_quota_is_not_judged_without_a_rate() {
    let ignore = "  A: # ninefold: ignore quota-exceeded -- raised in production";
    let project = Project::sam(&scheduled("A", "")).edited("template.yaml", "  A:", ignore);
    let is_unused =
        |arguments: &[&str]| project.audit(arguments).stdout.contains("unused-suppression");
    assert!(!is_unused(&[]) && is_unused(&["--rate", "A=0.001"]));
}
