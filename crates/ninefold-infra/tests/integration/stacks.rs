use crate::project::{Project, shown, written};

const CONSUMER: &str = "
Parameters:
  Queue: {Type: String}
  Wait: {Type: Number, Default: 1}
Resources:
  Worker:
    Type: AWS::Serverless::Function
    Properties:
      Timeout: !Ref Wait
      Events: {Work: {Type: SQS, Properties: {Queue: !Ref Queue}}}
Outputs:
  Arn: {Value: !GetAtt Worker.Arn}
";

#[test]
fn a_nested_template_is_read_once_for_each_parent_resource() {
    let parent = "
Conditions:
  Never: !Equals [a, b]
Resources:
  Fast: {Type: AWS::SQS::Queue}
  Slow: {Type: AWS::SQS::Queue}
  First:
    Type: AWS::Serverless::Application
    Properties: {Location: a/child.yaml, Parameters: {Queue: !GetAtt Fast.Arn}}
  Second:
    Type: AWS::CloudFormation::Stack
    Properties: {TemplateURL: ./a/child.yaml, Parameters: {Queue: !GetAtt Slow.Arn, Wait: 60}}
  Third: {Type: AWS::CloudFormation::Stack, Condition: Never, Properties: {TemplateURL: a/child.yaml}}
  Remote: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: 'https://b.s3/c.yaml'}}
  Lost: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: lost.yaml}}
  Escapes: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: ../up.yaml}}
  Rule: {Type: AWS::Events::Rule, Properties: {Targets: [{Arn: !GetAtt Second.Outputs.Arn}]}}
";
    let project = Project::files(&[("template.yaml", parent), ("a/child.yaml", CONSUMER)]);
    let [first, second] = &project.read.app.functions[..] else { panic!() };
    assert_eq!([written(&first.timeout), written(&second.timeout)], ["Default: 1", "Wait: 60"]);
    assert_ne!(first.identity.stack, second.identity.stack);
    assert_eq!(first.identity.deployment, second.identity.deployment);
    assert_eq!(
        project.hops(),
        ["Rule: rule -> Worker", "Work: queue Fast -> Worker", "Work: queue Slow -> Worker"]
    );
    assert_eq!(
        project.gaps(),
        [
            "Escapes: its template is outside the repository",
            "Lost: its template lost.yaml does not exist",
            "Remote: its template is not a local file",
        ]
    );
    assert_eq!(project.read.templates.len(), 2);
}

#[test]
fn stacks_link_through_exports_and_ssm() {
    let producer = "
Parameters:
  Stage: {Type: String}
Resources:
  Jobs: {Type: AWS::SQS::Queue}
  Stored: {Type: AWS::SSM::Parameter, Properties: {Name: !Sub '/jobs/${Stage}', Value: !GetAtt Jobs.Arn}}
  Fixed: {Type: AWS::SSM::Parameter, Properties: {Name: /jobs, Value: !GetAtt Jobs.Arn}}
Outputs:
  A: {Value: !GetAtt Jobs.Arn, Export: {Name: !Sub '${Stage}-jobs'}}
  B: {Value: !GetAtt Jobs.Arn, Export: {Name: !Sub '${AWS::StackName}-Queue'}}
  C: {Value: !GetAtt Jobs.Arn, Export: {Name: !Ref Stage}}
";
    for (reference, queue) in [
        ("{'Fn::ImportValue': !Sub '${Stage}-jobs'}", "queue Jobs"),
        ("{'Fn::ImportValue': !Sub '${DataStack}-Queue'}", "queue Jobs"),
        ("{'Fn::ImportValue': !Sub '${BaseStack}-Queue'}", "queue Jobs"),
        ("!ImportValue other-Queue", "unknown queue"),
        ("!Ref FromSsm", "queue Jobs"),
        ("'{{resolve:ssm:/jobs}}'", "queue Jobs"),
        ("!Sub '{{resolve:ssm:/jobs/${Stage}}}'", "queue Jobs"),
        ("!ImportValue other", "unknown queue"),
        ("{'Fn::ImportValue': !Ref Stage}", "unknown queue"),
    ] {
        let consumer = CONSUMER.replace("!Ref Queue", reference).replace(
            "Parameters:",
            "Parameters:
  Stage: {Type: String}
  DataStack: {Type: String}
  BaseStack: {Type: String, Default: base}
  FromSsm: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /jobs}",
        );
        let project = Project::files(&[("app/t.yaml", &consumer), ("data/t.yaml", producer)]);
        assert_eq!(project.hops(), [format!("Work: {queue} -> Worker")], "{reference}");
    }
}

#[test]
fn cycles_end_in_unknowns() {
    let stack = |own: &str, other: &str| {
        format!(
            "Resources:
  {own}:
    Type: AWS::Lambda::Function
    Properties: {{FunctionName: !Sub '${{{own}}}x', Timeout: !ImportValue {other}}}
Outputs:
  Out: {{Value: !ImportValue {other}, Export: {{Name: {own}}}}}"
        )
    };
    let project = Project::files(&[("a.yaml", &stack("A", "B")), ("b.yaml", &stack("B", "A"))]);
    assert_eq!(shown(&project.function("A").timeout), "unknown: Out depends on itself");
}

#[test]
fn stacks_that_nest_each_other_are_refused() {
    let nesting = |other: &str| {
        format!(
            "Resources:\n  S: {{Type: AWS::CloudFormation::Stack, Properties: {{TemplateURL: {other}}}}}"
        )
    };
    let project = Project::files(&[("a.yaml", &nesting("b.yaml")), ("b.yaml", &nesting("a.yaml"))]);
    assert_eq!(project.problems(), ["b.yaml:2: the stack S nests itself"]);
}

#[test]
fn a_packaged_template_is_read_only_where_its_source_is_not_beside_it() {
    let with_code = |uri: &str| {
        format!(
            "Resources:\n  Worker:\n    Type: AWS::Serverless::Function\n    Properties:\n      CodeUri: {uri}\n"
        )
    };
    let packaged = with_code("s3://builds/4952ed6cfe2b9da6083121d367a90bcd");
    let project = Project::files(&[
        ("a/packaged.yaml", &packaged),
        ("a/prod.yaml", &packaged),
        ("a/template.yaml", &with_code("src")),
        ("b/packaged.yaml", &packaged),
    ]);
    let [stage, first, second] = &project.read.templates[..] else {
        panic!("{:?}", project.read.templates)
    };
    assert!(project.read.app.gaps.iter().any(|gap| gap.subject == "a/packaged.yaml"));
    assert!(
        stage.ends_with("a/prod.yaml")
            && first.ends_with("a/template.yaml")
            && second.ends_with("b/packaged.yaml")
    );
}
