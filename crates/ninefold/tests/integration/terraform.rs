//! Terraform, as a user meets it.

use std::fs;

use serde_json::Value;

use crate::project::{Json, Project, READS_S3, audit, fixture, items, plain};

const QUEUE_WORKER: &str = r#"variable "receives" { default = 4 }
variable "redrives" { default = true }

resource "aws_sqs_queue" "jobs" {
  visibility_timeout_seconds = 180
  redrive_policy = var.redrives ? jsonencode({ maxReceiveCount = var.receives }) : null
}

resource "aws_lambda_function" "worker" {
  runtime  = "python3.13"
  handler  = "app.handler"
  filename = "artifacts/worker.zip"
  timeout  = 30
}

resource "aws_lambda_event_source_mapping" "jobs" {
  event_source_arn = aws_sqs_queue.jobs.arn
  function_name    = aws_lambda_function.worker.arn
}
"#;
const WORKER: &str = "aws_lambda_function.worker";

fn project(main: &str) -> Project {
    Project::empty()
        .with("main.tf", main)
        .with("src/app.py", READS_S3)
        .with("requirements.txt", "boto3==1.45.11\n")
}

/// The chains and findings, less the names and places that differ from format to format.
fn substance(report: &Json) -> Vec<String> {
    let chain = |chain: &Value| {
        let layers = items(&chain["layers"]).iter();
        let layers: Vec<_> =
            layers.map(|it| [&it["owner"], &it["attempts"], &it["backoff"]].map(plain)).collect();
        let facts = ["operation", "configured", "reachable", "assumed", "safe_to_repeat"];
        format!("{:?} {layers:?}", facts.map(|key| plain(&chain[key])))
    };
    let finding = |finding: &Value| {
        let message = plain(&finding["message"]);
        let (_, message) = message.split_once(": ").unwrap_or_default();
        format!("{} {}: {message}", plain(&finding["level"]), plain(&finding["rule"]))
    };
    let findings = report.list("findings").iter();
    let mut lines: Vec<_> =
        report.list("chains").iter().map(chain).chain(findings.map(finding)).collect();
    lines.sort();
    lines
}

#[test]
fn one_app_gives_the_same_chains_and_findings_in_every_format() {
    let read = |path| audit(&fixture("one-app"), &[path, "--format", "json"]).json();
    let sam = read("template.yaml");
    assert_eq!(sam.counts("Worker"), ["20: 20 20 4"]);
    assert_eq!(sam.list("chains").len(), 4);
    assert_eq!(substance(&read("terraform")), substance(&sam));
    assert_eq!(substance(&read("serverless.yml")), substance(&sam));
}

#[test]
fn a_plan_has_its_links_and_shows_no_secret() {
    let plan = fs::read(fixture("one-app-plan.json")).unwrap();
    assert!(String::from_utf8_lossy(&plan).contains("hunter2"));
    let app = fs::read(fixture("one-app/src/app.py")).unwrap();
    let project = project("").with("src/app.py", app).with("terraform/plan.json", plan);
    let report = project.json();
    let counts =
        |name| report.counts(&format!("module.function[\"{name}\"].aws_lambda_function.this"));
    assert_eq!(counts("nightly"), ["6: 6 6 2"]);
    let unread = plain(&report.list("not_analysed")[0]["reason"]);
    assert_eq!(unread, "its environment is unknown: it is known only after apply");
    assert_eq!(counts("changes"), ["unbounded: unbounded unbounded unbounded"]);
    // A policy that names a queue which is yet to be made is not in a plan.
    assert!(counts("worker")[0].ends_with("assumed"), "{:?}", counts("worker"));
    for format in ["text", "json", "sarif", "markdown", "html"] {
        let run = project.audit(&["--all", "--notes", "--format", format]);
        assert!(run.stdout.contains("plan.json") && !run.stdout.contains("hunter2"), "{run:?}");
    }

    let beside_source = project.with("terraform/main.tf", "").json();
    assert_eq!(beside_source.list("chains").len(), 0);
    assert_eq!(beside_source.list("not_analysed")[0]["reason"], "its source is read in its place");
}

#[test]
fn a_state_gives_the_deployed_values() {
    let state = r#"{
  "format_version": "1.0", "terraform_version": "1.11.5",
  "values": {"root_module": {"resources": [
    {"address": "aws_sqs_queue.jobs", "mode": "managed", "type": "aws_sqs_queue", "name": "jobs",
     "values": {"name": "jobs-1", "visibility_timeout_seconds": 180, "policy": "", "redrive_policy": "{\"maxReceiveCount\":7}"}},
    {"address": "aws_lambda_function.worker", "mode": "managed", "type": "aws_lambda_function", "name": "worker",
     "values": {"function_name": "worker", "runtime": "python3.13", "handler": "app.handler", "s3_key": "worker.zip",
       "image_uri": "", "timeout": 30, "dead_letter_config": [], "reserved_concurrent_executions": -1,
       "environment": [{"variables": {"A": "hunter2", "AWS_MAX_ATTEMPTS": "2", "B": "hunter2"}}]}},
    {"address": "aws_lambda_event_source_mapping.jobs", "mode": "managed", "type": "aws_lambda_event_source_mapping", "name": "jobs",
     "values": {"event_source_arn": "arn:aws:sqs:eu-west-1:111122223333:jobs-1", "function_name": "worker", "topics": [],
       "starting_position": "", "maximum_retry_attempts": 0, "bisect_batch_on_function_error": false}}
  ]}}
}"#;
    let project = project("").with("deployed/state.json", state);
    let report = project.json();
    assert_eq!(report.counts(WORKER), ["14: 14 14 7"]);
    assert!(report.list("findings").iter().all(|finding| finding["rule"] != "ignored-setting"));
    let text = project.audit(&[]).stdout;
    assert!(text.contains(r#""AWS_MAX_ATTEMPTS": "2""#) && !text.contains("hunter2"), "{text}");
}

#[test]
fn a_sensitive_value_is_not_quoted_beside_a_setting() {
    let main = QUEUE_WORKER
        .replace("timeout  = 30", "timeout  = var.timeout")
        .replace("= 180", "= var.visibility")
        + "variable \"timeout\" {}\nvariable \"visibility\" {}\nvariable \"password\" { sensitive = true }\n";
    for (name, values) in [
        ("terraform.tfvars", "timeout = 30\npassword = \"hunter2\"\nvisibility = 10\n"),
        ("terraform.tfvars.json", r#"{"timeout": 30, "password": "hunter2", "visibility": 10}"#),
    ] {
        let project = project(&main).with(name, values);
        for format in ["text", "html"] {
            let shown = project.audit(&["--format", format]).stdout;
            assert!(shown.contains("visibility-timeout") && !shown.contains("hunter2"), "{shown}");
        }
    }
}

#[test]
fn advice_is_in_terraforms_words_and_names_the_variable() {
    let project = project(QUEUE_WORKER);
    assert!(project.audit(&[]).stdout.contains("by `var.receives`"));
    let text = project.with("terraform.tfvars", "redrives = false").audit(&[]).stdout;
    assert!(text.contains("`var.redrives` leaves `redrive_policy` unset"), "{text}");

    let text = audit(&fixture("one-app"), &["terraform", "--notes", "--all"]).stdout;
    let advice: String = text.lines().filter(|line| line.contains("help:")).collect();
    for name in
        ["`visibility_timeout_seconds`", "`maximum_retry_attempts`", "`function_response_types`"]
    {
        assert!(advice.contains(name), "{advice}");
    }
    for name in ["Maximum", "Config", "Policy", "Timeout"] {
        assert!(!advice.contains(name), "{advice}");
    }
}

#[test]
fn variables_come_from_the_command_line_and_named_files() {
    let project = project(QUEUE_WORKER).with("envs/live.tfvars", "receives = 2");
    let counts = |more: &[&str]| {
        project.audit(&[more, &["--format", "json"]].concat()).json().counts(WORKER)
    };
    assert_eq!(counts(&[]), ["12: 12 12 4"]);
    assert_eq!(counts(&[".", "envs/live.tfvars"]), ["6: 6 6 2"]);
    assert_eq!(counts(&[".", "envs/live.tfvars", "--var", "receives=1"]), ["3: 3 3 1"]);
}

#[test]
fn a_comment_covers_its_block_and_a_baseline_survives_moved_lines() {
    let comment = "# ninefold: ignore retry-multiplication -- reads are cheap\n";
    let function = "resource \"aws_lambda_function\"";
    let on_line = QUEUE_WORKER
        .replace(
            "variable \"receives\" { default",
            &format!("{comment}variable \"receives\" {{\ndefault"),
        )
        .replace("= 4 }", "= 4\n}");
    for main in [QUEUE_WORKER.replace(function, &format!("{comment}{function}")), on_line] {
        let report = project(&main).json();
        assert_eq!((report.count_findings().len(), report.list("suppressed").len()), (0, 1));
    }

    let project = project(QUEUE_WORKER);
    let options = ["--baseline", "baseline.json", "--fail-on", "warning"];
    assert_eq!(project.audit(&[&options[..], &["--update-baseline"]].concat()).status, Some(0));
    let project = project.with("main.tf", format!("\n\n{QUEUE_WORKER}"));
    assert_eq!(project.audit(&options).status, Some(0));
    assert_eq!(project.audit(&[&options[..], &["--var", "receives=9"]].concat()).status, Some(1));
}

#[test]
fn roots_that_share_a_module_share_its_chains_and_findings() {
    let call = |receives| format!("module \"it\" {{\nsource = \"../..\"\n{receives}\n}}");
    let project = project(QUEUE_WORKER)
        .with("examples/a/main.tf", call(""))
        .with("examples/b/main.tf", call(""));
    let report = project.json();
    assert_eq!(report.counts(&format!("module.it.{WORKER}")), ["12: 12 12 4"]);
    assert_eq!(report.count_findings(), ["warning retry-multiplication"]);
    let report = project.with("examples/c/main.tf", call("receives = 1")).json();
    assert_eq!(report.counts(&format!("module.it.{WORKER}")), ["12: 12 12 4", "3: 3 3 1"]);
}

#[test]
fn code_is_searched_for_only_where_the_match_is_sure() {
    let is_read = |project: &Project| project.json().list("chains")[0]["operation"] == "GetObject";
    let two = project(QUEUE_WORKER).with("other/app.py", READS_S3);
    assert!(!is_read(&two));
    let configured = two.with("ninefold.toml", "[functions.worker]\nsource = \"other\"\n");
    assert!(is_read(&configured));
    assert!(is_read(&project(QUEUE_WORKER).with("worker/app.py", READS_S3)));

    let script = "import { S3 } from '@aws-sdk/client-s3';\n\
                  export async function NAME() { await new S3({}).getObject({}); }\n";
    for (export, is_found) in [("readOrder", true), ("handler", false)] {
        let main = QUEUE_WORKER
            .replace("python3.13", "nodejs22.x")
            .replace("app.handler", &format!("index.{export}"));
        let project =
            project(&main).with("packages/orders/src/lambda.ts", script.replace("NAME", export));
        assert_eq!(is_read(&project), is_found, "{export}");
    }
}

#[test]
fn the_summary_counts_terraform_s_files_apart_from_templates() {
    let project = project(QUEUE_WORKER).with("outputs.tf", "");
    assert!(project.audit(&[]).stdout.contains("Read 2 Terraform files and 1 function"));
    let mixed = project.with("template.yaml", "Resources: {Jobs: {Type: AWS::SQS::Queue}}");
    assert!(mixed.audit(&[]).stdout.contains("Read 1 template, 2 Terraform files and"));
}

#[test]
fn a_stub_archive_does_not_hide_a_go_program() {
    let main = r#"
data "archive_file" "stub" {
  output_path = "stub.zip"
  source {
    filename = "stub"
    content  = "replaced by the pipeline"
  }
}
resource "aws_lambda_function" "fn" {
  runtime  = "provided.al2023"
  handler  = "mail"
  filename = data.archive_file.stub.output_path
}
"#;
    let program = "package main\nimport (\n\"net/http\"\n\"github.com/aws/aws-lambda-go/lambda\"\n)\n\
        func main() { lambda.Start(func() { http.Get(\"https://a\") }) }\n";
    let project = Project::empty()
        .with("main.tf", main)
        .with("go.mod", "module shop")
        .with("cmd/mail/main.go", program)
        .with("cmd/other/main.go", program);
    assert_eq!(project.json().list("chains")[0]["call"]["file"], "cmd/mail/main.go");
}

#[test]
fn a_function_answers_to_any_module_that_holds_it() {
    let project = project("module \"orders\" { source = \"./service\" }")
        .with("service/main.tf", "module \"inner\" { source = \"./worker\" }")
        .with("service/worker/main.tf", QUEUE_WORKER);
    let report = project.audit(&["--function", "module.orders", "--format", "json"]).json();
    assert_eq!(report.list("chains")[0]["caller"], format!("module.orders.module.inner.{WORKER}"));
}

#[test]
fn roots_that_use_one_queue_name_are_judged_apart() {
    let root = r#"resource "aws_sqs_queue" "failed" { name = "failed" }
resource "aws_lambda_function" "worker" { function_name = "worker" }
resource "aws_cloudwatch_event_rule" "tick" { schedule_expression = "rate(1 day)" }
resource "aws_cloudwatch_event_target" "tick" {
  rule = aws_cloudwatch_event_rule.tick.name
  arn  = aws_lambda_function.worker.arn
  dead_letter_config { arn = aws_sqs_queue.failed.arn }
}
"#;
    let alarm = r#"resource "aws_cloudwatch_metric_alarm" "failed" {
  namespace   = "AWS/SQS"
  metric_name = "ApproximateNumberOfMessagesVisible"
  dimensions  = { QueueName = "failed" }
}
"#;
    let policy = r#"resource "aws_sqs_queue_policy" "failed" {
  queue_url = aws_sqs_queue.failed.url
  policy    = jsonencode({ Statement = [{ Effect = "Allow", Principal = "*", Action = "sqs:*", Resource = "*" }] })
}
"#;
    let project = Project::empty()
        .with("dev/main.tf", root)
        .with("test/main.tf", root)
        .with("live/main.tf", [root, alarm, policy].concat());
    let faulted = |project: &Project, rule: &str| {
        let report = project.json();
        let findings = report.list("findings").iter().filter(|it| it["rule"] == rule);
        Vec::from_iter(findings.map(|it| plain(&it["file"])))
    };
    for rule in ["unread-failure-destination", "unusable-failure-destination"] {
        assert_eq!(faulted(&project, rule), ["dev/main.tf", "test/main.tf"], "{rule}");
    }
    crate::fixing::fix(project.path(), &["--write", "--rule", "unusable-failure-destination"]);
    assert_eq!(faulted(&project, "unusable-failure-destination"), [""; 0]);

    let project = project.with("monitoring/main.tf", alarm);
    assert_eq!(
        faulted(&project, "unread-failure-destination"),
        [""; 0],
        "it has no queue of its own"
    );
}
