//! No path in a repository makes a command print or change a file outside it, or one of Git's own.

use std::fs;
use std::os::unix::fs::symlink;

use super::WORKER;
use crate::project::{Project, READS_S3, ninefold};

/// Each would show in a report, or be changed by `fix`, if it were read.
fn canaries() -> [(&'static str, String); 7] {
    let function = "resource \"aws_lambda_function\" \"CANARY\" {}";
    [
        ("template.yaml", format!("Resources:{}", WORKER.replace("Worker", "CANARY"))),
        ("broken.json", "{\"CANARY\": [".to_owned()),
        ("quotas.json", "{\"Quotas\": \"CANARY\"}".to_owned()),
        ("word", "CANARY".to_owned()),
        (
            "app.py",
            format!(
                "{READS_S3}    s3.put_object(Bucket='CANARY')\n# ninefold: ignore CANARY -- x\n"
            ),
        ),
        ("main.tf", function.to_owned()),
        (
            "A.template.json",
            "{\"Resources\": {\"CANARY\": {\"Type\": \"AWS::Lambda::Function\"}}}".to_owned(),
        ),
    ]
}

/// `@` stands for the way to the canaries.
const FILES: [(&str, &str); 7] = [
    (
        "template.yaml",
        "Globals: {Function: {Runtime: python3.13, Handler: app.handler, EventInvokeConfig: {}}}
Resources:
  Code: {Type: AWS::Serverless::Function, Properties: {CodeUri: '@'}}
  Handler: {Type: AWS::Serverless::Function, Properties: {CodeUri: ., Handler: '@/app.handler'}}
  Asset: {Type: AWS::Serverless::Function, Metadata: {aws:asset:path: '@'}}
  Layered: {Type: AWS::Serverless::Function, Properties: {CodeUri: ., Layers: [!Ref Layer]}}
  Layer: {Type: AWS::Serverless::LayerVersion, Properties: {ContentUri: '@'}}
  Flow: {Type: AWS::Serverless::StateMachine, Properties: {DefinitionUri: '@/broken.json'}}
  Api: {Type: AWS::Serverless::Api, Properties: {DefinitionUri: 'file://@/broken.json'}}
  Stack: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: '@/template.yaml'}}
  Fn::Transform: {Name: AWS::Include, Parameters: {Location: '@/broken.json'}}",
    ),
    (
        "serverless.yml",
        "service: s
provider: {name: aws, runtime: python3.13}
functions: {f: {handler: '@/app.handler', events: [http: '${file(@/word)}']}}
resources: ${file(@/template.yaml)}",
    ),
    (
        "main.tf",
        r#"module "near" { source = "./@" }
module "downloaded" { source = "someone/else/aws" }
data "local_file" "word" { filename = "@/word" }
resource "aws_lambda_function" "f" {
  for_each = toset([try(file("@/word"), ""), try(templatefile("@/word", {}), ""), data.local_file.word.content])
  filename = "@"
  runtime  = "python3.13"
  handler  = "app.handler"
}
resource "aws_lambda_function" "g" { for_each = fileset(".", "@/*") }"#,
    ),
    (".terraform/modules/modules.json", r#"{"Modules": [{"Key": "downloaded", "Dir": "@"}]}"#),
    ("cdk.json", r#"{"output": "@"}"#),
    ("quotas.toml", "quotas = '@/quotas.json'"),
    ("source.toml", "functions.Code.source = '@'"),
];

#[test]
fn no_path_leads_out() {
    for (way, place) in [
        ("../away", "away"),
        ("/", "away"),
        ("link", "away"),
        (".git", "repo/.git"),
        ("link", "repo/.git"),
    ] {
        let project = canaries()
            .into_iter()
            .fold(Project::empty(), |it, (name, text)| it.with(&format!("{place}/{name}"), text));
        let (repository, place) = (project.path().join("repo"), project.path().join(place));
        let way = if way == "/" { place.to_str().unwrap() } else { way };
        let project = FILES.iter().fold(project, |it, (name, text)| {
            it.with(&format!("repo/{name}"), text.replace('@', way))
        });
        let _project = project.with("repo/.git/HEAD", "").with("repo/linked/keep", "");
        symlink(&place, repository.join("link")).unwrap();
        for (name, _) in canaries() {
            symlink(place.join(name), repository.join("linked").join(name)).unwrap();
        }
        for line in [
            "audit --all --notes",
            "audit --format json",
            "audit --config quotas.toml",
            "audit --config source.toml",
            "simulate --events 5",
            "fix --write",
        ] {
            let words = Vec::from_iter(line.split(' '));
            let run = ninefold(&repository, words[0], &words[1..]);
            let printed = run.stdout + &run.stderr;
            assert!(
                printed.contains("the repository") && !printed.contains("CANARY"),
                "{way}, {line}: {printed}"
            );
        }
        for (name, text) in canaries() {
            assert_eq!(fs::read_to_string(place.join(name)).unwrap(), text);
        }
    }
}
