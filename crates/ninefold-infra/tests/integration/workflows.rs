use ninefold_model::{Flow, StateKind, Task};

use crate::project::{Project, shown, written};

fn machine(properties: &str, files: &[(&str, &str)]) -> Project {
    let template = format!(
        "Parameters:
  Retries: {{Type: Number, Default: 4}}
  Missing: {{Type: Number}}
Resources:
  Worker: {{Type: AWS::Lambda::Function, Properties: {{FunctionName: worker}}}}
  Flow:
    Type: AWS::Serverless::StateMachine
    Properties:
      DefinitionSubstitutions: {{Arn: !GetAtt Worker.Arn, Retries: !Ref Retries}}
      {properties}"
    );
    Project::files(&[&[("template.yaml", template.as_str())], files].concat())
}

fn with_states(states: &str) -> Project {
    machine("DefinitionUri: flow.yaml", &[("flow.yaml", &format!("StartAt: A\nStates:\n{states}"))])
}

fn flow(project: &Project) -> &Flow {
    &project.read.app.workflows[0].flow
}

fn task(flow: &Flow) -> &Task {
    let StateKind::Task(task) = &flow.states[0].kind else { panic!("{flow:?}") };
    task
}

#[test]
fn a_definition_is_read_in_every_form() {
    let json = r#"{"StartAt": "A", "States": {"A": {"Type": "Task", "Resource": "${Arn}", "Retry": [{"MaxAttempts": ${Retries}}]}}}"#;
    let joined = json.replace("${Arn}", "', !GetAtt Worker.Arn, '");
    for properties in [
        "DefinitionUri: flow.asl.json".to_owned(),
        "DefinitionUri: Flow.asl.json".to_owned(),
        format!("DefinitionString: '{json}'"),
        format!("DefinitionString: !Sub '{}'", json.replace("${Arn}", "${Worker.Arn}")),
        format!("DefinitionString: !Join ['', ['{joined}']]"),
        format!("Definition: {}", json.replace("${Retries}", "!Ref Retries ")),
    ] {
        let project = machine(&properties, &[("flow.asl.json", json)]);
        let flow = flow(&project);
        assert!(
            task(flow).resource.as_ref().unwrap().ends_with(":function:worker"),
            "{properties}"
        );
        assert_eq!(shown(&flow.states[0].retriers[0].retries), "4", "{properties}");
        assert_eq!(project.gaps(), [""; 0]);
    }
}

#[test]
fn an_unknown_number_does_not_spoil_a_definition() {
    let definition =
        r#"DefinitionString: !Sub '{"TimeoutSeconds": ${Missing}, "States": {"A": {}}}'"#;
    let project = machine(definition, &[]);
    assert!(
        shown(&project.read.app.workflows[0].timeout).contains("parameter Missing has no value")
    );
    assert_eq!(flow(&project).states.len(), 1);
}

#[test]
fn a_definition_that_cannot_be_read_is_reported() {
    let broken = machine("DefinitionUri: f.json", &[("f.json", "{\n\"States\": {,}}")]);
    assert!(broken.problems()[0].starts_with("f.json:2: "), "{:?}", broken.problems());
    assert_eq!(
        machine("DefinitionUri: f.json", &[]).gaps(),
        ["Flow: its definition f.json does not exist"]
    );
    assert_eq!(machine("DefinitionUri: s3://b/f", &[]).gaps(), ["Flow: its definition is in S3"]);
}

#[test]
fn tasks_name_their_api_as_botocore_does() {
    for (integration, arguments, expected) in [
        (
            "lambda:invoke",
            "FunctionName: worker, Qualifier: live",
            "lambda Invoke worker:live RequestResponse",
        ),
        ("lambda:invoke.waitForTaskToken", "FunctionName.$: $.name", "lambda Invoke - Callback"),
        (
            "states:startExecution.sync:2",
            "StateMachineArn: x",
            "stepfunctions StartExecution x RunToCompletion",
        ),
        (
            "aws-sdk:sfn:startSyncExecution",
            "StateMachineArn: '{% $a %}'",
            "stepfunctions StartSyncExecution - RequestResponse",
        ),
        ("aws-sdk:cloudwatchlogs:putLogEvents", "", "logs PutLogEvents - RequestResponse"),
        ("aws-sdk:rdsdata:executeStatement", "", "rds-data ExecuteStatement - RequestResponse"),
        ("bedrock:invokeModel", "", "bedrock-runtime InvokeModel - RequestResponse"),
        ("glue:startJobRun.sync", "JobName: etl", "glue StartJobRun etl RunToCompletion"),
        ("http:invoke", "Method: POST", "http POST - RequestResponse"),
    ] {
        for key in ["Parameters", "Arguments"] {
            let project = with_states(&format!(
                "  A: {{Type: Task, Resource: 'arn:aws:states:::{integration}', {key}: {{{arguments}}}}}"
            ));
            let task = task(flow(&project));
            let parts = [&task.service, &task.operation, &task.resource];
            let parts = parts.map(|part| part.as_deref().unwrap_or("-"));
            assert_eq!(format!("{} {:?}", parts.join(" "), task.pattern), expected);
        }
    }
}

#[test]
fn retriers_catchers_and_timeouts_are_read() {
    let project = with_states(
        "
  Pause: {Type: Wait, SecondsPath: $.wait, Next: A}
  A:
    Type: Task
    Resource: arn:aws:states:::lambda:invoke
    Parameters: {FunctionName: elsewhere, InvocationType: Event}
    TimeoutSeconds: 8
    HeartbeatSeconds: '{% $beat %}'
    Retry:
      - {ErrorEquals: [Busy], MaxAttempts: '${Retries}', BackoffRate: 1.5, JitterStrategy: FULL}
      - {ErrorEquals: [States.ALL], IntervalSeconds: 2, MaxDelaySeconds: 9}
    Catch: [{ErrorEquals: [States.ALL], Next: Pause}, {ErrorEquals: [X], Next: Nowhere}]
",
    );
    let [first, pause] = &flow(&project).states[..] else { panic!() };
    let [busy, all] = &first.retriers[..] else { panic!() };
    let task = task(flow(&project));
    assert_eq!((&*busy.errors[0], busy.full_jitter), ("Busy", true));
    assert_eq!([written(&busy.retries), &shown(&busy.backoff_rate)], ["Default: 4", "1.5"]);
    assert_eq!(
        [shown(&all.retries), shown(&all.interval), shown(&all.max_delay)],
        ["unset", "2s", "9s"]
    );
    assert_eq!(first.catchers.iter().map(|it| it.next).collect::<Vec<_>>(), [1]);
    assert_eq!([shown(&task.timeout), shown(&task.invocation)], ["8s", "Asynchronous"]);
    assert_eq!(shown(&task.heartbeat), "unknown: it is chosen at run time");
    assert_eq!(pause.next, [0]);
    assert_eq!(
        project.gaps(),
        ["Flow: its state \"A\" runs a function that is not in the audited files"]
    );
}

#[test]
fn branches_maps_and_choices_are_read() {
    let project = with_states(
        "
  A:
    Type: Parallel
    Branches: [{StartAt: X, States: {X: {Type: Fail, Error: Boom}}}]
  Old: {Type: Map, Iterator: {StartAt: X, States: {X: {Type: Pass}}}}
  New: {Type: Map, ToleratedFailurePercentage: 5, ItemProcessor: {States: {X: {Type: Pass}}}}
  Path:
    Type: Choice
    Choices: [{And: [{NumericLessThan: 3}, {Not: {NumericEquals: 7}}], Next: A}]
    Default: Old
  Jsonata:
    Type: Choice
    Choices: [{Condition: \"{% $tries <= 5 and $code = '500' and $a1 > $b %}\", Next: A}]
",
    );
    let states = &flow(&project).states;
    let kinds = states.iter().map(|state| match &state.kind {
        StateKind::Parallel(branches) => format!("{:?}", branches[0].states[0].kind),
        StateKind::Map { processor, tolerates_failures, .. } => {
            format!("{} {tolerates_failures}", processor.states.len())
        }
        StateKind::Choice { bound, .. } => format!("{:?}", bound.as_ref().map(|(bound, _)| bound)),
        other => format!("{other:?}"),
    });
    assert_eq!(
        kinds.collect::<Vec<_>>(),
        ["Fail { error: Some(\"Boom\") }", "1 false", "1 true", "Some(7)", "Some(5)"]
    );
    assert_eq!(states[3].next, [0, 1]);
}

#[test]
fn sam_events_start_workflows() {
    let events = "Type: EXPRESS\n      Events: {Tick: {Type: Schedule}, Post: {Type: Api}}";
    let project = machine(events, &[]);
    assert!(project.read.app.workflows[0].express);
    assert_eq!(project.hops(), ["Tick: schedule -> Flow", "Post: Rest -> Flow Asynchronous"]);
}
