//! A finding is a note where little can be lost.

use crate::project::{Project, plain};

const ON_A_TOPIC: &str = "
  Worker:
    Type: AWS::Serverless::Function
    Properties:
      Environment: {Variables: {PLAIN: !Ref Plain, WATCHED: !Ref Watched}}
      Events: {In: {Type: SNS, Properties: {Topic: 'arn:aws:sns:eu-west-1:111122223333:t'}}}
  Plain: {Type: AWS::S3::Bucket}
  Watched:
    Type: AWS::S3::Bucket
    Properties:
      NotificationConfiguration: {QueueConfigurations: [{Event: 's3:ObjectCreated:*', Queue: !GetAtt Jobs.Arn}]}
  Jobs: {Type: AWS::SQS::Queue}";

fn levels(rule: &str, statement: &str) -> Vec<String> {
    let code = format!(
        "import boto3, os, uuid\ns3 = boto3.client('s3')\ndef handler(event, context):\n    {statement}\n"
    );
    let report = Project::sam(ON_A_TOPIC).with("src/app.py", code).json();
    let findings = report.list("findings").iter().filter(|finding| finding["rule"] == rule);
    findings.map(|finding| plain(&finding["level"])).collect()
}

#[test]
fn a_dropped_event_is_a_note_only_if_a_replay_would_gain_little() {
    for (statement, level) in [
        ("print(event)", "note"),
        ("boto3.client('cloudwatch').put_metric_data(Namespace='n', MetricData=[])", "note"),
        ("from aws_lambda_powertools import Logger; Logger().info(event)", "note"),
        (
            "boto3.client('apigatewaymanagementapi').post_to_connection(ConnectionId='c', Data='d')",
            "note",
        ),
        (
            "try: s3.put_object(Bucket='b', Key='k')\n    except Exception as error: print(error)",
            "note",
        ),
        ("s3.put_object(Bucket='b', Key='k')", "warning"),
        (
            "s3.get_object(Bucket='b', Key='k')\n    try: s3.put_object(Bucket='b', Key='k')\n    except Exception: pass",
            "warning",
        ),
        ("import psycopg; psycopg.connect().execute('INSERT')", "warning"),
        (
            "import psycopg; psycopg.connect()\n    try: s3.put_object(Bucket='b', Key='k')\n    except Exception: pass",
            "warning",
        ),
        ("boto3.client('iot-data').publish(topic='t', retain=True)", "warning"),
    ] {
        assert_eq!(levels("missing-failure-destination", statement), [level], "{statement}");
    }
}

#[test]
fn a_spare_object_is_a_note_unless_it_starts_something() {
    for (bucket, level) in [("PLAIN", "note"), ("WATCHED", "warning")] {
        let put = format!("s3.put_object(Bucket=os.environ['{bucket}'], Key=str(uuid.uuid4()))");
        assert_eq!(levels("unsafe-repeat", &put), [level], "{bucket}");
    }
}

#[test]
fn what_was_not_deleted_is_a_note() {
    let delete = "s3.delete_objects(Bucket='b', Delete={'Objects': event['keys']})";
    assert_eq!(levels("unchecked-partial-failure", delete), ["note"]);
    for (request, level) in [("DeleteRequest", "note"), ("PutRequest", "warning")] {
        let items = format!("{{'t': [{{'{request}': it}} for it in event['items']]}}");
        let write = format!("boto3.client('dynamodb').batch_write_item(RequestItems={items})");
        assert_eq!(levels("unchecked-partial-failure", &write), [level], "{request}");
    }
}

#[test]
fn a_notification_is_a_note_only_if_nothing_after_it_can_fail() {
    let send = "boto3.client('ses').send_email(Source='shop@example.com', Message={})";
    for (statement, level) in [
        (format!("s3.get_object(Bucket='b', Key='k'); {send}"), "note"),
        (format!("{send}; s3.get_object(Bucket='b', Key='k')"), "warning"),
        (format!("for name in event['names']: {send}"), "warning"),
        (format!("[{send} for name in event['names']]"), "warning"),
        (format!("def tell(): {send}\n    tell(); tell()"), "warning"),
        ("boto3.client('glue').start_job_run(JobName='j')".to_owned(), "warning"),
    ] {
        assert_eq!(levels("unsafe-repeat", &statement), [level], "{statement}");
    }
}

#[test]
fn a_hand_over_that_is_delivered_at_least_once_is_a_note() {
    for (send, level) in [
        ("client('sqs').send_message(QueueUrl='https://queue/jobs', MessageBody='m')", "note"),
        (
            "client('sns').publish(TopicArn='arn:aws:sns:eu-west-1:111122223333:out', Message='m')",
            "note",
        ),
        ("client('events').put_events(Entries=[])", "note"),
        ("client('kinesis').put_record(StreamName='s', Data='d')", "note"),
        ("client('sns').publish(PhoneNumber=event['phone'], Message='m')", "warning"),
    ] {
        let statement = format!("boto3.{send}; s3.get_object(Bucket='b', Key='k')");
        assert_eq!(levels("unsafe-repeat", &statement), [level], "{send}");
    }
}

#[test]
fn a_name_for_tests_lowers_only_warnings_whose_level_is_not_set() {
    let template = |condition: &str| {
        format!(
            "Conditions: {{{condition}: !Equals [a, a]}}\nResources:\n  Jobs: {{Type: AWS::SQS::Queue}}\n  Worker:\n    \
        Type: AWS::Serverless::Function\n    Condition: {condition}\n    Properties:\n      Events:\n        \
        Job: {{Type: SQS, Properties: {{Queue: !GetAtt Jobs.Arn}}}}\n        \
        Order: {{Type: EventBridgeRule, Properties: {{Pattern: {{source: [shop]}}}}}}\n"
        )
    };
    const SET: &str = "[rules]\nmissing-failure-destination = 'warning'\n";
    for (folder, condition, audited, config, level) in [
        ("shop", "IsProduction", ".", "", "warning"),
        ("shop", "IsDevelopment", ".", "", "note"),
        ("bank-stub", "IsProduction", ".", "", "note"),
        ("bank-stub", "IsProduction", ".", SET, "warning"),
        ("bank-stub", "IsProduction", "bank-stub", "", "warning"),
    ] {
        let project =
            Project::empty().with(&format!("{folder}/template.yaml"), template(condition));
        let report =
            project.with("ninefold.toml", config).audit(&[audited, "--format", "json"]).json();
        let level_of = |rule: &str| {
            report
                .list("findings")
                .iter()
                .find(|it| it["rule"] == rule)
                .map(|it| plain(&it["level"]))
        };
        let levels = ["unbounded-retries", "missing-failure-destination"].map(level_of);
        assert_eq!(
            levels,
            ["error", level].map(|it| Some(it.to_owned())),
            "{folder} {condition} {audited}"
        );
    }
}
