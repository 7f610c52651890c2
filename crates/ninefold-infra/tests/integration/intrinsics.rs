use crate::project::{Project, shown, written};

const PREAMBLE: &str = "
Parameters:
  Stage: {Type: String, Default: prod}
  Seconds: {Type: Number, Default: 45}
  Missing: {Type: String}
  Sizes: {Type: CommaDelimitedList, Default: '5, 6, 7'}
  Stored: {Type: 'AWS::SSM::Parameter::Value<String>', Default: '12'}
  Secret: {Type: String, NoEcho: true, Default: hunter2}
Mappings:
  Stages: {prod: {Wait: 20, Same: 9}, dev: {Wait: 10, Same: 9}}
Conditions:
  IsProd: !Equals [!Ref Stage, prod]
  IsDev: !Not [!Condition IsProd]
  Unsure: !Equals [!Ref Missing, x]
  Either: !Or [!Condition Unsure, {Condition: IsProd}]
  Both: !And [!Condition Unsure, !Condition IsDev]
  HasQueue: !Not [!Equals [!GetAtt Jobs.Arn, '']]
  Circular: !Not [!Condition Circular]
Resources:
  Jobs: {Type: AWS::SQS::Queue, Properties: {QueueName: !Sub '${Stage}-jobs'}}
  Table: {Type: AWS::DynamoDB::Table}
  Worker:
    Type: AWS::Lambda::Function
    Properties:
";

const NO_VALUE: &str = "unknown: parameter Missing has no value; pass --var Missing=VALUE";

fn with_timeout(expression: &str, variables: &[(&str, &str)]) -> Project {
    let template = format!("{PREAMBLE}      Timeout: {expression}\n");
    Project::with_variables(&[("template.yaml", &template)], variables)
}

#[test]
fn settings_are_evaluated() {
    for (expression, expected) in [
        ("30", "30s"),
        ("'30'", "30s"),
        ("!Ref Seconds", "45s"),
        ("{Ref: Seconds}", "45s"),
        ("!Ref AWS::NoValue", "unset"),
        ("!Sub '1${Seconds}'", "145s"),
        ("!Sub ['${A}${Seconds}', {A: 2}]", "245s"),
        ("!Join ['0', [1, !Ref AWS::NoValue, 2]]", "102s"),
        ("!Select [1, !Ref Sizes]", "6s"),
        ("!Select [2, !Split ['-', 'a-b-8']]", "8s"),
        ("{'Fn::Length': !Ref Sizes}", "3s"),
        ("!FindInMap [Stages, !Ref Stage, Wait]", "20s"),
        ("!FindInMap [Stages, test, Wait, {DefaultValue: 4}]", "4s"),
        ("!FindInMap [Stages, !Ref Missing, Same]", "9s"),
        ("!If [IsProd, 1, 2]", "1s"),
        ("!If [IsDev, 1, 2]", "2s"),
        ("!If [Either, 1, 2]", "1s"),
        ("!If [Both, 1, 2]", "2s"),
        ("!If [HasQueue, 1, 2]", "1s"),
        ("!If [Unsure, 3, 3]", "3s"),
    ] {
        let project = with_timeout(expression, &[]);
        assert_eq!(shown(&project.function("Worker").timeout), expected, "{expression}");
    }
}

#[test]
fn what_cannot_be_evaluated_is_unknown_and_says_why() {
    for (expression, expected) in [
        ("!Ref Missing", NO_VALUE),
        ("!If [Unsure, 1, 2]", NO_VALUE),
        ("!If [Unsure, 1, !Ref AWS::NoValue]", NO_VALUE),
        ("!FindInMap [Stages, !Ref Missing, Wait]", NO_VALUE),
        ("{'Fn::Length': !Split [',', !Ref Missing]}", NO_VALUE),
        ("!FindInMap [Stages, test, Wait]", "unknown: mapping Stages has no such key"),
        ("!If [Circular, 1, 2]", "unknown: Circular depends on itself"),
        ("!Ref Stored", "unknown: parameter Stored is read from SSM; pass --var Stored=VALUE"),
        ("'{{resolve:ssm:wait}}'", "unknown: it is resolved at deployment"),
        ("!ImportValue wait", "unknown: it is imported from a stack that was not read"),
        ("!Select [0, !GetAZs '']", "unknown: Fn::GetAZs is known only at deployment"),
        ("!Select [0, !Cidr [a, 1, 2]]", "unknown: Fn::Cidr is known only at deployment"),
        ("!Base64 5", "unknown: it is encoded by Fn::Base64"),
        ("!Rain::Env WAIT", "unknown: this use of Rain::Env is not understood"),
        ("soon", "unknown: the value is not a number above 0"),
        ("-4", "unknown: the value is not a number above 0"),
    ] {
        let project = with_timeout(expression, &[]);
        assert_eq!(shown(&project.function("Worker").timeout), expected, "{expression}");
    }
}

#[test]
fn a_setting_points_at_what_a_user_would_edit() {
    for (expression, expected) in [
        ("30", "Timeout: 30"),
        ("!Ref Seconds", "Default: 45"),
        ("!FindInMap [Stages, prod, Wait]", "Wait: 20"),
        ("!Ref Missing", "Timeout: !Ref Missing"),
        ("!Ref Secret", "Timeout: !Ref Secret"),
    ] {
        assert_eq!(written(&with_timeout(expression, &[]).function("Worker").timeout), expected);
    }
}

#[test]
fn variables_beat_defaults_and_unused_ones_are_listed() {
    let variables = [("Stage", "dev"), ("Stored", "8"), ("AWS::Region", "1"), ("Typo", "1")];
    let project =
        with_timeout("!Sub ['${A}${Stored}${AWS::Region}', {A: !If [IsDev, 1, 2]}]", &variables);
    assert_eq!(shown(&project.function("Worker").timeout), "181s");
    assert_eq!(project.read.unused_variables, ["Typo"]);
}

#[test]
fn references_give_the_shape_of_the_deployed_value() {
    for (expression, expected, is_settled) in [
        ("!GetAtt Jobs.QueueName", "prod-jobs", true),
        ("!Select [5, !Split [':', !GetAtt [Jobs, Arn]]]", "prod-jobs", true),
        ("!Sub '${!Kept}'", "${Kept}", true),
        ("{'Fn::ToJsonString': {a: [!Ref Stage, 1]}}", r#"{"a":["prod",1]}"#, true),
        ("!Ref Jobs", "https://sqs.${AWS.Region}.amazonaws.com/${AWS.AccountId}/prod-jobs", false),
        ("!Ref Table", "${Table__0}", false),
        ("!Ref Secret", "${secret.Secret__0}", false),
    ] {
        let environment =
            format!("      Environment:\n        Variables:\n          V: {expression}");
        let project = Project::template(&format!("{PREAMBLE}{environment}"));
        let value = &project.function("Worker").program.environment["V"];
        assert_eq!((value.text.as_str(), value.unsettled.is_none()), (expected, is_settled));
    }
}

#[test]
fn only_a_false_condition_removes_a_resource() {
    let project = Project::template(&format!(
        "{PREAMBLE}
  Gone: {{Type: AWS::Lambda::Function, Condition: IsDev}}
  Maybe: {{Type: AWS::Lambda::Function, Condition: Unsure}}"
    ));
    assert_eq!(project.function_names(), ["Worker", "Maybe"]);
}

#[test]
fn settings_that_may_not_be_deployed_are_unknown() {
    let project = Project::template(&format!(
        "{PREAMBLE}
  Async:
    Type: AWS::Lambda::EventInvokeConfig
    Condition: Unsure
    Properties: {{FunctionName: !Ref Worker, Qualifier: $LATEST, MaximumRetryAttempts: 0}}
  Optional:
    Type: AWS::SQS::Queue
    Properties:
      RedrivePolicy: !If [Unsure, {{maxReceiveCount: 3}}, !Ref AWS::NoValue]"
    ));
    assert_eq!(shown(&project.function("Worker").async_settings[0].retries), NO_VALUE);
    let redrive = project.read.app.queues[1].redrive.as_ref().unwrap();
    assert_eq!(shown(&redrive.max_receive_count), NO_VALUE);
}

#[test]
fn loops_are_written_out() {
    let project = Project::template(
        "
Transform: AWS::LanguageExtensions
Parameters:
  Teams: {Type: CommaDelimitedList, Default: 'red-1,blue'}
  Later: {Type: CommaDelimitedList}
Resources:
  Fn::ForEach::Teams:
    - Team
    - !Ref Teams
    - Fn::ForEach::Waits:
        - Wait
        - [5, 9]
        - Fn&{Team}${Wait}:
            Type: AWS::Lambda::Function
            Properties: {FunctionName: !Sub '${Team}-${Wait}', Timeout: !Ref Wait}
  Fn::ForEach::Unknown: [Name, !Ref Later, {'Q${Name}': {Type: AWS::SQS::Queue}}]
",
    );
    assert_eq!(project.function_names(), ["Fnred15", "Fnred19", "Fnblue5", "Fnblue9"]);
    assert_eq!(project.function("Fnred19").deployed_name, "red-1-9");
    assert_eq!(shown(&project.function("Fnred19").timeout), "9s");
    assert!(project.gaps()[0].contains("Fn::ForEach::Unknown are unknown: parameter Later"));
}

#[test]
fn local_includes_are_read_and_other_macros_are_gaps() {
    let template = "
Transform: [AWS::Serverless-2016-10-31, Explode]
Resources:
  Fn::Transform: {Name: AWS::Include, Parameters: {Location: parts/more.yaml}}
  Local:
    Type: AWS::Lambda::Function
    Properties: !Transform {Name: AWS::Include, Parameters: {Location: parts/timeout.yaml}}
  Remote:
    Type: AWS::Lambda::Function
    Properties:
      Handler: app.handler
      Fn::Transform: {Name: AWS::Include, Parameters: {Location: 's3://bucket/timeout.yaml'}}
";
    let project = Project::files(&[
        ("template.yaml", template),
        ("parts/more.yaml", "Included: {Type: AWS::Lambda::Function}"),
        ("parts/timeout.yaml", "Timeout: 7"),
    ]);
    assert_eq!(project.function_names(), ["Included", "Local", "Remote"]);
    assert_eq!(
        project.function("Local").timeout.span().unwrap().to_string(),
        "parts/timeout.yaml:1"
    );
    assert_eq!(shown(&project.function("Remote").timeout), "unknown: a macro may set it");
    assert_eq!(
        project.gaps(),
        [
            "Remote: its environment is unknown: a macro may set it",
            "template.yaml: it includes a file that is not local",
            "template.yaml: the macro Explode rewrites it at deployment",
        ]
    );
}
