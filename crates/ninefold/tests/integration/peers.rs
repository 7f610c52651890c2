//! Ten templates on which other linters raise false alarms or miss the fault.

use crate::project::{Project, READS_S3, plain};

/// Keeps the SDK from multiplying, so that only the wiring is judged.
const ONE_SDK_ATTEMPT: &str = "Environment: {Variables: {AWS_MAX_ATTEMPTS: 1}}";

const PLAIN_CONSUMER: &str = "
  Worker:
    Type: AWS::Lambda::Function
    Properties:
      Runtime: python3.13
      Handler: app.handler
      Code: src/
      Timeout: 60
  Mapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties: {EventSourceArn: !GetAtt Jobs.Arn, FunctionName: !Ref Worker}";

const READS_JOBS: &str = "Events: {Work: {Type: SQS, Properties: {Queue: !GetAtt Jobs.Arn}}}";
const SUBSCRIBES: &str = "Events: {Order: {Type: SNS, Properties: {Topic: 'arn:aws:sns:us-east-1:111122223333:orders'}}}";

const FAILED: &str = "
  Failed: {Type: AWS::SQS::Queue}";

fn worker(properties: &[&str]) -> String {
    format!(
        "
  Worker:
    Type: AWS::Serverless::Function
    Properties:
      {}",
        properties.join("\n      ")
    )
}

fn jobs(receives: u32, visibility: Option<u32>) -> String {
    let visibility = visibility.map(|it| format!("VisibilityTimeout: {it}")).unwrap_or_default();
    format!(
        "{FAILED}
  Jobs:
    Type: AWS::SQS::Queue
    Properties:
      RedrivePolicy: {{maxReceiveCount: {receives}, deadLetterTargetArn: !GetAtt Failed.Arn}}
      {visibility}"
    )
}

fn without_sam(resources: &str) -> Project {
    Project::sam("").with("template.yaml", format!("Resources:{resources}\n"))
}

/// The findings above a note, as `level rule`.
fn alarms(project: &Project) -> Vec<String> {
    let report = project.json();
    assert!(!report.list("chains").is_empty(), "nothing was read");
    let grave = report.list("findings").iter().filter(|finding| finding["level"] != "note");
    grave.map(|it| format!("{} {}", plain(&it["level"]), plain(&it["rule"]))).collect()
}

const QUIET: [&str; 0] = [];

#[test]
fn a_function_that_only_a_gateway_calls_is_quiet() {
    let api = "Events: {Get: {Type: Api, Properties: {Path: /, Method: get}}}";
    assert_eq!(alarms(&Project::sam(&worker(&[api]))), QUIET);
}

#[test]
fn a_consumer_with_three_receives_and_six_times_the_visibility_is_quiet() {
    assert_eq!(alarms(&Project::sam(&(jobs(3, Some(180)) + &worker(&[READS_JOBS])))), QUIET);
}

#[test]
fn an_async_function_with_one_retry_an_age_and_a_destination_is_quiet() {
    let settings = "EventInvokeConfig:
        MaximumRetryAttempts: 1
        MaximumEventAgeInSeconds: 600
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt Failed.Arn}}";
    assert_eq!(alarms(&Project::sam(&(worker(&[SUBSCRIBES, settings]) + FAILED))), QUIET);
}

#[test]
fn an_async_function_with_nothing_set_drops_events() {
    let project = Project::sam(&worker(&[SUBSCRIBES, ONE_SDK_ATTEMPT]))
        .with("src/app.py", READS_S3.replace("get_object", "put_object"));
    assert_eq!(alarms(&project), ["warning missing-failure-destination"]);
}

#[test]
fn a_short_visibility_is_found_in_plain_cloudformation() {
    let project = without_sam(&(jobs(3, Some(10)) + PLAIN_CONSUMER));
    assert_eq!(alarms(&project), ["error visibility-timeout"]);
}

#[test]
fn the_default_visibility_is_too_short_for_a_minute() {
    let project = without_sam(&(jobs(3, None) + PLAIN_CONSUMER));
    assert_eq!(alarms(&project), ["error visibility-timeout"]);
}

#[test]
fn a_short_visibility_is_found_behind_a_sam_event() {
    let project = Project::sam(&(jobs(3, Some(10)) + &worker(&[READS_JOBS, "Timeout: 60"])));
    assert_eq!(alarms(&project), ["error visibility-timeout"]);
}

#[test]
fn a_destination_does_not_limit_a_stream() {
    let stream = "Events:
        Records:
          Type: Kinesis
          Properties:
            Stream: arn:aws:kinesis:us-east-1:111122223333:stream/orders
            StartingPosition: LATEST
            DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt Failed.Arn}}";
    assert_eq!(alarms(&Project::sam(&(worker(&[stream]) + FAILED))), ["error unbounded-retries"]);
}

#[test]
fn a_thousand_receives_of_ten_attempts_are_ten_thousand() {
    let ten_attempts = "Environment: {Variables: {AWS_MAX_ATTEMPTS: 10}}";
    let project = Project::sam(&(jobs(1000, Some(180)) + &worker(&[READS_JOBS, ten_attempts])));
    assert_eq!(project.json().counts("Worker"), ["10000: 10000 10000 1000"]);
    assert_eq!(alarms(&project), ["error retry-multiplication"]);
}

#[test]
fn a_parallel_with_nine_retries_round_a_task_with_ninety_nine_is_a_thousand() {
    let flow = "
  Flow:
    Type: AWS::Serverless::StateMachine
    Properties:
      Definition:
        StartAt: Both
        States:
          Both:
            Type: Parallel
            Retry: [{ErrorEquals: [States.ALL], MaxAttempts: 9, BackoffRate: 1}]
            End: true
            Branches:
              - StartAt: Work
                States:
                  Work:
                    Type: Task
                    Resource: !GetAtt Worker.Arn
                    Retry: [{ErrorEquals: [States.ALL], MaxAttempts: 99, BackoffRate: 1}]
                    End: true";
    let project = Project::sam(&(worker(&[ONE_SDK_ATTEMPT]) + flow));
    assert_eq!(project.json().counts("Worker"), ["1000: 1000 1000 1000"]);
    assert_eq!(alarms(&project), ["error retry-multiplication"]);
}
