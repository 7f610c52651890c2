//! What `ninefold.toml` says that templates can't.

use super::scheduled;
use crate::project::{Json, Project, plain};

const WORKER: &str = "\n  Worker: {Type: AWS::Serverless::Function}";
const QUEUE: &str = "Resources:
  Jobs:
    Type: AWS::SQS::Queue
    Properties: {VisibilityTimeout: 180, RedrivePolicy: {maxReceiveCount: 4}}";

fn remedies(report: &Json) -> String {
    report.list("not_analysed").iter().map(|gap| plain(&gap["remedy"])).collect()
}

fn link(kind: &str, from: &str, to: &str) -> String {
    format!("[[links]]\nkind = '{kind}'\nfrom = '{from}'\nto = '{to}'\n")
}

#[test]
fn a_source_folder_stands_in_for_code_that_is_elsewhere() {
    for code in
        ["CodeUri: s3://bucket/key", "CodeUri: dist.zip", "CodeUri: gone/", "PackageType: Image"]
    {
        let project = Project::sam(&scheduled("Worker", &format!("{code}\n      Handler: x.y")));
        assert!(remedies(&project.json()).contains("`source` under `[functions.NAME]`"), "{code}");
        let report = project
            .configured("functions.Worker = {source = 'src', handler = 'app.handler'}")
            .json();
        assert_eq!(report.counts("Worker"), ["9: 9 9 3"], "{code}");
        assert!(report.list("not_analysed").is_empty());
    }
}

#[test]
fn an_outside_caller_multiplies() {
    let caller =
        "[[callers]]\nname = 'mobile app'\ncalls = 'Worker'\nattempts = 4\ntimeout-seconds = 2.5";
    let report = Project::sam(WORKER).configured(caller).json();
    assert_eq!(report.counts("Worker"), ["12: 12 12 4"]);
    let chain = &report.list("chains")[0];
    assert_eq!(chain["layers"][0]["owner"], "mobile app");
    assert_eq!(chain["layers"][0]["origin"]["file"], "ninefold.toml");
    assert_eq!(chain["timeouts"][0]["seconds"], 2.5);
}

#[test]
fn a_publisher_starts_a_function_asynchronously() {
    let report = Project::sam(WORKER).configured(&link("event", "orders bus", "Worker")).json();
    assert_eq!(report.counts("Worker"), ["9: 9 9 3"]);
    assert_eq!(report.list("chains")[0]["route"][0]["name"], "orders bus");
}

#[test]
fn a_queue_in_another_stack_gives_its_receives() {
    let imported = "
  Worker:
    Type: AWS::Serverless::Function
    Properties: {Events: {Job: {Type: SQS, Properties: {Queue: !ImportValue jobs}}}}";
    let project = Project::sam(imported).with("queues.yaml", QUEUE);
    assert_eq!(project.json().counts("Worker"), ["15: 15 15 5 assumed"]);
    for project in [project, Project::sam(WORKER).with("queues.yaml", QUEUE)] {
        let report = project.configured(&link("queue", "Jobs", "Worker")).json();
        assert_eq!(report.counts("Worker"), ["12: 12 12 4"]);
        assert!(report.list("not_analysed").is_empty());
    }
}

#[test]
fn an_invoke_reaches_each_function_that_it_is_linked_to() {
    let caller = "import boto3\nclient = boto3.client('lambda')\ndef handler(event, context):
    if 'FunctionError' in client.invoke(FunctionName=event['name']):\n        raise RuntimeError()\n";
    let other = WORKER.replace("Worker", "Other");
    let project =
        Project::sam(&format!("{WORKER}{other}{}", scheduled("Caller", "Handler: caller.handler")))
            .with("src/caller.py", caller);
    assert!(remedies(&project.json()).contains("of kind \"invoke\""));
    let links = link("invoke", "Caller", "Worker") + &link("invoke", "Caller", "Other");
    let project = project.configured(&links);
    let report = project.json();
    assert_eq!(report.counts("Worker"), ["9: 9 9 3"]);
    assert_eq!(report.counts("Other"), ["9: 9 9 3"]);
    assert_eq!(report.counts("Caller").len(), 1);
    assert!(report.list("not_analysed").is_empty());
    let backwards = project.configured(&link("invoke", "Worker", "Caller")).audit(&[]);
    backwards.is_refused_with("`Worker` makes no invoke that could reach `Caller`");
}

#[test]
fn a_workflow_is_linked_by_its_state() {
    let flow = "
  Flow:
    Type: AWS::Serverless::StateMachine
    Properties:
      Definition:
        StartAt: First
        States:
          First: {Type: Task, Resource: 'arn:aws:states:::lambda:invoke', Parameters: {FunctionName.$: $.a}, Next: Last}
          Last:
            Type: Task
            Resource: !ImportValue worker
            Retry: [{ErrorEquals: [States.ALL], MaxAttempts: 4}]
            End: true";
    let linked = |state: &str| {
        Project::sam(&format!("{WORKER}{flow}"))
            .configured(&(link("invoke", "Flow", "Worker") + state))
    };
    assert_eq!(linked("state = 'Last'").json().counts("Worker"), ["15: 15 15 5"]);
    assert_eq!(linked("state = 'First'").json().counts("Worker"), ["3: 3 3 1"]);
    linked("state = 'last'").audit(&[]).is_refused_with("did you mean `Last`?");
}

#[test]
fn a_worker_outside_lambda_is_counted_behind_its_queue() {
    let task = "\n  Task: {Type: AWS::ECS::TaskDefinition}";
    let project = Project::empty()
        .with("template.yaml", format!("{QUEUE}{task}"))
        .with("service/requirements.txt", "boto3==1.45.11\n")
        .with(
            "service/jobs.py",
            "import boto3\ndef process(message):\n    boto3.client('s3').get_object(Bucket='b', Key=message)\n",
        );
    assert!(remedies(&project.json()).contains("`[[workers]]`"));
    let worker = "[[workers]]\nname = 'Resizer'\nsource = 'service'\nhandler = 'jobs.process'\nqueue = 'Jobs'\n";
    let project = project.configured(worker);
    assert_eq!(project.json().counts("Resizer"), ["12: 12 12 12"]);
    let project = project.configured(&format!("{worker}environment.AWS_MAX_ATTEMPTS = 2"));
    assert_eq!(project.json().counts("Resizer"), ["8: 8 8 8"]);
    let project = project.configured(&format!("{worker}container = 'Task'"));
    assert!(project.json().list("not_analysed").is_empty());
    let misspelt = project.configured(&format!("{worker}container = 'Tasks'")).audit(&[]);
    misspelt.is_refused_with("no container is named `Tasks`; did you mean `Task`?");
}
