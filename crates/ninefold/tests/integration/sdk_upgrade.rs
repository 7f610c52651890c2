//! `--sdk-upgrade`.

use serde_json::{Value, json};

use crate::project::{Project, items};

const WRITES_ITEM: &str = "import boto3\ntable = boto3.client('dynamodb')\n\
    def handler(event, context):\n    table.put_item(TableName='t', Item={})\n";

/// One function behind an API, with these properties as well.
fn behind_api(properties: &str) -> Project {
    Project::sam(&format!(
        "
  Worker:
    Type: AWS::Serverless::Function
    Properties:
      Events: {{Get: {{Type: Api, Properties: {{Path: /, Method: get}}}}}}
      {properties}"
    ))
}

fn in_javascript(code: &str, dependencies: &str) -> Project {
    behind_api("Runtime: nodejs22.x\n      Timeout: 5")
        .with("src/app.js", code)
        .with("src/package.json", format!(r#"{{"dependencies": {{{dependencies}}}}}"#))
}

fn text(project: &Project) -> String {
    project.audit(&["--sdk-upgrade"]).stdout
}

fn only_client(project: &Project) -> Value {
    let report = project.audit(&["--sdk-upgrade", "--format", "json"]).json();
    let clients = items(&report.0["sdk_upgrade"]["clients"]);
    assert_eq!(clients.len(), 1, "{clients:?}");
    clients[0].clone()
}

fn both(client: &Value, pointer: &str) -> Value {
    json!([client["before"].pointer(pointer), client["after"].pointer(pointer)])
}

#[test]
fn the_report_folds_what_is_alike() {
    let project = behind_api(
        "Timeout: 5
  Nightly: &scheduled
    Type: AWS::Serverless::Function
    Properties:
      Events: {Tick: {Type: Schedule, Properties: {Schedule: rate(1 day)}}}
  Weekly: *scheduled
  Reader:
    Type: AWS::Serverless::Function
    Properties: {Handler: reader.handler, Timeout: 5}
  Image:
    Type: AWS::Serverless::Function
    Properties: {CodeUri: 's3://bucket/key'}",
    );
    let project = project
        .with("src/app.py", WRITES_ITEM)
        .with("src/reader.py", crate::project::READS_S3)
        .with("requirements.txt", "botocore==1.34.162\n");
    insta::assert_snapshot!(text(&project));
}

#[test]
fn dynamodb_drops_from_ten_attempts_to_four() {
    let project = behind_api("Timeout: 3")
        .with("src/app.py", WRITES_ITEM)
        .with("requirements.txt", "botocore==1.34.162\n");
    let client = only_client(&project);
    assert_eq!((&client["from"], &client["to"]), (&json!("1.34.162"), &json!("1.44.0")));
    assert_eq!(both(&client, "/attempts"), json!([10, 4]));
    assert_eq!(both(&client, "/chain_attempts"), json!([6, 4]));
    assert_eq!(both(&client, "/error/longest_sleep_seconds"), json!([25.55, 0.175]));
    assert_eq!(both(&client, "/error/passes_timeout/seconds"), json!([3.0, null]));
    assert_eq!(both(&client, "/throttle/passes_timeout/sleep_seconds"), json!([25.55, 7.0]));
    assert_eq!(client["loses_its_only_retries"], true);
}

#[test]
fn longer_throttle_sleeps_no_longer_fit() {
    let code = "const { DynamoDB } = require('@aws-sdk/client-dynamodb');\n\
        const db = new DynamoDB({});\nexports.handler = async () => db.putItem({});\n";
    let project = in_javascript(code, r#""@aws-sdk/client-dynamodb": "3.600.0""#);
    assert_eq!(both(&only_client(&project), "/attempts"), json!([3, 4]));
    let wanted =
        "no longer fits: after a throttle, sleeps of up to 7 s pass the function timeout of 5 s";
    assert!(text(&project).contains(wanted), "{}", text(&project));
}

#[test]
fn a_request_timeout_stops_aborting() {
    let code = "const { S3 } = require('@aws-sdk/client-s3');\n\
        const s3 = new S3({ requestHandler: { requestTimeout: 1000 } });\n\
        exports.handler = async () => s3.getObject({});\n";
    let client = only_client(&in_javascript(code, r#""@aws-sdk/client-s3": "3.600.0""#));
    assert_eq!(both(&client, "/read_timeout_seconds"), json!([1.0, null]));
    assert_eq!(client["loses_its_timeout"], true);
}

#[test]
fn javascript_v2_is_shown_as_v3_with_its_settings() {
    let code = |options| {
        format!(
            "const AWS = require('aws-sdk');\nconst db = new AWS.DynamoDB({options});\n\
             exports.handler = async () => db.putItem({{}}).promise();\n"
        )
    };
    let plain = only_client(&in_javascript(&code(""), r#""aws-sdk": "2.1693.0""#));
    assert_eq!(plain["comes_by"], "rewrite");
    assert_eq!(both(&plain, "/attempts"), json!([11, 4]));
    assert_eq!(both(&plain, "/read_timeout_seconds"), json!([120.0, null]));
    assert_eq!(plain["loses_its_timeout"], false, "the function was stopped long before");
    let options = "{ maxRetries: 1, httpOptions: { timeout: 2000 } }";
    let set = only_client(&in_javascript(&code(options), r#""aws-sdk": "2.1693.0""#));
    assert_eq!(both(&set, "/attempts"), json!([2, 2]));
    assert_eq!(both(&set, "/read_timeout_seconds"), json!([2.0, 2.0]));
}

#[test]
fn an_open_version_is_shown_old_against_new() {
    for (requirements, comes_by) in
        [("", "runtime"), ("boto3>=1.28\n", "next_build"), ("botocore<1.40\n", "release")]
    {
        let client = only_client(&behind_api("").with("requirements.txt", requirements));
        assert_eq!(client["comes_by"], comes_by);
        assert_eq!(both(&client, "/attempts"), json!([5, 3]));
    }
}

#[test]
fn it_says_why_nothing_changes() {
    let nothing = "The 2026 retry rules change nothing here.\n";
    assert_eq!(text(&behind_api("")), format!("On the 2026 rules already: Worker.\n{nothing}"));
    let flagged = behind_api("Environment: {Variables: {AWS_NEW_RETRIES_2026: 'true'}}")
        .with("requirements.txt", "botocore==1.43.3\n");
    assert_eq!(only_client(&flagged)["comes_by"], "done");
    let legacy = behind_api("Environment: {Variables: {AWS_RETRY_MODE: legacy}}")
        .with("requirements.txt", "botocore==1.34.162\n");
    assert_eq!(
        text(&legacy),
        format!("Keeps the old rules in any release, as `legacy` mode is set: Worker.\n{nothing}")
    );
}

#[test]
fn functions_of_one_name_are_told_apart() {
    let project = behind_api("").with("requirements.txt", "");
    let template = std::fs::read_to_string(project.path().join("template.yaml")).unwrap();
    let report = text(&project.with("twin.yaml", template));
    let wanted = "  Worker (x2): 5 -> 3 attempts at worst\n    Worker is in template.yaml:5\n";
    assert!(report.contains(wanted), "{report}");
}

#[test]
fn the_field_is_there_only_when_asked_for() {
    assert_eq!(behind_api("").json().0.get("sdk_upgrade"), None);
}
