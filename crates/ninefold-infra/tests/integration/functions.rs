use ninefold_model::{Code, Host};

use crate::project::{Project, shown, written};

#[test]
fn globals_merge_as_sam_merges_them() {
    let project = Project::template(
        "
Globals:
  Function:
    Timeout: 20
    Runtime: python3.13
    Layers: [!Ref Shared]
    AutoPublishAlias: live
    EventInvokeConfig: {MaximumRetryAttempts: 1, MaximumEventAgeInSeconds: 90}
    Environment: {Variables: {A: global, B: global}}
Resources:
  Shared: {Type: AWS::Serverless::LayerVersion, Properties: {ContentUri: ./layer/}}
  Worker:
    Type: AWS::Serverless::Function
    Properties:
      Layers: ['arn:aws:lambda:us-east-1:111122223333:layer:tools:3']
      EventInvokeConfig: {MaximumRetryAttempts: 0}
      Environment: {Variables: {B: own}}
      DeadLetterQueue: {Type: SQS, TargetArn: 'arn:aws:sqs:us-east-1:111122223333:failed'}
      ReservedConcurrentExecutions: 4
  Apart: {Type: AWS::Serverless::Function, IgnoreGlobals: [Timeout]}
  Plain: {Type: AWS::Lambda::Function}
",
    );
    let worker = project.function("Worker");
    let values = worker.program.environment.values().map(|value| value.text.as_str());
    let layers = worker.program.layers.iter().map(|layer| project.code(layer));
    let settings = &worker.async_settings[0];
    assert_eq!(written(&worker.timeout), "Timeout: 20");
    assert_eq!(worker.program.runtime.as_deref(), Some("python3.13"));
    assert_eq!(values.collect::<Vec<_>>(), ["global", "own"]);
    assert_eq!(layers.collect::<Vec<_>>(), ["./layer", "a layer ARN"]);
    assert_eq!(settings.qualifier.as_deref(), Some("live"));
    assert_eq!([shown(&settings.retries), shown(&settings.max_event_age)], ["0", "90s"]);
    assert_eq!(shown(&worker.reserved_concurrency), "4");
    assert!(worker.dead_letter.is_some());
    assert_eq!(shown(&project.function("Apart").timeout), "unset");
    assert_eq!(shown(&project.function("Plain").timeout), "unset");
}

#[test]
fn code_is_located() {
    for (kind, properties, expected) in [
        ("Serverless", "CodeUri: ../src/", "./src"),
        ("Serverless", r"CodeUri: src\orders", "./app/src/orders"),
        ("Serverless", "Handler: app.handler", "./app"),
        ("Serverless", "CodeUri: 's3://bucket/code.zip'", "S3"),
        ("Serverless", "CodeUri: {Bucket: b, Key: k}", "S3"),
        ("Serverless", "PackageType: Image", "a container"),
        ("Serverless", "InlineCode: pass", "pass"),
        ("Lambda", "Code: src", "./app/src"),
        ("Lambda", "Code: {S3Bucket: b, S3Key: k.zip}", "S3"),
        ("Lambda", "Code: {ImageUri: image}", "a container"),
        ("Lambda", "Code: {ZipFile: !Join [' ', [import, os]]}", "import os"),
        ("Lambda", "Timeout: 3", "a place that the template does not name"),
    ] {
        let template = format!(
            "Resources: {{F: {{Type: AWS::{kind}::Function, Properties: {{{properties}}}}}}}"
        );
        let project = Project::files(&[("app/template.yaml", &template)]);
        assert_eq!(project.code(&project.function("F").program.code), expected, "{properties}");
    }
}

#[test]
fn inline_code_points_into_the_template() {
    let project = Project::template(
        "Resources:
  Worker:
    Type: AWS::Lambda::Function
    Properties:
      Code:
        ZipFile: !Sub |
          import boto3
          name = '${Worker}'
          call(name)
",
    );
    let Code::Inline(source) = &project.function("Worker").program.code else { panic!() };
    let call = source.text().find("call").unwrap();
    assert_eq!(source.text(), "import boto3\nname = '${Worker__0}'\ncall(name)\n");
    assert_eq!(source.span(call..call + 4).to_string(), "template.yaml:9");
}

#[test]
fn esbuild_settings_are_read() {
    let project = Project::template(
        "Resources:
  Worker:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: esbuild
      BuildProperties: {EntryPoints: [app.ts], External: ['@aws-sdk/*']}
",
    );
    let bundler = project.function("Worker").program.bundler.as_ref().unwrap();
    assert_eq!(bundler.entry_points, ["app.ts"]);
    assert_eq!(bundler.external, ["@aws-sdk/*"]);
}

#[test]
fn jobs_and_durable_functions_have_their_own_hosts() {
    let project = Project::template(
        "Resources:
  Durable: {Type: AWS::Serverless::Function, Properties: {DurableConfig: {ExecutionTimeout: 600}}}
  Batch:
    Type: AWS::Batch::JobDefinition
    Properties: {RetryStrategy: {Attempts: 3}, Timeout: {AttemptDurationSeconds: 70}}
  Glue:
    Type: AWS::Glue::Job
    Properties: {MaxRetries: 2, Timeout: 5, Command: {ScriptLocation: etl.py}}
",
    );
    let hosts = project.read.app.functions.iter().map(|function| {
        let setting = match &function.host {
            Host::Worker => panic!("no template declares a worker"),
            Host::DurableLambda { execution_timeout } => shown(execution_timeout),
            Host::BatchJob { attempts: count } | Host::GlueJob { retries: count } => shown(count),
            Host::Lambda => "plain".to_owned(),
        };
        format!("{setting}, {}, {}", shown(&function.timeout), project.code(&function.program.code))
    });
    assert_eq!(
        hosts.collect::<Vec<_>>(),
        ["600s, unset, ./", "3, 70s, a container", "2, 300s, ./etl.py"]
    );
}

#[test]
fn granted_services_leave_out_what_lambda_itself_needs() {
    let project = Project::template(
        "Resources:
  Sam:
    Type: AWS::Serverless::Function
    Connectors:
      ToTopic: {Properties: {Destination: {Id: Topic}, Permissions: [Write]}}
    Properties:
      Policies:
        - AWSLambdaBasicExecutionRole
        - AmazonS3ReadOnlyAccess
        - DynamoDBCrudPolicy: {TableName: t}
        - SQSPollerPolicy: {QueueName: q}
        - Statement: [{Effect: Allow, Action: 'states:StartExecution'}, {Effect: Deny, Action: 'ssm:*'}]
  Topic: {Type: AWS::SNS::Topic}
  Plain: {Type: AWS::Lambda::Function, Properties: {Role: !GetAtt Role.Arn}}
  Role:
    Type: AWS::IAM::Role
    Properties:
      Policies:
        - PolicyDocument:
            Statement: {Effect: Allow, Action: ['logs:PutLogEvents', 'sqs:ReceiveMessage', 'ses:SendEmail']}
  Attached:
    Type: AWS::IAM::Policy
    Properties:
      Roles: [!Ref Role]
      PolicyDocument: {Statement: [{Effect: Allow, Action: 'events:PutEvents'}]}
",
    );
    assert_eq!(
        project.function("Sam").granted_services,
        ["dynamodb", "s3", "sns", "stepfunctions"]
    );
    assert_eq!(project.function("Plain").granted_services, ["events", "ses"]);
}

#[test]
fn queues_are_read_with_a_policy_in_either_form() {
    let project = Project::template(
        r#"Resources:
  Bare: {Type: AWS::SQS::Queue, Properties: {VisibilityTimeout: 0, MessageRetentionPeriod: 60}}
  AsMap: {Type: AWS::SQS::Queue, Properties: {RedrivePolicy: {maxReceiveCount: 5}}}
  AsText:
    Type: AWS::SQS::Queue
    Properties:
      RedrivePolicy: !Sub '{"deadLetterTargetArn": "${Bare.Arn}", "maxReceiveCount": 2}'
"#,
    );
    let queues = &project.read.app.queues;
    let counts = queues.iter().map(|it| it.redrive.as_ref()?.max_receive_count.value().copied());
    assert_eq!(counts.collect::<Vec<_>>(), [None, Some(5), Some(2)]);
    assert_eq!([shown(&queues[0].visibility_timeout), shown(&queues[0].retention)], ["0ns", "60s"]);
}
