use crate::project::Project;

const SHOP: &str = r#"{"Resources": {
  "WorkerAB12": {
    "Type": "AWS::Lambda::Function",
    "Properties": {"Code": {"S3Bucket": "assets", "S3Key": "aa11.zip"}},
    "Metadata": {"aws:cdk:path": "Shop/Worker/Resource", "aws:asset:path": "../asset.aa11"}
  },
  "Listed": {"Type": "AWS::Lambda::Function", "Properties": {"Code": {"S3Key": "bb22.zip"}}},
  "Staged": {"Type": "AWS::Lambda::Function", "Properties": {"Code": {"S3Key": "cc33.zip"}}},
  "Inner": {
    "Type": "AWS::CloudFormation::Stack",
    "Properties": {"TemplateURL": {"Fn::Join": ["", ["https://", {"Ref": "AWS::Region"}, "/dd44.json"]]}}
  },
  "Mapping": {
    "Type": "AWS::Lambda::EventSourceMapping",
    "Properties": {
      "FunctionName": {"Ref": "WorkerAB12"},
      "EventSourceArn": {"Fn::GetStackOutput": {"StackName": "Prod-Data", "OutputName": "Arn"}}
    }
  },
  "Uploads": {
    "Type": "Custom::S3BucketNotifications",
    "Properties": {"NotificationConfiguration": {"LambdaFunctionConfigurations": [
      {"LambdaFunctionArn": {"Fn::GetAtt": ["Listed", "Arn"]}}
    ]}}
  }
}}"#;

const DATA: &str = r#"{
  "Resources": {"Jobs": {"Type": "AWS::SQS::Queue"}},
  "Outputs": {"Arn": {"Value": {"Fn::GetAtt": ["Jobs", "Arn"]}}}
}"#;

const ASSETS: &str = r#"{"files": {
  "bb22": {"source": {"path": "../../src"}},
  "dd44": {"source": {"path": "Inner.nested.template.json"}}
}}"#;

fn synthesized() -> Project {
    Project::files(&[
        ("cdk.out/assembly-Prod/Shop.template.json", SHOP),
        ("cdk.out/assembly-Prod/Shop.assets.json", ASSETS),
        ("cdk.out/assembly-Prod/Data.template.json", DATA),
        (
            "cdk.out/assembly-Prod/Inner.nested.template.json",
            r#"{"Resources": {"Nested": {"Type": "AWS::Lambda::Function"}}}"#,
        ),
        (
            "cdk.out/assembly-Prod/manifest.json",
            r#"{"artifacts": {"Data": {"properties": {"stackName": "Prod-Data"}}}}"#,
        ),
        ("cdk.out/asset.cc33/app.py", ""),
    ])
}

#[test]
fn assets_are_found_with_or_without_metadata() {
    let project = synthesized();
    let code = ["WorkerAB12", "Listed", "Staged"]
        .map(|id| project.code(&project.function(id).program.code));
    assert_eq!(code, ["./cdk.out/asset.aa11", "./src", "./cdk.out/asset.cc33"]);
    assert_eq!(project.function_names(), ["Shop/Worker", "Listed", "Staged", "Nested"]);
    assert_eq!(project.gaps(), [""; 0]);
}

#[test]
fn the_stacks_of_an_app_are_one_deployment() {
    let project = synthesized();
    let app = &project.read.app;
    assert_eq!(app.queues[0].identity.deployment, app.functions[0].identity.deployment);
    assert_eq!(project.hops(), ["Mapping: queue Jobs -> Shop/Worker", "Uploads: Bucket -> Listed"]);
}
