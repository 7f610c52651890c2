use ninefold_model::{Poller, Sender};

use crate::project::{Project, shown, with_targets};

#[test]
fn every_sam_event_is_a_trigger_on_the_published_alias() {
    let project = Project::template(
        "Resources:
  Jobs: {Type: AWS::SQS::Queue}
  W:
    Type: AWS::Serverless::Function
    Properties:
      AutoPublishAlias: live
      FunctionUrlConfig: {AuthType: NONE}
      Events:
        A: {Type: SQS, Properties: {Queue: !GetAtt Jobs.Arn}}
        B: {Type: Kinesis}
        C: {Type: DynamoDB}
        D: {Type: MSK}
        E: {Type: SelfManagedKafka, Properties: {ConsumptionMode: Queue}}
        F: {Type: DocumentDB}
        G: {Type: MQ}
        H: {Type: SNS}
        I: {Type: SNS, Properties: {SqsSubscription: true}}
        J: {Type: SNS, Properties: {SqsSubscription: {QueueArn: !GetAtt Jobs.Arn}}}
        K: {Type: Schedule}
        L: {Type: ScheduleV2}
        M: {Type: EventBridgeRule}
        N: {Type: CloudWatchEvent}
        O: {Type: S3}
        P: {Type: CloudWatchLogs}
        Q: {Type: IoTRule}
        R: {Type: AlexaSkill}
        S: {Type: Cognito, Properties: {Trigger: [PreSignUp, CustomEmailSender]}}
        T: {Type: Api, Properties: {Path: /, Method: get}}
        U: {Type: HttpApi}
",
    );
    let senders = "A: queue Jobs|B: Kinesis|C: DynamoDb|D: Kafka|E: KafkaQueue|F: DocumentDb|\
        G: broker|H: topic|I: queue WIQueue|J: queue Jobs|K: schedule|L: scheduler|M: rule|N: rule|\
        O: Bucket|P: Logs|Q: Iot|R: Alexa|S: Cognito|S: CognitoSender|T: Rest|U: Http|WUrl: FunctionUrl";
    let expected: Vec<_> = senders.split('|').map(|it| format!("{it} -> W:live")).collect();
    assert_eq!(project.hops(), expected);
    assert_eq!(project.gaps(), [""; 0]);
}

#[test]
fn a_mapping_is_read_with_its_source() {
    let project = with_targets(
        "
  Clicks: {Type: AWS::Kinesis::Stream, Properties: {RetentionPeriodHours: 48}}
  Reader: {Type: AWS::Kinesis::StreamConsumer, Properties: {StreamARN: !GetAtt Clicks.Arn}}
  Live: {Type: AWS::Lambda::Alias, Properties: {FunctionName: !Ref Worker, Name: live}}
  Records:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref Live
      EventSourceArn: !Ref Reader
      BatchSize: 50
      MaximumRetryAttempts: -1
      MaximumRecordAgeInSeconds: 600
      BisectBatchOnFunctionError: true
      FunctionResponseTypes: [ReportBatchItemFailures]
      DestinationConfig: {OnFailure: {Destination: 'arn:aws:sqs:r:1:failed'}}
  Jobs: {Type: AWS::SQS::Queue, Properties: {QueueName: jobs}}
  ByHand:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Sub 'arn:aws:lambda:${AWS::Region}:${AWS::AccountId}:function:${Worker}'
      EventSourceArn: arn:aws:sqs:us-east-1:111122223333:jobs
  Imported:
    Type: AWS::Lambda::EventSourceMapping
    Properties: {FunctionName: !Ref Worker, EventSourceArn: !ImportValue elsewhere}
",
    );
    assert_eq!(
        project.hops(),
        [
            "Records: Kinesis -> Worker:live",
            "ByHand: queue Jobs -> Worker",
            "Imported: unknown queue -> Worker"
        ]
    );
    let Sender::Stream(stream) = project.sender("Records") else { panic!() };
    assert_eq!(stream.name.as_deref(), Some("Clicks"));
    assert_eq!([shown(&stream.retries), shown(&stream.max_record_age)], ["None", "Some(600s)"]);
    assert_eq!([shown(&stream.bisect), shown(&stream.retention)], ["true", "172800s"]);
    assert_eq!(shown(&stream.polling.batch_size), "50");
    assert_eq!(shown(&stream.polling.reports_item_failures), "true");
    assert!(stream.on_failure.is_some());
}

#[test]
fn eventbridge_targets_are_told_apart() {
    let project = with_targets(
        r#"
  Jobs: {Type: AWS::SQS::Queue}
  Hook: {Type: AWS::Events::ApiDestination, Properties: {HttpMethod: PUT}}
  Job: {Type: AWS::Batch::JobDefinition}
  Rule:
    Type: AWS::Events::Rule
    Properties:
      Targets:
        - {Arn: !GetAtt Worker.Arn, RetryPolicy: {MaximumRetryAttempts: 2}}
        - {Arn: !Ref Flow}
        - {Arn: !GetAtt Hook.Arn}
        - {Arn: !GetAtt Jobs.Arn}
        - {Arn: 'arn:aws:batch:r:1:job-queue/q', BatchParameters: {JobDefinition: !Ref Job}}
        - {Arn: 'arn:aws:ecs:r:1:cluster/c'}
        - {Arn: 'arn:aws:lambda:r:1:function:elsewhere'}
  Nightly: {Type: AWS::Scheduler::Schedule, Properties: {Target: {Arn: !GetAtt Worker.Arn}}}
  Invoke:
    Type: AWS::Scheduler::Schedule
    Properties:
      Target:
        Arn: arn:aws:scheduler:::aws-sdk:lambda:invoke
        Input: !Sub '{"FunctionName": "${Worker}", "InvocationType": "Event"}'
  Stop:
    Type: AWS::Scheduler::Schedule
    Properties: {Target: {Arn: 'arn:aws:scheduler:::aws-sdk:ec2:stopInstances'}}
  Subscriber:
    Type: AWS::EventsV2::Subscriber
    Properties:
      RetryPolicy: {MaxRetryAttempts: 1}
      InvokeConfiguration:
        TargetArn: !GetAtt Worker.Arn
        LambdaParameters: {InvocationType: REQUEST_RESPONSE, InvocationTimeoutSeconds: '9', Qualifier: live}
"#,
    );
    assert_eq!(
        project.hops(),
        [
            "Rule: rule -> Worker",
            "Rule: rule -> Flow",
            "Rule: rule -> http PUT",
            "Rule: rule -> Job",
            "Nightly: scheduler -> Worker",
            "Invoke: scheduler -> Worker Asynchronous",
            "Stop: scheduler -> ec2 StopInstances",
            "Subscriber: subscriber -> Worker:live Synchronous",
        ]
    );
    assert_eq!(
        project.gaps(),
        [
            "Rule: its function is not in the audited files",
            "Rule: its target in ecs is not modelled"
        ]
    );
    let Sender::Rule { delivery, .. } = project.sender("Rule") else { panic!() };
    assert_eq!([shown(&delivery.retries), shown(&delivery.max_event_age)], ["2", "unset"]);
    let Sender::Subscriber { delivery, wait } = project.sender("Subscriber") else { panic!() };
    assert_eq!([shown(&delivery.retries), shown(wait)], ["1", "9s"]);
}

#[test]
fn pipes_reach_their_enrichment_and_their_target() {
    let project = with_targets(
        "
  Jobs: {Type: AWS::SQS::Queue}
  Table: {Type: AWS::DynamoDB::Table}
  Enriched:
    Type: AWS::Pipes::Pipe
    Properties:
      Source: !GetAtt Jobs.Arn
      Enrichment: !GetAtt Worker.Arn
      Target: !Ref Flow
      TargetParameters: {StepFunctionStateMachineParameters: {InvocationType: FIRE_AND_FORGET}}
  Changes:
    Type: AWS::Pipes::Pipe
    Properties:
      Source: !GetAtt Table.StreamArn
      SourceParameters:
        DynamoDBStreamParameters: {MaximumRetryAttempts: 3, OnPartialBatchItemFailure: AUTOMATIC_BISECT}
      Target: !GetAtt Jobs.Arn
",
    );
    assert_eq!(
        project.hops(),
        [
            "Enriched: queue Jobs -> Worker",
            "Enriched: queue Jobs -> Flow Asynchronous",
            "Changes: DynamoDb -> sqs SendMessage",
        ]
    );
    let Sender::Queue { polling, .. } = project.sender("Enriched") else { panic!() };
    assert_eq!(polling.poller, Poller::PipeEnrichment);
    let Sender::Stream(stream) = project.sender("Changes") else { panic!() };
    assert_eq!([shown(&stream.retries), shown(&stream.bisect)], ["Some(3)", "true"]);
}

#[test]
fn topics_reach_functions_and_endpoints() {
    let project = with_targets(
        "
  Topic:
    Type: AWS::SNS::Topic
    Properties:
      Subscription: [{Protocol: lambda, Endpoint: !GetAtt Worker.Arn}, {Protocol: email, Endpoint: a@b.c}]
  Hook:
    Type: AWS::SNS::Subscription
    Properties:
      TopicArn: !Ref Topic
      Protocol: https
      DeliveryPolicy: {healthyRetryPolicy: {numRetries: 10, maxDelayTarget: 60}}
",
    );
    assert_eq!(project.hops(), ["Topic: topic -> Worker", "Hook: topic -> http POST"]);
    let Sender::Topic(policy) = project.sender("Hook") else { panic!() };
    assert_eq!([shown(&policy.retries), shown(&policy.max_delay)], ["10", "60s"]);
}

#[test]
fn other_services_reach_functions() {
    for (kind, properties, sender) in [
        (
            "AWS::S3::Bucket",
            "NotificationConfiguration: {LambdaConfigurations: [{Function: ARN}]}",
            "Bucket",
        ),
        (
            "AWS::ElasticLoadBalancingV2::TargetGroup",
            "Targets: [{Id: ARN}, {Id: i-1}]",
            "LoadBalancer",
        ),
        ("AWS::AppSync::DataSource", "LambdaConfig: {LambdaFunctionArn: ARN}", "AppSync"),
        (
            "AWS::Serverless::GraphQLApi",
            "DataSources: {Lambda: {It: {FunctionArn: ARN}}}",
            "AppSync",
        ),
        (
            "AWS::Cognito::UserPool",
            "LambdaConfig: {PreSignUp: ARN, PostConfirmation: ARN}",
            "Cognito",
        ),
        (
            "AWS::Cognito::UserPool",
            "LambdaConfig: {CustomSMSSender: {LambdaArn: ARN}}",
            "CognitoSender",
        ),
        ("Custom::Seed", "ServiceToken: ARN", "CustomResource"),
        ("AWS::CloudWatch::Alarm", "AlarmActions: [ARN, 'arn:aws:sns:r:1:t']", "Alarm"),
        ("AWS::Logs::SubscriptionFilter", "DestinationArn: ARN", "Logs"),
        (
            "AWS::IoT::TopicRule",
            "TopicRulePayload: {Actions: [{Lambda: {FunctionArn: ARN}}]}",
            "Iot",
        ),
        ("AWS::Lambda::Url", "TargetFunctionArn: ARN", "FunctionUrl"),
        ("AWS::SES::ReceiptRule", "Rule: {Actions: [{LambdaAction: {FunctionArn: ARN}}]}", "Ses"),
        ("AWS::SecretsManager::RotationSchedule", "RotationLambdaARN: ARN", "SecretsManager"),
        ("AWS::Bedrock::Agent", "ActionGroups: [{ActionGroupExecutor: {Lambda: ARN}}]", "Bedrock"),
        (
            "AWS::Serverless::Function",
            "EventInvokeConfig: {DestinationConfig: {OnFailure: {Destination: ARN}}}",
            "Destination",
        ),
        (
            "AWS::CloudFront::Distribution",
            "DistributionConfig: {CacheBehaviors: [{LambdaFunctionAssociations: [{LambdaFunctionARN: ARN}]}]}",
            "Edge",
        ),
    ] {
        let properties = properties
            .replace(": ARN", ": !GetAtt Worker.Arn")
            .replace("[ARN", "[!GetAtt Worker.Arn");
        let project =
            with_targets(&format!("  It: {{Type: '{kind}', Properties: {{{properties}}}}}"));
        assert_eq!(project.hops(), [format!("It: {sender} -> Worker")]);
        assert_eq!(project.gaps(), [""; 0], "{kind}");
    }
}

#[test]
fn firehose_iot_and_appsync_keep_their_settings() {
    let project = with_targets(
        r#"
  Hose:
    Type: AWS::KinesisFirehose::DeliveryStream
    Properties:
      ExtendedS3DestinationConfiguration:
        ProcessingConfiguration:
          Processors:
            - Type: Lambda
              Parameters:
                - {ParameterName: LambdaArn, ParameterValue: !Sub '${Worker.Arn}:$LATEST'}
                - {ParameterName: NumberOfRetries, ParameterValue: '1'}
  Things:
    Type: AWS::IoT::TopicRule
    Properties:
      TopicRulePayload:
        Actions: [{Http: {Url: 'https://example.com'}}]
        ErrorAction: {StepFunctions: {StateMachineName: !GetAtt Flow.Name}}
  Source:
    Type: AWS::AppSync::DataSource
    Properties: {Name: work, LambdaConfig: {LambdaFunctionArn: !GetAtt Worker.Arn}}
  Resolver:
    Type: AWS::AppSync::Resolver
    Properties: {DataSourceName: !GetAtt Source.Name, Code: "return { invocationType: 'Event' }"}
"#,
    );
    assert_eq!(
        project.hops(),
        [
            "Hose: firehose -> Worker",
            "Things: Iot -> http POST",
            "Things: Iot -> Flow",
            "Source: AppSync -> Worker Asynchronous",
        ]
    );
    let Sender::Firehose { retries } = project.sender("Hose") else { panic!() };
    assert_eq!(shown(retries), "1");
}

#[test]
fn a_permission_stands_in_only_for_a_link_that_is_not_declared() {
    let permission = |name: &str, service: &str| {
        format!(
            "
  {name}:
    Type: AWS::Lambda::Permission
    Properties: {{FunctionName: !Ref Worker, Principal: '{service}'}}"
        )
    };
    let resources = [
        permission("FromRule", "events.amazonaws.com"),
        permission("FromBucket", "s3.amazonaws.com"),
        permission("FromOtherBucket", "s3.amazonaws.com"),
        permission("FromLogs", "logs.eu-west-1.amazonaws.com"),
        permission("FromAccount", "111122223333"),
        permission("FromTransfer", "transfer.amazonaws.com"),
        "
  Rule: {Type: AWS::Events::Rule, Properties: {State: DISABLED, Targets: [{Arn: !GetAtt Worker.Arn}]}}
  Topic: {Type: AWS::SNS::Topic, Connectors: {C: {Properties: {Destination: {Id: Worker}}}}}"
            .to_owned(),
    ];
    let project = with_targets(&resources.concat());
    assert_eq!(
        project.hops(),
        ["FromBucket: Bucket -> Worker", "FromLogs: Logs -> Worker", "Topic: topic -> Worker"]
    );
    assert_eq!(
        project.gaps(),
        [
            "FromTransfer: it lets transfer invoke Worker, which is not modelled",
            "Rule: it is disabled"
        ]
    );
}

#[test]
fn a_link_that_some_deployment_has_is_kept() {
    let project = with_targets(
        "
  Rule:
    Type: AWS::Events::Rule
    Properties:
      State: !Ref State
      Targets: [!If [Unsure, {Arn: !GetAtt Worker.Arn}, !Ref AWS::NoValue]]
Parameters:
  State: {Type: String, Default: DISABLED}
Conditions:
  Unsure: !Equals [!Ref AWS::Region, eu-west-1]
",
    );
    assert_eq!(project.hops(), ["Rule: rule -> Worker"]);
}

#[test]
fn what_is_not_modelled_is_a_gap_and_what_only_watches_is_not() {
    let project = with_targets(
        "
  Server: {Type: AWS::Transfer::Server, Properties: {Details: {Function: !GetAtt Worker.Arn}}}
  Task: {Type: AWS::ECS::TaskDefinition}
  Module: {Type: Acme::Web::Site::MODULE}
  Errors: {Type: AWS::CloudWatch::Alarm, Properties: {Dimensions: [{Value: !Ref Worker}]}}
  Policy: {Type: AWS::IAM::Policy, Properties: {PolicyDocument: {Statement: [{Resource: !Ref Flow}]}}}
",
    );
    assert_eq!(
        project.gaps(),
        [
            "Module: it is a module, whose resources are not here",
            "Server: how AWS::Transfer::Server uses Worker is not modelled",
            "Task: it runs containers, whose calls and queue polling are not read",
        ]
    );
}
