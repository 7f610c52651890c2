//! Writing Terraform.

use super::{assert_has, copy_of, fixed, warnings};
use crate::project::{Project, READS_S3, fixture};

const WORKER: &str = r#"module "worker" {
  source        = "terraform-aws-modules/lambda/aws"
  function_name = "worker"
  runtime       = "python3.13"
  handler       = "app.handler"
  source_path   = "src"
  timeout       = 30
"#;
const TICKS: &str = r#"
resource "aws_cloudwatch_event_rule" "tick" { schedule_expression = "rate(1 day)" }
resource "aws_cloudwatch_event_target" "tick" {
  rule = aws_cloudwatch_event_rule.tick.name
  arn  = module.worker.lambda_function_arn
}
"#;

fn module(text: &str) -> Project {
    Project::empty()
        .with("main.tf", text)
        .with("src/app.py", READS_S3)
        .with("src/requirements.txt", "boto3==1.45.11")
}

/// The sample application, with one piece of its text replaced.
fn sample(old: &str, new: &str) -> Project {
    let text = std::fs::read_to_string(fixture("fixes/terraform/main.tf")).expect("a fixture");
    assert_has(&text, old);
    copy_of(&fixture("fixes/terraform")).with("main.tf", text.replace(old, new))
}

#[test]
fn resources_get_their_settings_queues_and_policies() {
    let result = fixed(copy_of(&fixture("fixes/terraform")), &[]);
    assert!(warnings(&result.after).is_empty());
    insta::assert_snapshot!(result.diff());
    assert_eq!(
        fixed(sample("\n", "\r\n"), &[]).text("main.tf"),
        result.text("main.tf").replace('\n', "\r\n")
    );
}

#[test]
fn the_registrys_modules_get_their_inputs() {
    let mappings = r#"
  event_source_mapping = {
    jobs = { event_source_arn = module.jobs.queue_arn }
    changes = {
      event_source_arn  = "arn:aws:kinesis:eu-west-1:111122223333:stream/changes"
      starting_position = "LATEST"
    }
  }
}

module "jobs" {
  source = "terraform-aws-modules/sqs/aws"
  name   = "jobs"
}
"#;
    let result = fixed(module(&format!("{WORKER}{mappings}{TICKS}")), &[]);
    assert!(warnings(&result.after).is_empty());
    insta::assert_snapshot!(result.diff());
}

#[test]
fn inputs_that_the_module_ignores_are_switched_on_with_a_destination() {
    let result = fixed(module(&format!("{WORKER}  maximum_retry_attempts = 0\n}}\n{TICKS}")), &[]);
    assert_eq!(result.counts(), ["module.worker.aws_lambda_function.this[0] 9 -> 3"]);
    assert_has(&result.text("main.tf"), "destination_on_failure");
    assert!(!result.text("main.tf").contains("AWS_MAX_ATTEMPTS"));
}

#[test]
fn a_count_is_found_in_each_form_of_redrive_policy() {
    let with = |own: &str, other: &str| {
        let queues = format!(
            "resource \"aws_sqs_queue\" \"failed\" {{}}\nresource \"aws_sqs_queue\" \"jobs\" {{\n{own}\n}}\n{other}"
        );
        let project = sample("resource \"aws_sqs_queue\" \"jobs\" {}", &queues);
        fixed(project, &["--rule", "retry-multiplication"])
    };
    let encoded = |count| {
        format!(
            "redrive_policy = jsonencode({{ deadLetterTargetArn = aws_sqs_queue.failed.arn, maxReceiveCount = {count} }})"
        )
    };
    assert_has(&with(&encoded("50"), "").text("main.tf"), &encoded("10"));
    let apart = format!(
        "resource \"aws_sqs_queue_redrive_policy\" \"jobs\" {{\nqueue_url = aws_sqs_queue.jobs.id\n{}\n}}",
        encoded("50")
    );
    assert_has(&with("", &apart).text("main.tf"), &encoded("10"));
    let heredoc = "redrive_policy = <<EOT\n{\"deadLetterTargetArn\": \"${aws_sqs_queue.failed.arn}\",\n \"maxReceiveCount\": 50}\nEOT";
    assert_has(&with(heredoc, "").text("main.tf"), "\"maxReceiveCount\": 10}");
    let by_variable = with(&encoded("var.receives"), "variable \"receives\" { default = 50 }");
    assert_has(&by_variable.text("main.tf"), "default = 50");
    assert_has(&by_variable.left("retry-multiplication"), "worked out at deployment");
}

#[test]
fn a_module_with_several_instances_is_edited_once_if_all_need_the_same() {
    let call = "module \"shop\" {\n  for_each = toset([\"a\", \"b\"])\n  source = \"./shop\"\n}\n";
    let inner = format!("{}}}\n{TICKS}", WORKER.replace("\"worker\"\n", "var.name\n"));
    let project = |inner: &str| {
        module(&call.replace("source", "name = each.key\n  source"))
            .with("shop/main.tf", format!("variable \"name\" {{}}\n{inner}"))
    };
    let text = super::fix(project(&inner).path(), &[]).stdout;
    assert_has(&text, "in shop/main.tf, and 1 more instance\n");
    assert_has(&text, "Add an action to the 1 new alarm,");
    let both = fixed(project(&inner), &[]);
    assert_eq!(both.left("missing-failure-destination"), "");
    assert_eq!(both.diff().matches("resource \"aws_sqs_queue\"").count(), 1);
    assert!(warnings(&both.after).is_empty());

    let target = "\"aws_cloudwatch_event_target\" \"tick\" {";
    let only_a = inner.replace(target, &format!("{target}\n  count = var.name == \"a\" ? 1 : 0"));
    for one in [
        fixed(project(&only_a), &[]),
        fixed(project(&inner), &["--function", "module.shop[\"a\"]"]),
    ] {
        assert_eq!(one.diff(), "");
        assert_has(&one.left("missing-failure-destination"), "no one edit suits them all");
    }
}

#[test]
fn a_role_that_cannot_take_a_policy_gets_no_destination() {
    let exclusive =
        sample("assume_role_policy = \"{}\"", "inline_policy {\n    policy = \"{}\"\n  }");
    assert_has(
        &fixed(exclusive, &[]).left("missing-failure-destination"),
        "lists all its policies",
    );
    let elsewhere =
        fixed(sample("aws_iam_role.worker.arn", "\"arn:aws:iam::111122223333:role/r\""), &[]);
    assert_has(&elsewhere.left("unbounded-retries"), "is not declared beside it");
    assert_has(&elsewhere.text("main.tf"), "maximum_retry_attempts = -1");
}

#[test]
fn a_pipe_keeps_one_retry_as_the_provider_does_not_send_none() {
    let pipe = r#"
resource "aws_kinesis_stream" "orders" { name = "orders" }
resource "aws_sqs_queue" "failed" { name = "failed" }
resource "aws_pipes_pipe" "orders" {
  source = aws_kinesis_stream.orders.arn
  target = module.worker.lambda_function_arn
  source_parameters {
    kinesis_stream_parameters {
      maximum_retry_attempts = 4
      dead_letter_config {
        arn = aws_sqs_queue.failed.arn
      }
    }
  }
}
"#;
    let project = module(&format!("{WORKER}}}{pipe}"));
    let advice = project.audit(&["--max-attempts", "1"]).stdout;
    assert_has(&advice, "`maximum_retry_attempts` to 1");
    super::fix(project.path(), &["--owner", "sdk", "--write"]);
    let text = std::fs::read_to_string(project.path().join("main.tf")).expect("a file");
    assert!(!text.contains("attempts = 0"), "{text}");
}

#[test]
fn a_new_queue_is_named_after_its_module() {
    let project = Project::empty()
        .with("main.tf", "module \"mail\" { source = \"./modules/mail\" }")
        .with("modules/mail/main.tf", format!("{WORKER}}}{TICKS}"))
        .with("src/app.py", READS_S3);
    assert_has(&fixed(project, &[]).text("modules/mail/main.tf"), "\"mail-worker-failures-\"");
}

#[test]
fn an_alarm_that_gives_a_queue_s_arn_gets_no_twin() {
    let project = module(
        r#"
resource "aws_sqs_queue" "failed" { name = "failed" }
resource "aws_sqs_queue" "jobs" {
  redrive_policy = jsonencode({ deadLetterTargetArn = aws_sqs_queue.failed.arn, maxReceiveCount = 3 })
}
resource "aws_cloudwatch_metric_alarm" "depth" {
  namespace   = "AWS/SQS"
  metric_name = "ApproximateNumberOfMessagesVisible"
  dimensions  = { QueueName = aws_sqs_queue.failed.arn }
}
"#,
    );
    assert_has(&project.audit(&["--notes"]).stdout, "is an ARN or a URL, so it never fires");
    let result = fixed(project, &["--rule", "unread-failure-destination"]);
    assert_eq!(result.text("main.tf").matches("aws_cloudwatch_metric_alarm").count(), 1);
}

#[test]
fn instances_that_share_a_queue_get_no_rival_policies() {
    let targets = r#"
resource "aws_sqs_queue" "failed" { name = "failed" }
resource "aws_cloudwatch_event_rule" "order" {
  for_each      = toset(["a", "b"])
  name          = each.key
  event_pattern = jsonencode({ source = [each.key] })
}
resource "aws_cloudwatch_event_target" "order" {
  for_each = toset(["a", "b"])
  rule     = aws_cloudwatch_event_rule.order[each.key].name
  arn      = aws_lambda_function.worker.arn
  dead_letter_config { arn = aws_sqs_queue.failed.arn }
}
"#;
    let project = module(&format!("{WORKER}}}{targets}"));
    let run = super::fix(project.path(), &["--rule", "unusable-failure-destination"]);
    assert_has(&run.stdout, "several senders share the queue");
    assert!(!run.stdout.contains("aws_sqs_queue_policy"), "{}", run.stdout);
}
