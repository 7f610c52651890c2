//! When the two rules on counts fire, at what level, and how often.

use crate::project::{Project, READS_S3};

const ON_SCHEDULE: &str = "Events: {Tick: {Type: Schedule, Properties: {Schedule: rate(1 hour)}}}";

fn scheduled(properties: &str) -> Project {
    Project::sam(&format!(
        "\n  Worker: {{Type: AWS::Serverless::Function, Properties: {{{ON_SCHEDULE}, {properties}}}}}"
    ))
}

fn behind_queue(redrive: &str, sdk_attempts: u32) -> Project {
    Project::sam(&format!(
        "
  Jobs: {{Type: AWS::SQS::Queue, Properties: {{{redrive}}}}}
  Worker:
    Type: AWS::Serverless::Function
    Properties:
      Environment: {{Variables: {{AWS_MAX_ATTEMPTS: {sdk_attempts}}}}}
      Events: {{Work: {{Type: SQS, Properties: {{Queue: !GetAtt Jobs.Arn}}}}}}"
    ))
}

#[test]
fn multiplication_needs_two_layers_past_the_limit_or_one_past_a_hundred() {
    let findings = |receives: u32, sdk| {
        behind_queue(&format!("RedrivePolicy: {{maxReceiveCount: {receives}}}"), sdk)
            .json()
            .count_findings()
    };
    assert!(findings(5, 2).is_empty());
    assert_eq!(findings(4, 3), ["warning retry-multiplication"]);
    assert_eq!(findings(50, 2), ["warning retry-multiplication"]);
    assert_eq!(findings(51, 2), ["error retry-multiplication"]);
    assert!(findings(100, 1).is_empty());
    assert_eq!(findings(101, 1), ["error retry-multiplication"]);
}

#[test]
fn the_advice_mends_the_finding() {
    let help = scheduled("").json().list("findings")[0]["help"].clone();
    assert_eq!(help, "set `AWS_MAX_ATTEMPTS` to 2 in the function's environment, which leaves 6");
    let mended = scheduled("Environment: {Variables: {AWS_MAX_ATTEMPTS: 2}}").json();
    assert_eq!(mended.counts("Worker"), ["6: 6 6 3"]);
    assert!(mended.count_findings().is_empty());
}

#[test]
fn a_finding_that_an_unpinned_sdk_decides_is_a_note() {
    let unpinned =
        |properties| scheduled(properties).with("requirements.txt", "").json().count_findings();
    assert_eq!(unpinned(""), ["warning retry-multiplication"], "9 or 15");
    assert_eq!(
        unpinned("EventInvokeConfig: {MaximumRetryAttempts: 1}"),
        ["note retry-multiplication"],
        "6 or 10"
    );
}

#[test]
fn code_that_is_not_read_gives_only_a_note() {
    assert_eq!(scheduled("Runtime: java21").json().count_findings(), ["note retry-multiplication"]);
}

#[test]
fn many_calls_give_one_finding() {
    let report =
        scheduled("").with("src/app.py", format!("{READS_S3}    s3.put_object()\n")).json();
    assert_eq!(report.counts("Worker").len(), 2);
    assert_eq!(report.count_findings(), ["warning retry-multiplication"]);
}

#[test]
fn functions_that_inherit_a_setting_give_one_finding() {
    let function = |name| {
        format!("\n  {name}: {{Type: AWS::Serverless::Function, Properties: {{{ON_SCHEDULE}}}}}")
    };
    let globals = "{Runtime: python3.13, Handler: app.handler, CodeUri: src/, Environment: {Variables: {AWS_MAX_ATTEMPTS: 5}}}";
    let template =
        format!("Globals: {{Function: {globals}}}\nResources:{}{}", function("A"), function("B"));
    let report = Project::sam("").with("template.yaml", template).json();
    assert_eq!(report.count_findings(), ["warning retry-multiplication"]);
    assert_eq!(report.list("findings")[0]["resources"], serde_json::json!(["A", "B"]));
}

#[test]
fn a_retrier_is_reported_once_for_the_function_and_its_invoke() {
    let task = "{Type: Task, Resource: !GetAtt Worker.Arn, End: true, Retry: [{ErrorEquals: [States.ALL], MaxAttempts: 500}]}";
    let flow = format!(
        "{{Type: AWS::Serverless::StateMachine, Properties: {{Definition: {{StartAt: A, States: {{A: {task}}}}}}}}}"
    );
    let report =
        Project::sam(&format!("\n  Worker: {{Type: AWS::Serverless::Function}}\n  Flow: {flow}"))
            .json();
    assert_eq!(report.counts("Flow"), ["501: 501 501 1"]);
    assert_eq!(report.count_findings(), ["error retry-multiplication"]);
}

#[test]
fn no_limit_is_reported_once_and_never_as_multiplication() {
    assert_eq!(behind_queue("", 3).json().count_findings(), ["error unbounded-retries"]);
    let makes_no_call =
        behind_queue("", 3).with("src/app.py", "def handler(event, context):\n    print(event)\n");
    assert_eq!(makes_no_call.json().count_findings(), ["error unbounded-retries"]);
}

#[test]
fn a_dead_letter_queue_is_not_asked_for_one_of_its_own() {
    let source = "RedrivePolicy: {deadLetterTargetArn: !GetAtt Failed.Arn, maxReceiveCount: 3}";
    let project = Project::sam(&format!(
        "
  Jobs: {{Type: AWS::SQS::Queue, Properties: {{{source}}}}}
  Failed: {{Type: AWS::SQS::Queue}}
  Triage: {{Type: AWS::Serverless::Function, Properties: {{Events: {{In: {{Type: SQS, Properties: {{Queue: !GetAtt Failed.Arn}}}}}}}}}}"
    ));
    let report = project.json();
    assert_eq!(report.counts("Triage"), ["unbounded: unbounded unbounded unbounded"]);
    assert!(report.count_findings().is_empty());
}

#[test]
fn an_endless_loop_in_code_is_counted_up_to_the_timeout() {
    let handler = "import boto3, time\ns3 = boto3.client('s3')\ndef handler(event, context):\n    while True:\n        try:\n            \
                   return s3.get_object()\n        except Exception:\n            time.sleep(10)\n";
    let report = scheduled("").with("src/app.py", handler).json();
    assert_eq!(report.counts("Worker"), ["unbounded: 27 27 3"]);
    assert_eq!(report.count_findings(), ["error unbounded-retries"]);
}

#[test]
fn a_value_that_aws_refuses_is_not_counted() {
    for retries in ["99", "1.5"] {
        let report = scheduled(&format!("EventInvokeConfig: {{MaximumRetryAttempts: {retries}}}"));
        assert_eq!(report.json().counts("Worker"), ["9: 9 9 3 assumed"]);
    }
    assert_eq!(scheduled("Timeout: 0").json().counts("Worker"), ["9: 9 9 9 assumed"]);
}

#[test]
fn one_finding_names_every_function_of_a_loop() {
    let function = format!("{{Type: AWS::Serverless::Function, Properties: {{{ON_SCHEDULE}}}}}");
    let each = format!("\n  Fn::ForEach::All: [N, [A, B], {{'Worker${{N}}': {function}}}]");
    let report = Project::sam(&each).json();
    assert_eq!(report.count_findings(), ["warning retry-multiplication"]);
    assert_eq!(report.list("findings")[0]["resources"], serde_json::json!(["WorkerA", "WorkerB"]));
}
