use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::project::{Project, shown};

const SOUND: &str = "Resources: {Worker: {Type: AWS::Lambda::Function}}";

fn repeated(times: usize, line: impl Fn(usize) -> String) -> String {
    (0..times).map(line).collect()
}

#[test]
fn a_broken_template_is_named_and_the_rest_is_read() {
    let project = Project::files(&[
        ("a.yaml", SOUND),
        ("b.yaml", "Resources:\n  Jobs:\n    Type: AWS::SQS::Queue\n   Properties: {}\n"),
        ("c.json", "{\"Resources\": {\n\"Jobs\": {\"Type\": \"AWS::SQS::Queue\",}}}"),
        ("d.yaml", "AWSTemplateFormatVersion: 2010-09-09\nResources: [a]"),
    ]);
    let places = project.read.problems.iter().map(|it| it.span.as_ref().unwrap().to_string());
    assert_eq!(places.collect::<Vec<_>>(), ["b.yaml:4", "c.json:2", "d.yaml:2"]);
    assert!(project.read.problems.iter().all(|problem| !problem.message.is_empty()));
    assert_eq!(project.function_names(), ["Worker"]);
}

#[test]
fn other_files_are_passed_over() {
    let project = Project::files(&[
        ("chart.yaml", "kind: {{ .Values.kind }}\n{{- end }}\n"),
        ("event.json", r#"{"Resources": [{"Type": "AWS::S3::Object"}]}"#),
        ("broken-event.json", r#"{"Resources": [{"Type": "AWS::S3::Object"},"#),
        ("serverless.yml", "service: a\nresources:\n  Resources:\n    Q: {Type: AWS::SQS::Queue}"),
        ("part.yml", "Resources:\n  Q:\n    Type: AWS::SQS::Queue\n    Name: ${self:service}"),
    ]);
    assert_eq!(
        (project.read.templates.len(), project.problems(), project.gaps()),
        (0, vec![], vec![])
    );
}

#[test]
fn a_template_that_another_tool_renders_is_a_gap() {
    let project = Project::template("Resources:\n{% for q in queues %}\n  Type: AWS::SQS::Queue");
    assert_eq!(project.gaps(), ["template.yaml: it has placeholders for another tool to fill in"]);
    assert_eq!(project.problems(), [""; 0]);
}

#[test]
fn only_a_template_is_refused_for_its_size() {
    let padding = " ".repeat(33 << 20);
    let project =
        Project::files(&[("big.yaml", &format!("{SOUND}{padding}")), ("data.json", &padding)]);
    assert_eq!(project.problems(), ["big.yaml: it is larger than the limit of 32 MiB a file"]);
}

#[test]
fn nested_stacks_stop_at_the_limit_on_resources() {
    let level = |next: usize| {
        let stack = format!(
            "{{Type: AWS::CloudFormation::Stack, Properties: {{TemplateURL: {next}.yaml}}}}"
        );
        format!("Resources:\n{}", repeated(50, |at| format!("  S{at}: {stack}\n")))
    };
    let queues = format!(
        "Resources:\n{}",
        repeated(50, |at| format!("  Q{at}: {{Type: AWS::SQS::Queue}}\n"))
    );
    let project =
        Project::files(&[("0.yaml", &level(1)), ("1.yaml", &level(2)), ("2.yaml", &queues)]);
    assert_eq!(project.problems(), ["0.yaml:1: it expands past the limit of 100000 resources"]);
    assert!(project.read.app.queues.is_empty());
}

#[test]
fn loops_and_includes_stop_at_their_limits() {
    let items = repeated(100, |at| format!("{at},"));
    let looped = (0..5).fold("{}".to_owned(), |body, at| {
        format!("{{'Fn::ForEach::L{at}': [V, [{items}], {body}]}}")
    });
    let include = "Fn::Transform: {Name: AWS::Include, Parameters: {Location: part.yaml}}";
    let project = Project::files(&[
        ("loop.yaml", &format!("Transform: AWS::LanguageExtensions\nResources: {looped}")),
        ("main.yaml", &format!("Resources:\n  {include}")),
        ("part.yaml", include),
    ]);
    assert_eq!(
        project.problems(),
        [
            "loop.yaml:2: its loops and includes expand past the limit of a million nodes",
            "part.yaml:1: this file includes itself",
        ]
    );
}

#[test]
fn names_that_double_are_refused_whole() {
    let queue = |at: usize| {
        let name = format!("!Sub '${{Q{at}.QueueName}}${{Q{at}.QueueName}}'");
        format!("  Q{}: {{Type: AWS::SQS::Queue, Properties: {{QueueName: {name}}}}}\n", at + 1)
    };
    let project = Project::files(&[
        ("a.yaml", &format!("Resources:\n{}", repeated(60, queue))),
        ("b.yaml", SOUND),
    ]);
    assert_eq!(project.problems(), ["a.yaml:1: its values expand past the limit on evaluation"]);
    assert_eq!((project.read.app.queues.len(), project.function_names()), (0, vec!["Worker"]));
}

#[test]
fn shared_conditions_are_evaluated_once() {
    let doubled = |at: usize| format!("  C{}: !And [!Condition C{at}, !Condition C{at}]\n", at + 1);
    let timeout_at = |depth: usize| {
        let project = Project::template(&format!(
            "Conditions:\n  C0: !Equals [a, a]\n{}Resources:
  Worker: {{Type: AWS::Lambda::Function, Properties: {{Timeout: !If [C{depth}, 1, 2]}}}}",
            repeated(depth, doubled)
        ));
        shown(&project.function("Worker").timeout)
    };
    assert_eq!(timeout_at(200), "1s");
    assert_eq!(timeout_at(5_000), "unknown: it is too long or deep to evaluate");
}

#[test]
fn thousands_of_functions_fit_the_budget() {
    let variables = repeated(50, |at| format!("VARIABLE_{at}: !Sub '${{Jobs.Arn}}/{at}',"));
    let function = |at| {
        format!(
            "  F{at}: {{Type: AWS::Serverless::Function, Properties: {{Environment: {{Variables: {{A: b}}}}}}}}\n"
        )
    };
    let project = Project::template(&format!(
        "Globals: {{Function: {{Environment: {{Variables: {{{variables}}}}}}}}}
Resources:\n  Jobs: {{Type: AWS::SQS::Queue}}\n{}",
        repeated(2_000, function)
    ));
    assert_eq!(project.function("F1999").program.environment.len(), 51);
}

const SEED: &str = r#"
Transform: AWS::Serverless-2016-10-31
Parameters: { P: { Type: CommaDelimitedList , Default: 'a,é' } , U: { Type: String } }
Mappings: { M: { a: { b: 1 } } }
Conditions: { C: !Equals [ !Ref U , x ] }
Globals: { Function: { Timeout: !FindInMap [ M , a , b ] , Layers: [ !Ref Q ] } }
Resources:
  Fn::ForEach::L: [ V , !Ref P , { 'Q&{V}': { Type: AWS::SQS::Queue } } ]
  Q: { Type: AWS::SQS::Queue , Properties: { RedrivePolicy: !If [ C , '{"maxReceiveCount":${U}}' , !Ref AWS::NoValue ] } }
  F:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Join [ '-' , !Split [ ':' , !Sub '${Q.Arn}{{resolve:ssm:${U}}}' ] ]
      InlineCode: !Sub 'é${F}'
      Events: { E: { Type: SQS , Properties: { Queue: !Select [ 0 , [ !GetAtt Q.Arn ] ] } } }
  S: { Type: AWS::Serverless::StateMachine , Properties: { Definition: { StartAt: A , States: { A: { Type: Task , Resource: !GetAtt F.Arn } } } } }
  R: { Type: AWS::Events::Rule , Properties: { Targets: [ { Arn: !Ref S } , { Arn: !ImportValue X } ] } }
Outputs: { O: { Value: !Ref F , Export: { Name: X } } }
"#;

const WORDS: &[&str] = &[
    "",
    "~",
    "[]",
    "{}",
    "-1",
    "1e999",
    "'${'",
    "'${F}'",
    "'é${}'",
    "'{'",
    "'{{resolve:'",
    "'arn:'",
    "'arn:a:states:::'",
    "F",
    "Q",
    "C",
    "U",
    "P",
    "AWS::NoValue",
    "[[]]",
    "!Ref",
    "!Sub",
    "!If",
    "!Length",
    "!ToJsonString",
    "!Transform",
    "AWS::Pipes::Pipe",
    "AWS::Lambda::Alias",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Changing only values keeps most mutants parsing, so that they reach the evaluator.
    #[test]
    fn no_mutant_panics(changes in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(WORDS)), 1..4)) {
        let mut words: Vec<_> = SEED.split(' ').collect();
        let is_value = |word: &str| word.ends_with(|c: char| c.is_alphanumeric() || c == '\'') && !word.contains('\n');
        let values: Vec<_> = (0..words.len()).filter(|&at| is_value(words[at])).collect();
        for (place, word) in changes {
            words[*place.get(&values)] = word;
        }
        Project::template(&words.join(" "));
    }
}

#[test]
fn the_seed_of_the_mutants_is_sound() {
    let project = Project::template(SEED);
    assert_eq!(project.problems(), [""; 0]);
    assert_eq!(project.hops(), ["R: rule -> S", "E: queue Q -> F"]);
}
