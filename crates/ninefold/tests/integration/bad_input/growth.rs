//! Small inputs that would exhaust the stack, the memory or the day if nothing held them.

use serde_json::{Value, json};

use super::{QUEUE, WORKER, assert_refused};
use crate::project::{Json, Project, plain};

fn repeated(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

#[test]
fn aliases_of_long_text_are_refused() {
    let uses = "  - {*long : 1}\n".repeat(50_000);
    assert_refused(
        format!("{QUEUE}Long: &long [{}]\nUses:\n{uses}", "x".repeat(100_000)),
        "aliases expand past",
    );
}

#[test]
fn a_parameter_that_holds_itself_is_unknown() {
    let project = Project::sam(&format!(
        "{WORKER}
  Self: {{Type: AWS::SSM::Parameter, Properties: {{Value: {{States: {{A: {{Type: Map, Iterator: !GetAtt Self.Value}}}}}}}}}}
  Jobs: {{Type: AWS::SQS::Queue, Properties: {{QueueName: !GetAtt Self.Value}}}}
  Flow: {{Type: AWS::Serverless::StateMachine, Properties: {{Definition: !GetAtt Self.Value}}}}"
    ));
    assert_eq!(project.json().counts("Worker"), ["9: 9 9 3"]);
}

#[test]
fn machines_that_share_a_huge_definition_are_refused() {
    let machine = |at| {
        format!(
            "  M{at}: {{Type: AWS::Serverless::StateMachine, Properties: {{DefinitionUri: flow.json}}}}\n"
        )
    };
    let project =
        Project::empty().with("template.yaml", QUEUE.to_owned() + &repeated(5_000, machine)).with(
            "flow.json",
            json!({"States": {"x".repeat(2_000_000): {"Type": "Pass"}}}).to_string(),
        );
    assert!(project.audit(&[]).stderr.contains("past the limit on evaluation"));
}

/// A ring of tasks that each go on to the next, whether they fail or not.
fn ring(length: usize) -> Json {
    let state = |at: usize| {
        let next = format!("S{}", (at + 1) % length);
        let catcher = json!({"ErrorEquals": ["States.ALL"], "Next": next});
        (
            format!("S{at}"),
            json!({"Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage", "Next": next, "Catch": [catcher]}),
        )
    };
    let flow = json!({"StartAt": "S0", "States": Value::from_iter((0..length).map(state))});
    Project::sam(
        "\n  Flow: {Type: AWS::Serverless::StateMachine, Properties: {DefinitionUri: flow.json}}",
    )
    .with("flow.json", format!("{flow:#}"))
    .json()
}

#[test]
fn a_ring_of_catchers_too_long_to_follow_is_assumed() {
    assert_eq!(ring(100).counts("Flow")[0], "unbounded: unbounded unbounded 1");
    assert_eq!(ring(1_800).counts("Flow")[0], "unbounded: unbounded unbounded 1 assumed");
}

/// Why a function's retries are not known, if they are this expression.
fn doubt_about(expression: &str) -> String {
    let module = format!(
        "resource \"aws_lambda_function\" \"f\" {{}}
resource \"aws_lambda_function_event_invoke_config\" \"f\" {{
  function_name          = aws_lambda_function.f.arn
  maximum_retry_attempts = {expression}
}}"
    );
    let run = Project::empty().with("main.tf", module).audit(&["--all"]);
    run.stderr + &run.stdout
}

#[test]
fn costly_terraform_expressions_are_unknown() {
    for (expression, reason) in [
        (format!("[1]{}", "[*]".repeat(20_000)), "256 levels"),
        (format!("length(regexall(\"a*b|a\", \"{}\"))", "a".repeat(10_000)), "too long to search"),
        ("length(regexall(\"(a{300}){300}\", \"a\"))".to_owned(), "pattern is not understood"),
        (format!("length(fileset(\".\", \"{}\"))", "?*".repeat(400_000)), "pattern is too long"),
    ] {
        let printed = doubt_about(&expression);
        assert!(printed.contains(reason) || printed.contains("too deep"), "{printed}");
    }
}

#[test]
fn a_block_that_one_file_repeats_counts_as_its_last() {
    let block = |at| format!("resource \"aws_lambda_function\" \"f\" {{ a{at} = 1 }}\n");
    let report = Project::empty().with("main.tf", repeated(2_000, block)).json();
    let lines = Vec::from_iter(report.list("not_analysed").iter().map(|it| &it["line"]));
    assert_eq!(lines, [2_000]);
}

#[test]
fn a_plan_whose_module_is_given_its_own_output_has_an_unknown_link() {
    let (kind, output) =
        ("aws_lambda_event_source_mapping", json!({"references": ["module.a.out"]}));
    let address = format!("{kind}.m");
    let module = json!({"outputs": {"out": {"expression": {"references": ["var.given"]}}}});
    let parts = json!({
        "planned_values": {"root_module": {"resources": [
            {"address": address, "mode": "managed", "type": kind, "name": "m", "values": {}}
        ]}},
        "resource_changes": [{"address": address, "change": {"after_unknown": {"function_name": true}}}],
        "configuration": {"root_module": {
            "resources": [{"mode": "managed", "type": kind, "name": "m", "expressions": {"function_name": output}}],
            "module_calls": {"a": {"expressions": {"given": output}, "module": module}}
        }}
    });
    let plan = format!(
        "{{\"format_version\":\"1.2\",\"terraform_version\":\"1.9\",{}",
        &parts.to_string()[1..]
    );
    let report = Project::empty().with("plan.json", plan).json();
    assert!(plain(&report.list("not_analysed")[0]["reason"]).contains("known only after apply"));
}

#[test]
fn heaps_of_suppressions_are_read_once() {
    let comment = "# ninefold: ignore retry-mode -- why ";
    for (comments, findings) in [
        (format!("{comment}\n").repeat(5_000), 5_000),
        (comment.repeat(40_000), 1),
        (format!("# ninefold: ignore {} -- {}", "a,".repeat(100_000), "x".repeat(200_000)), 1),
    ] {
        let report = Project::empty().with("template.yaml", format!("{comments}\n{QUEUE}")).json();
        assert_eq!(report.list("findings").len(), findings);
    }
}
