//! Handlers are found, loaded and given their events as in Lambda.

use serde_json::json;

use super::Sdk::{Boto3, JavaScript};
use super::{App, FROM_QUEUE, SCHEDULE, queue, rows, side_by_side};
use crate::project::READS_S3;

const LAYER: &str =
    "Shared: {Type: AWS::Serverless::LayerVersion, Properties: {ContentUri: layer/}}";
const GET: &str = "new S3().getObject({ Bucket: 'bucket', Key: 'k' })";

#[test]
fn node_handlers_of_every_style_end_as_they_would() {
    let common = |handler: &str| {
        let code = format!(
            "const {{ S3 }} = require('@aws-sdk/client-s3');\nexports.handler = {handler};"
        );
        App::new(JavaScript, SCHEDULE, &code)
    };
    let cases = [
        (
            common(&format!("(event, context, callback) => {{ {GET}.catch(callback); }}")),
            "raised true|raised false",
        ),
        (
            common(&format!("(event, context) => {{ {GET}.catch(context.fail); }}")),
            "raised true|raised false",
        ),
        (
            common(&format!(
                "(event, context, callback) => {{ {GET}.catch(() => {{}}); callback(null, 1); }}"
            )),
            "returned true",
        ),
        (common(&format!("() => {{ {GET}; }}")), "raised true|raised true"),
        (
            common(&format!("async () => {{ await {GET}.catch(() => process.exit(3)); }}")),
            "exited true|exited true",
        ),
        (
            common(&format!(
                "awslambda.streamifyResponse(async (event, stream) => stream.end(await {GET}))"
            )),
            "raised true|raised false",
        ),
    ];
    side_by_side(&cases, |(app, expected)| {
        // The audit need not follow each style, so its prediction is left aside.
        let result = app.probe(&["--format", "json", "--max-runs", "2"]).json().0;
        assert_eq!(
            rows(&result["timeline"], &["ending", "cold"]).join("|"),
            *expected,
            "{result:#}"
        );
        assert_eq!(result["attempts_per_call"], json!({"least": 3, "most": 3}));
    });
}

#[test]
fn modules_layers_typescript_and_inline_code_are_loaded() {
    let layered = format!("{SCHEDULE}, Layers: [!Ref Shared]");
    let nested = |properties: &str| format!("{properties}, Handler: jobs/main.handler");
    let shared =
        format!("const {{ S3 }} = require('@aws-sdk/client-s3');\nexports.get = () => {GET};");
    let typescript = format!(
        "import {{ S3 }} from '@aws-sdk/client-s3';\nimport pRetry from 'p-retry';
         export const handler = async (): Promise<unknown> => pRetry(() => {GET}, {{ retries: 1, minTimeout: 1 }});"
    );
    let inline = format!("{SCHEDULE}, Handler: index.handler, InlineCode: {READS_S3:?}");
    let from_layer =
        |import: &str| format!("{import}\nexport const handler = async () => await get();");
    let cases = [
        (
            App::beside(Boto3, &format!("{layered}, Handler: jobs.main.handler"), LAYER, "")
                .with("src/jobs/main.py", "from shared import handler")
                .with("layer/python/shared.py", READS_S3),
            9,
        ),
        (App::new(Boto3, &inline, ""), 9),
        (
            App::beside(JavaScript, &layered, LAYER, "exports.handler = async () => await require('/opt/nodejs/shared').get();")
                .with("layer/nodejs/shared.js", &shared),
            9,
        ),
        (
            App::beside(JavaScript, &nested(&layered), LAYER, "")
                .with("src/jobs/main.mjs", from_layer("import '@aws-sdk/client-s3';\nimport { get } from '/opt/nodejs/shared.js';"))
                .with("layer/nodejs/shared.js", &shared),
            9,
        ),
        (App::new(JavaScript, &nested(SCHEDULE), "").with("src/jobs/main.ts", typescript), 18),
    ];
    side_by_side(&cases, |(app, requests)| assert_eq!(app.measure(&[]).0["requests"], *requests));
}

/// Prints what it is given, and fails.
const PRINTS: &str = "import boto3, json\ns3 = boto3.client('s3')\ndef handler(event, context):
    print('event', json.dumps(event))
    s3.get_object(Bucket='b', Key='k')";

fn events(app: &App, arguments: &[&str]) -> Vec<serde_json::Value> {
    let logs = app.probe(&[&["--logs"], arguments].concat()).stderr;
    logs.lines()
        .filter_map(|line| serde_json::from_str(line.strip_prefix("event ")?).ok())
        .collect()
}

#[test]
fn the_sample_suits_the_trigger_and_a_queue_counts_its_receives() {
    let both = format!(
        "{}, Tick: {{Type: Schedule, Properties: {{Schedule: rate(1 hour)}}}}}}",
        &FROM_QUEUE[..FROM_QUEUE.len() - 1]
    );
    let app = App::beside(Boto3, &both, &queue(4), PRINTS);
    let received = events(&app, &[]);
    let counts =
        received.iter().map(|it| &it["Records"][0]["attributes"]["ApproximateReceiveCount"]);
    assert_eq!(Vec::from_iter(counts), ["1", "2", "3", "4"]);
    let ticks = events(&app, &["--trigger", "Tick"]);
    assert_eq!(Vec::from_iter(ticks.iter().map(|it| &it["detail-type"])), ["Scheduled Event"; 3]);
}

#[test]
fn the_failed_event_is_taken_from_a_destinations_record() {
    let event = json!({"order": "é"});
    let context = json!({"condition": "RetriesExhausted"});
    let record = json!({"requestContext": context, "requestPayload": event});
    let received = |body: &serde_json::Value| json!({"Messages": [{"ReceiptHandle": "h", "Body": body.to_string()}]});
    let files = [
        format!("\u{feff}{event:#}").replace('\n', "\r\n"),
        record.to_string(),
        json!({"requestContext": context, "payload": event.to_string()}).to_string(),
        json!({"Type": "Notification", "Message": record.to_string()}).to_string(),
        received(&record).to_string(),
        received(&event).to_string(),
    ];
    side_by_side(&files, |file| {
        let app = App::new(Boto3, "", PRINTS).with("event.json", file);
        assert_eq!(
            events(&app, &["--event", "event.json"]),
            std::slice::from_ref(&event),
            "{file}"
        );
    });
}

#[test]
fn a_reply_from_a_file_lets_the_handler_reach_its_call() {
    let code =
        "import boto3, json\nsecrets, s3 = boto3.client('secretsmanager'), boto3.client('s3')
BUCKET = json.loads(secrets.get_secret_value(SecretId='s')['SecretString'])['bucket']
def handler(event, context):
    s3.get_object(Bucket=BUCKET, Key='k')";
    let app = App::new(Boto3, SCHEDULE, code)
        .with("secret.json", r#"{"SecretString": "{\"bucket\": \"b\"}"}"#);
    assert_eq!(app.probe(&["--target", "s3"]).status, Some(2));
    assert_eq!(
        app.measure(&["--target", "s3", "--reply", "secretsmanager=secret.json"]).0["requests"],
        9
    );
    // A failure as the module loads ends the process, and Lambda starts another for each retry.
    let loading = app.measure(&["--target", "secretsmanager"]).0;
    assert_eq!(rows(&loading["timeline"], &["ending", "cold"]), ["raised true"; 3]);
}

#[test]
fn a_sample_gains_the_fields_that_the_handler_misses_and_a_file_does_not() {
    let code = "import boto3, json\ns3 = boto3.client('s3')\ndef handler(event, context):
    order = json.loads(event['Records'][0]['body'])
    s3.get_object(Bucket=order['bucket'], Key=order['key'])";
    let app = App::beside(Boto3, FROM_QUEUE, &queue(2), code).with("event.json", "{}");
    let result = app.measure(&[]).0;
    assert_eq!([&result["requests"], &result["runs"]], [6, 2]);
    assert_eq!(
        result["notes"],
        json!(["The sample event was given made-up values for `bucket`, `key`."])
    );
    assert_eq!(app.probe(&["--event", "event.json"]).status, Some(2));
}

#[test]
fn a_sample_gains_objects_lists_and_strings_where_the_handler_looks_for_them() {
    let python = "import boto3, json\ns3 = boto3.client('s3')\ndef handler(event, context):
    record = event['Records'][0]
    trace = record['messageAttributes']['trace']['stringValue'].upper()
    order = json.loads(record['body']).get('order')
    if not order:
        return 'no order'
    for line in order['lines']:
        s3.get_object(Bucket='b', Key=line['sku'].lower() + trace)";
    let script = "const { S3 } = require('@aws-sdk/client-s3');
        exports.handler = async ({ Records: [record] }) => {
          const trace = record.messageAttributes.trace.stringValue.toUpperCase();
          const { order } = JSON.parse(record.body);
          if (!order) return 'no order';
          for (const line of order.lines) await new S3().getObject({ Bucket: 'b', Key: line.sku.trim() + trace });
        };";
    super::side_by_side(&[(Boto3, python), (JavaScript, script)], |&(sdk, code)| {
        let result = App::beside(sdk, FROM_QUEUE, &queue(1), code).measure(&[]).0;
        let fields = "`trace`, `stringValue`, `order`, `lines`, `sku`";
        assert_eq!(result["requests"], 3);
        assert_eq!(
            result["notes"][0],
            format!("The sample event was given made-up values for {fields}.")
        );
    });
}

#[test]
fn the_code_has_its_own_memory_and_the_local_packages_that_it_requires() {
    let code = "import boto3, shop_keys\ns3 = boto3.client('s3')\ndef handler(event, context):
    assert context.memory_limit_in_mb == '256'
    s3.get_object(Bucket='b', Key=shop_keys.KEY)";
    let app = App::new(Boto3, "MemorySize: 256", code)
        .with("src/requirements.txt", "../shared")
        .with("shared/setup.py", "")
        .with("shared/shop_keys/__init__.py", "KEY = 'k'");
    assert_eq!(app.measure(&[]).0["requests"], 3);
}

#[test]
fn another_http_call_is_not_held_to_the_prediction_for_one_with_the_same_method() {
    let code = "import boto3, urllib.request\ndef handler(event, context):
    exec(\"urllib.request.urlopen('http://login.invalid')\")
    if event.get('id') == 'other':
        boto3.client('s3').get_object(Bucket='b', Key='k')
        try:
            urllib.request.urlopen('http://mail.invalid')
        except Exception:
            pass";
    let result = App::new(Boto3, SCHEDULE, code).measure(&[]).0;
    assert_eq!([&result["target"], &result["attempts"]], [&json!("HTTP GET"), &json!(3)]);
    assert!(result["predicted"].is_null());
}
