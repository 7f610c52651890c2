//! Which layer is lowered, by which setting, and how far.

use super::{
    FROM_JOBS, ON_SCHEDULE, assert_has, behind_queue, copy_of, fixed, function, scheduled,
};
use crate::project::{Project, READS_S3, fixture};

const MULTIPLICATION: &[&str] = &["--rule", "retry-multiplication"];

fn with_client(options: &str) -> String {
    READS_S3
        .replace("client('s3')", &format!("client('s3', config=Config(retries={{{options}}}))"))
        .replace("import boto3", "import boto3\nfrom botocore.config import Config")
}

#[test]
fn the_sdk_keeps_two_attempts_or_one_where_two_do_not_fit() {
    assert_eq!(fixed(scheduled(""), &[]).counts(), ["Worker 9 -> 6"]);
    for (receives, counts) in
        [(5, "Worker 15 -> 10"), (6, "Worker 18 -> 6"), (50, "Worker 150 -> 10")]
    {
        assert_eq!(fixed(behind_queue(Some(receives)), &[]).counts(), [counts]);
    }
    let slack = behind_queue(Some(2)).with("src/app.py", with_client("'total_max_attempts': 9"));
    assert_eq!(fixed(slack, &[]).counts(), ["Worker 18 -> 4"]);
    assert_eq!(fixed(scheduled(""), &["--max-attempts", "5"]).counts(), ["Worker 9 -> 3"]);
}

#[test]
fn a_count_in_code_is_edited_there_as_it_beats_the_environment() {
    let result =
        fixed(scheduled("").with("src/app.py", with_client("'max_attempts': 5")), MULTIPLICATION);
    assert_eq!(result.counts(), ["Worker 18 -> 6"]);
    assert_eq!(result.text("src/app.py"), with_client("'max_attempts': 1"));
    assert!(!result.template().contains("AWS_MAX_ATTEMPTS"));
}

#[test]
fn a_count_that_code_takes_from_the_environment_is_set_there() {
    let handler =
        format!("import os\n{}", with_client("'max_attempts': int(os.environ['RETRIES'])"));
    let project = scheduled("Environment: {Variables: {RETRIES: '7'}}").with("src/app.py", handler);
    assert_has(&fixed(project, MULTIPLICATION).template(), "{RETRIES: '1'}");
}

#[test]
fn a_constant_is_edited_only_if_it_is_named_for_retries() {
    let with = |name: &str| {
        let handler =
            format!("{name} = 5\n{}", with_client(&format!("'total_max_attempts': {name}")));
        fixed(scheduled("").with("src/app.py", handler), MULTIPLICATION)
    };
    assert!(with("ATTEMPTS").text("src/app.py").starts_with("ATTEMPTS = 2\n"));
    assert_has(&with("SIZE").left("retry-multiplication"), "not a literal of its own");
}

#[test]
fn an_sdk_that_ignores_the_environment_gets_the_exact_edit() {
    let result = fixed(copy_of(&fixture("cases/counts/js-v2-ignores-environment")), MULTIPLICATION);
    assert_eq!(result.diff(), "");
    assert_has(
        &result.left("retry-multiplication"),
        "`maxRetries: 1` on the client at src/index.js:3",
    );
}

#[test]
fn a_function_wide_limit_raises_no_other_client() {
    let handler = format!("{READS_S3}    boto3.client('dynamodb').put_item()\n");
    let project = scheduled("EventInvokeConfig: {MaximumRetryAttempts: 1}")
        .with("src/app.py", handler)
        .with("requirements.txt", "boto3==1.34.0\n");
    assert_has(&fixed(project, MULTIPLICATION).template(), "AWS_MAX_ATTEMPTS: \"3\"");
}

#[test]
fn every_call_of_a_function_is_mended_in_one_run() {
    let handler =
        with_client("'total_max_attempts': 4") + "    boto3.client('sqs').list_queues()\n";
    let result = fixed(scheduled("").with("src/app.py", handler), MULTIPLICATION);
    assert_eq!(result.counts(), ["Worker 12 -> 6", "Worker 9 -> 6"]);
    assert_eq!(result.report.list("fixes").len(), 1);
}

#[test]
fn three_layers_are_lowered_from_the_inside() {
    let result = fixed(copy_of(&fixture("cases/counts/typescript-three-layers")), MULTIPLICATION);
    assert_eq!(result.counts(), ["Worker 36 -> 6"]);
    assert!(!result.template().contains("MaximumRetryAttempts"));
}

#[test]
fn an_owner_is_the_only_layer_left() {
    let within_limit = || scheduled("Environment: {Variables: {AWS_MAX_ATTEMPTS: 2}}");
    assert_eq!(fixed(within_limit(), MULTIPLICATION).diff(), "");
    assert_eq!(fixed(within_limit(), &["--owner", "platform"]).counts(), ["Worker 6 -> 3"]);
    let sdk = fixed(within_limit(), &["--owner", "sdk", "--rule", "retry-multiplication"]);
    assert_eq!(sdk.counts(), ["Worker 6 -> 2"]);
    assert_has(&sdk.template(), "MaximumRetryAttempts: 0, DestinationConfig: {OnFailure:");
    for (owner, counts) in [("platform", "Worker unbounded -> 5"), ("sdk", "Worker unbounded -> 3")]
    {
        assert_eq!(fixed(behind_queue(None), &["--owner", owner]).counts(), [counts]);
    }
}

#[test]
fn a_new_limit_comes_with_the_counts_that_fit_inside_it() {
    let result = fixed(behind_queue(None), &["--rule", "unbounded-retries"]);
    assert_eq!(result.counts(), ["Worker unbounded -> 10"]);
    assert_eq!(result.report.list("fixes").len(), 1);
    assert!(result.after.count_findings().is_empty());
}

#[test]
fn the_advice_gives_the_values_that_the_fix_writes() {
    let project = behind_queue(Some(50));
    let help = project.json().list("findings")[0]["help"].to_string();
    assert_has(
        &help,
        "`AWS_MAX_ATTEMPTS` to 1 in the function's environment and `maxReceiveCount` to 10",
    );
    let template = fixed(project, MULTIPLICATION).template();
    assert_has(&template, "AWS_MAX_ATTEMPTS: \"1\"");
    assert_has(&template, "maxReceiveCount: 10}");
}

#[test]
fn a_callers_own_client_is_lowered_in_the_caller() {
    let invokes = "import boto3, os\nclient = boto3.client('lambda')\ndef handler(event, context):\n    \
        client.invoke(FunctionName=os.environ['CALLEE'])\n";
    let caller =
        "Handler: caller.handler, Timeout: 900, Environment: {Variables: {CALLEE: !Ref Callee}}";
    let resources = function("Caller", &format!("{ON_SCHEDULE}, {caller}"))
        + &function("Callee", "Timeout: 120, Environment: {Variables: {AWS_MAX_ATTEMPTS: 1}}");
    let result =
        fixed(Project::sam(&resources).with("src/caller.py", invokes), &["--function", "Callee"]);
    assert_has(&result.template(), "{CALLEE: !Ref Callee, AWS_MAX_ATTEMPTS: \"2\"}");
}

#[test]
fn a_function_or_a_rule_narrows_it() {
    let both = || {
        let queue = "\n  Jobs: {Type: AWS::SQS::Queue}";
        Project::sam(&(function("A", ON_SCHEDULE) + &function("B", FROM_JOBS) + queue))
    };
    assert_eq!(fixed(both(), &["--function", "A"]).counts(), ["A 9 -> 6"]);
    assert_eq!(fixed(both(), &["--function", "B"]).counts(), ["B unbounded -> 10"]);
    let result = fixed(both(), &["--rule", "visibility-timeout"]);
    assert_eq!(result.diff().lines().filter(|it| it.starts_with("+ ")).count(), 1);
    assert_has(&result.template(), "VisibilityTimeout: 180");
}

#[test]
fn what_is_suppressed_or_off_is_left_alone() {
    let reads = "Events: {In: {Type: Kinesis, Properties: {Stream: 'arn:aws:kinesis:eu-west-1:1:stream/s'}}}";
    let worker =
        function("Worker", ON_SCHEDULE) + "  # ninefold: ignore retry-multiplication -- rare";
    let project = Project::sam(&(worker + &function("Reader", reads)))
        .with("ninefold.toml", "[rules]\nmissing-max-event-age = 'off'\n");
    let result = fixed(project, &[]);
    assert_eq!(result.counts(), ["Reader unbounded -> 6"]);
    assert!(!result.template().contains("AgeInSeconds"));
    assert_has(&result.template(), "}  # ninefold: ignore retry-multiplication -- rare\n");
}

#[test]
fn advice_names_the_other_function_that_a_shared_client_would_hurt() {
    let code = "import boto3\nfrom botocore.config import Config\n\
        s3 = boto3.client('s3', config=Config(retries={'total_max_attempts': 5}))\n\
        def handler(event, context):\n    s3.list_buckets()\n\
        def quiet(event, context):\n    try:\n        s3.get_object(Bucket='b', Key='k')\n\
        \x20   except Exception:\n        pass\n";
    let both = [("Worker", "handler"), ("Quiet", "quiet")].map(|(name, handler)| {
        super::function(name, &format!("Handler: app.{handler}, {}", super::ON_SCHEDULE))
    });
    let project = Project::sam(&both.concat()).with("src/app.py", code);
    super::assert_has(&project.audit(&["--notes"]).stdout, "whose error Quiet swallows");
}
