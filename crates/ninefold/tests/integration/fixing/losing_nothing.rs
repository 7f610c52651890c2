//! No fix trades load for loss, and one that makes anything worse is dropped.

use super::{
    FROM_JOBS, ON_SCHEDULE, assert_has, behind_queue, copy_of, fixed, function, scheduled,
};
use crate::project::{Project, READS_S3, fixture};

const SWALLOWS: &str =
    "    try:\n        boto3.client('sns').publish()\n    except Exception:\n        pass\n";

#[test]
fn a_function_wide_limit_never_cuts_a_swallowed_call() {
    let result = fixed(scheduled("").with("src/app.py", format!("{READS_S3}{SWALLOWS}")), &[]);
    assert!(result.counts().is_empty() && !result.template().contains("AWS_MAX_ATTEMPTS"));
    let left = result.left("retry-multiplication");
    assert_has(&left, "would also cut SNS Publish at src/app.py:6, whose error is swallowed");
    assert_has(&left, "`config=Config(retries={\"total_max_attempts\": 2})`");
}

#[test]
fn a_queue_gets_fewer_receives_where_the_sdk_must_keep_its_attempts() {
    let project = behind_queue(None).with("src/app.py", format!("{READS_S3}{SWALLOWS}"));
    assert_has(&project.json().list("findings")[0]["help"].to_string(), "`maxReceiveCount` to 3");
    let result = fixed(project, &[]);
    assert_has(&result.template(), "maxReceiveCount: 3");
    assert!(!result.template().contains("AWS_MAX_ATTEMPTS"));
}

#[test]
fn a_shared_client_keeps_two_attempts_for_a_function_that_nothing_reruns() {
    let handler = READS_S3
        .replace("client('s3')", "client('s3', config=Config(retries={'total_max_attempts': 4}))");
    let api = function("Api", "Events: {Get: {Type: Api, Properties: {Path: /, Method: get}}}");
    let project = || {
        let handler = format!("from botocore.config import Config\n{handler}");
        Project::sam(&(function("Worker", ON_SCHEDULE) + &api)).with("src/app.py", handler)
    };
    assert_eq!(fixed(project(), &[]).counts(), ["Worker 12 -> 6", "Api 4 -> 2"]);
    let strict = fixed(project(), &["--owner", "platform"]);
    assert_has(&strict.left("retry-multiplication"), "which in Api has no other retry");
}

#[test]
fn code_that_was_not_read_gets_no_limit() {
    let result = fixed(scheduled("PackageType: Image"), &[]);
    assert_has(&result.left("retry-multiplication"), "its code was not read");
}

#[test]
fn an_age_limit_brings_its_destination_permission_and_alarm() {
    let result = fixed(scheduled(""), &["--rule", "missing-max-event-age"]);
    for rule in [
        "missing-failure-destination",
        "unusable-failure-destination",
        "unread-failure-destination",
    ] {
        assert!(result.after.list("findings").iter().all(|it| it["rule"] != rule), "{rule}");
    }
    assert_has(&result.template(), "MessageRetentionPeriod: 1209600");
}

#[test]
fn nothing_is_cut_where_no_destination_can_be_added_or_used() {
    let elsewhere = scheduled("Role: 'arn:aws:iam::111122223333:role/shared'");
    let result = fixed(elsewhere, &["--owner", "sdk"]);
    assert_eq!(result.diff(), "");
    assert_has(
        &result.left("retry-multiplication"),
        "the role of Worker is not declared beside it",
    );

    let worker = function(
        "Worker",
        &format!("{ON_SCHEDULE}, DeadLetterQueue: {{Type: SQS, TargetArn: !GetAtt Failed.Arn}}"),
    );
    let fifo = Project::sam(
        &(worker + "\n  Failed: {Type: AWS::SQS::Queue, Properties: {FifoQueue: true}}"),
    );
    let result = fixed(fifo, &[]);
    assert!(!result.template().contains("MaximumEventAgeInSeconds"));
    assert_has(&result.left("missing-max-event-age"), "its failure destination can't take them");
}

#[test]
fn a_schedules_period_does_not_age_out_other_events() {
    let events = "Events: {Tick: {Type: Schedule, Properties: {Schedule: rate(5 minutes)}}, Order: {Type: SNS, Properties: {Topic: a}}}";
    let template = fixed(Project::sam(&function("Worker", events)), &[]).template();
    assert_has(&template, "MaximumEventAgeInSeconds: 3600");
}

#[test]
fn settings_that_move_to_the_invoked_alias_bring_a_destination() {
    let result = fixed(copy_of(&fixture("cases/counts/config-on-another-qualifier")), &[]);
    assert_eq!(result.counts(), ["Worker 9 -> 3"]);
    let template = result.template();
    for part in
        ["Qualifier: live", "DependsOn: WorkerAliaslive", "OnFailure:", "SQSSendMessagePolicy"]
    {
        assert_eq!(template.matches(part).count(), 1, "{part} in {template}");
    }
    assert!(!template.contains("AWS_MAX_ATTEMPTS"));
}

#[test]
fn reported_items_are_retried_within_the_limit() {
    let case = copy_of(&fixture("cases/rules/batch-failures-not-enabled"));
    let result = fixed(case, &["--rule", "partial-batch-mismatch"]);
    assert_has(&result.template(), "- ReportBatchItemFailures");
    assert!(result.after.count_findings().is_empty());
}

#[test]
fn a_retrier_is_cut_only_in_front_of_a_catch() {
    let with = |retrier: &str, catch: &str| {
        let task = format!(
            "{{Type: Task, Resource: !GetAtt Worker.Arn, End: true, Retry: [{retrier}]{catch}}}"
        );
        let flow = format!("{{StartAt: A, States: {{A: {task}, Lost: {{Type: Fail}}}}}}");
        let flow = format!(
            "\n  Flow: {{Type: AWS::Serverless::StateMachine, Properties: {{Definition: {flow}}}}}"
        );
        Project::sam(&(function("Worker", "") + &flow))
    };
    let (many, catch) = (
        "{ErrorEquals: [States.ALL], MaxAttempts: 20}",
        ", Catch: [{ErrorEquals: [States.ALL], Next: Lost}]",
    );
    assert_has(&fixed(with(many, catch), &[]).template(), "MaxAttempts: 7}");
    assert_eq!(fixed(with(many, ""), &[]).counts(), ["Worker 63 -> 21"]);
    let unset = fixed(with("{ErrorEquals: [States.ALL]}", catch), &["--owner", "sdk"]);
    assert_has(&unset.template(), "{ErrorEquals: [States.ALL], MaxAttempts: 0}");
}

#[test]
fn a_shorter_loop_that_would_swallow_the_error_is_dropped() {
    let with = |last: &str| {
        let handler = format!(
            "import boto3, time\ns3 = boto3.client('s3')\ndef handler(event, context):\n    for attempt in range(5):\n        \
             try:\n            return s3.get_object()\n        except Exception:\n            time.sleep(1)\n{last}"
        );
        fixed(scheduled("").with("src/app.py", handler), &[])
    };
    assert_has(&with("    raise RuntimeError()\n").text("src/app.py"), "range(2)");
    let result = with("            if attempt == 4:\n                raise\n");
    assert_has(&result.text("src/app.py"), "range(5)");
    assert_has(&result.left("retry-multiplication"), "its fix would");
    assert_has(&result.template(), "OnFailure");
}

#[test]
fn a_fix_that_brings_a_new_error_is_dropped_and_the_rest_stay() {
    let queue = "\n  Jobs: {Type: AWS::SQS::Queue, Properties: {VisibilityTimeout: 180, MessageRetentionPeriod: 600}}";
    let project =
        Project::sam(&(function("Worker", FROM_JOBS) + queue + &function("Other", ON_SCHEDULE)));
    let result = fixed(project, &["--rule", "retry-multiplication", "--rule", "unbounded-retries"]);
    assert!(result.counts().contains(&"Other 9 -> 6".to_owned()));
    assert_has(&result.template(), "MessageRetentionPeriod: 600}");
    assert_has(&result.left("unbounded-retries"), "expires before it is moved");
}

#[test]
fn a_stream_gets_the_queue_that_its_functions_async_settings_name_in_vain() {
    let stream = "arn:aws:kinesis:us-east-1:111122223333:stream/orders";
    let sam = Project::sam(&format!(
        "{}\n  Failed: {{Type: AWS::SQS::Queue}}",
        function(
            "Worker",
            &format!(
                "EventInvokeConfig: {{DestinationConfig: {{OnFailure: {{Type: SQS, Destination: !GetAtt Failed.Arn}}}}}}, \
             Events: {{Orders: {{Type: Kinesis, Properties: {{Stream: '{stream}', StartingPosition: LATEST}}}}}}"
            )
        )
    ));
    let service = format!(
        "service: shop\nprovider: {{name: aws, runtime: python3.13}}\nfunctions:\n  worker:
    handler: app.handler\n    destinations: {{onFailure: {{type: sqs, arn: !GetAtt Failed.Arn}}}}
    events:\n      - stream: {stream}\nresources:\n  Resources:\n    Failed: {{Type: AWS::SQS::Queue}}\n"
    );
    let module = format!(
        r#"resource "aws_sqs_queue" "failed" {{}}
resource "aws_iam_role" "worker" {{ assume_role_policy = "{{}}" }}
resource "aws_lambda_function" "worker" {{
  role     = aws_iam_role.worker.arn
  runtime  = "python3.13"
  handler  = "app.handler"
  filename = "worker.zip"
}}
resource "aws_lambda_function_event_invoke_config" "worker" {{
  function_name = aws_lambda_function.worker.function_name
  destination_config {{
    on_failure {{ destination = aws_sqs_queue.failed.arn }}
  }}
}}
resource "aws_lambda_event_source_mapping" "orders" {{
  event_source_arn = "{stream}"
  function_name    = aws_lambda_function.worker.arn
}}
"#
    );
    for (project, reference) in [
        (sam, "Failed.Arn"),
        (Project::empty().with("serverless.yml", service), "Failed.Arn"),
        (Project::empty().with("main.tf", module), "destination_arn = aws_sqs_queue.failed.arn"),
    ] {
        let result = fixed(project.with("app.py", READS_S3), &[]);
        let diff = result.diff();
        let added: String = diff.lines().filter(|line| line.starts_with('+')).collect();
        assert_eq!(result.left("unbounded-retries"), "");
        assert_has(&added, reference);
        assert!(!added.contains("Retention") && !added.contains("retention"), "{diff}");
    }
}

#[test]
fn source_that_was_found_by_name_alone_is_assumed_and_never_edited() {
    let properties = "CodeUri: 's3://releases/billing.zip', Handler: worker.handler";
    let code = "import boto3\nfrom botocore.config import Config\n\
        s3 = boto3.client('s3', config=Config(retries={'total_max_attempts': 9}))\n\
        def handler(event, context):\n    s3.list_buckets()\n";
    let function = super::function("Worker", &format!("{properties}, {}", super::ON_SCHEDULE));
    let project = Project::sam(&function).with("tools/worker.py", code);
    let report = project.json();
    let chain = &report.list("chains")[0];
    assert_eq!((&chain["operation"], &chain["assumed"]), (&"ListBuckets".into(), &true.into()));
    assert_eq!(fixed(project, &[]).text("tools/worker.py"), code);
}
