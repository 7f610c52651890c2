//! Retriers and catchers round a function whose SDK makes 3 attempts. Counts read `configured: error throttle hang`.

use serde_json::{Value, json};

use crate::project::{Json, Project};

const MACHINES: &str = "
  Worker: {Type: AWS::Serverless::Function}
  Flow:
    Type: AWS::Serverless::StateMachine
    Properties:
      DefinitionUri: flow.json
      DefinitionSubstitutions: {Worker: !GetAtt Worker.Arn, Child: !Ref Child}
  Child:
    Type: AWS::Serverless::StateMachine
    Properties:
      Definition: {StartAt: A, States: {A: {Type: Task, Resource: !GetAtt InChild.Arn, End: true, Retry: [{ErrorEquals: [States.ALL], MaxAttempts: 1}]}}}
  InChild: {Type: AWS::Serverless::Function}";

/// A machine that starts at a task with these fields, which runs `Worker` unless they say otherwise.
fn flow(fields: Value, mut states: Value) -> Json {
    states["Work"] = json!({"Type": "Task", "Resource": "${Worker}", "End": true});
    for (key, value) in fields.as_object().into_iter().flatten() {
        states["Work"][key] = value.clone();
    }
    Project::sam(MACHINES)
        .with("flow.json", json!({"StartAt": "Work", "States": states}).to_string())
        .json()
}

fn retrying(errors: &[&str]) -> Json {
    flow(json!({"Retry": [{"ErrorEquals": errors, "MaxAttempts": 4}]}), json!({}))
}

#[test]
fn a_retrier_multiplies_only_the_errors_that_it_names() {
    assert_eq!(
        retrying(&["Lambda.ServiceException", "Lambda.TooManyRequestsException"]).counts("Worker"),
        ["3: 3 3 1"]
    );
    assert_eq!(retrying(&["States.Timeout"]).counts("Worker"), ["3: 3 3 1"]);
    assert_eq!(retrying(&["Sandbox.Timedout"]).counts("Worker"), ["15: 3 3 5"]);
    assert_eq!(retrying(&["Lambda.Unknown"]).counts("Worker"), ["15: 3 3 5"]);
    assert_eq!(retrying(&["ClientError"]).counts("Worker"), ["15: 15 15 1"]);
    assert_eq!(retrying(&["OutOfStock"]).counts("Worker"), ["3: 3 3 1"]);
}

#[test]
fn the_invoke_itself_is_a_call() {
    assert_eq!(retrying(&["Lambda.ServiceException"]).counts("Flow"), ["5: 5 1 1"]);
}

#[test]
fn a_spent_retrier_does_not_fall_through() {
    let retriers = json!([{"ErrorEquals": ["States.TaskFailed"], "MaxAttempts": 0}, {"ErrorEquals": ["States.ALL"]}]);
    assert_eq!(flow(json!({"Retry": retriers}), json!({})).counts("Worker"), ["3: 3 3 1"]);
}

#[test]
fn a_state_timeout_starts_a_run_beside_the_last() {
    let fields = json!({"TimeoutSeconds": 10, "Retry": [{"ErrorEquals": ["States.Timeout"]}]});
    assert_eq!(flow(fields, json!({})).counts("Worker"), ["12: 3 3 4"]);
}

#[test]
fn a_catch_that_leads_back_is_a_retry() {
    let catch = json!({"Catch": [{"ErrorEquals": ["States.ALL"], "Next": "Pause"}]});
    let endless =
        flow(catch.clone(), json!({"Pause": {"Type": "Wait", "Seconds": 5, "Next": "Work"}}));
    assert_eq!(endless.counts("Worker"), ["unbounded: unbounded unbounded unbounded"]);
    assert_eq!(endless.count_findings(), ["error unbounded-retries"]);

    let again = json!({"Variable": "$.tries", "NumericLessThan": 4, "Next": "Work"});
    let guarded = flow(
        catch,
        json!({"Pause": {"Type": "Choice", "Choices": [again], "Default": "Stop"}, "Stop": {"Type": "Fail"}}),
    );
    assert_eq!(guarded.counts("Worker"), ["15: 15 15 5 assumed"]);
    assert_eq!(guarded.count_findings(), ["note retry-multiplication"]);
}

#[test]
fn a_caught_error_reaches_an_outer_retrier_only_through_a_fail_state() {
    let parallel = |end: &str| {
        let task = json!({"Type": "Task", "Resource": "${Worker}", "End": true, "Catch": [{"ErrorEquals": ["States.ALL"], "Next": "End"}]});
        let branch = json!({"StartAt": "Inner", "States": {"Inner": task, "End": {"Type": end}}});
        flow(
            json!({"Type": "Parallel", "Branches": [branch], "Retry": [{"ErrorEquals": ["States.ALL"]}]}),
            json!({}),
        )
    };
    assert_eq!(parallel("Succeed").counts("Worker"), ["3: 3 3 1"]);
    assert_eq!(parallel("Fail").counts("Worker"), ["12: 12 12 4"]);
}

#[test]
fn a_parent_multiplies_a_child_only_if_it_waits() {
    let start = |resource: &str| {
        let resource = format!("arn:aws:states:::{resource}");
        let retry = json!([{"ErrorEquals": ["States.ALL"]}]);
        flow(json!({"Resource": resource, "Parameters": {"StateMachineArn": "${Child}"}, "Retry": retry}), json!({})).counts("InChild")
    };
    assert_eq!(start("states:startExecution.sync:2"), ["24: 24 24 8"]);
    assert_eq!(start("states:startExecution"), ["6: 6 6 2"]);
    assert_eq!(start("aws-sdk:sfn:startSyncExecution"), ["6: 6 6 2"]);
}

#[test]
fn a_direct_integration_is_retried_by_its_error_names() {
    let put = |error: &str| {
        flow(json!({"Resource": "arn:aws:states:::dynamodb:putItem", "Retry": [{"ErrorEquals": [error]}]}), json!({})).counts("Flow")
    };
    assert_eq!(put("States.ALL"), ["4: 4 4 1"]);
    assert_eq!(put("DynamoDB.ProvisionedThroughputExceededException"), ["4: 1 4 1"]);
    assert_eq!(put("DynamoDB.ConditionalCheckFailedException"), ["1: 1 1 1"]);
}

fn catching(next: &str) -> Value {
    json!({"Catch": [{"ErrorEquals": ["States.ALL"], "Next": next}]})
}

#[test]
fn a_loop_that_a_task_may_end_is_no_error() {
    let through = |resource: &str| {
        flow(
            catching("Ask"),
            json!({"Ask": {"Type": "Task", "Resource": resource, "Next": "Work"}}),
        )
    };
    let asks_someone = through("arn:aws:states:::sqs:sendMessage.waitForTaskToken");
    assert_eq!(asks_someone.counts("Worker"), ["9: 9 9 3 assumed"]);
    assert_eq!(
        through("arn:aws:states:::lambda:invoke").count_findings(),
        ["note unbounded-retries"]
    );
    assert_eq!(
        through("arn:aws:states:::sns:publish").count_findings(),
        ["error unbounded-retries"]
    );
}

#[test]
fn a_status_code_is_not_a_count_of_retries() {
    let status = json!({"Variable": "$.statusCode", "NumericEquals": 429});
    let count = json!({"Variable": "$.status.n", "NumericLessThan": 1});
    for rule in [
        json!({"And": [status, count], "Next": "Work"}),
        json!({"Condition": "{% $reply.status >= 500 and $n <= 1 %}", "Next": "Work"}),
    ] {
        let states = json!({"Again": {"Type": "Choice", "Choices": [rule]}});
        assert_eq!(flow(catching("Again"), states).counts("Worker"), ["6: 6 6 2 assumed"]);
    }
}

#[test]
fn a_loop_over_items_that_skips_failures_is_not_a_retry() {
    let counting = |variable: &str| {
        let mut fields = catching("Add");
        fields["Next"] = json!("Add");
        let more = json!({"Variable": variable, "NumericLessThan": 9, "Next": "Work"});
        let states = json!({"Add": {"Type": "Pass", "Next": "More"}, "More": {"Type": "Choice", "Choices": [more]}});
        flow(fields, states).counts("Worker")
    };
    assert_eq!(counting("$.index"), ["3: 3 3 1 assumed"]);
    assert_eq!(counting("$.retryCount"), ["30: 30 30 10 assumed"]);
}

fn map(config: Value, inner_retries: u32) -> Json {
    let retry = |retries: u32| json!([{"ErrorEquals": ["States.ALL"], "MaxAttempts": retries}]);
    let task = json!({"Type": "Task", "Resource": "${Worker}", "End": true, "Retry": retry(inner_retries)});
    let processor = json!({"ProcessorConfig": config, "StartAt": "Item", "States": {"Item": task}});
    flow(json!({"Type": "Map", "ItemProcessor": processor, "Retry": retry(2)}), json!({}))
}

#[test]
fn an_express_item_has_five_minutes() {
    let express = map(json!({"Mode": "DISTRIBUTED", "ExecutionType": "EXPRESS"}), 99);
    assert_eq!(express.counts("Worker"), ["900: 81 81 21"]);
}

#[test]
fn nested_retriers_are_one_finding_for_a_function_and_its_invoke() {
    assert_eq!(map(json!({}), 3).count_findings(), ["warning retry-multiplication"]);
}

#[test]
fn a_standard_history_ends_a_retrier() {
    let retrier = json!({"ErrorEquals": ["States.ALL"], "MaxAttempts": 999_999, "BackoffRate": 1});
    assert_eq!(
        flow(json!({"Retry": [retrier]}), json!({})).counts("Worker"),
        ["3000000: 24999 24999 8333"]
    );
}
