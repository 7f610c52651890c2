//! `ninefold.toml`'s limits, levels and mistakes, and the flags beside it.

use super::{ENDLESS_QUEUE, scheduled};
use crate::project::{Project, audit};

const QUOTAS: &str =
    r#"{"Quotas": [{"QuotaCode": "L-B99A9384", "Value": 10.0}, {"QuotaCode": "L-1"}]}"#;

fn app(settings: &str) -> Project {
    Project::sam(&scheduled("Worker", "")).configured(settings)
}

#[test]
fn flags_win_over_limits() {
    let strict = app("fail-on = 'warning'");
    assert_eq!(strict.audit(&[]).status, Some(1));
    assert_eq!(strict.audit(&["--fail-on", "error"]).status, Some(0));
    let lenient = app("max-attempts = 9");
    assert!(lenient.json().levels().is_empty());
    assert_eq!(lenient.json_with(&["--max-attempts", "8"]).levels().len(), 1);
}

#[test]
fn a_queue_has_a_limit_of_its_own() {
    let redrive = "Queue\n    Properties: {RedrivePolicy: {maxReceiveCount: 5}}";
    let project = Project::sam(&ENDLESS_QUEUE.replacen("Queue", redrive, 1))
        .configured("max-attempts = 3\nmax-attempts-behind-queue = 15");
    assert!(project.json().levels().is_empty());
    let flagged = project.json_with(&["--max-attempts", "14"]);
    assert_eq!(flagged.levels(), ["warning retry-multiplication"]);
}

#[test]
fn levels_change_but_an_assumption_is_never_raised() {
    let at = |level: &str| app(&format!("rules.retry-multiplication = '{level}'"));
    assert_eq!(at("error").json().levels(), ["error retry-multiplication"]);
    assert_eq!(at("error").audit(&[]).status, Some(1));
    assert_eq!(at("note").json().levels(), ["note retry-multiplication"]);
    assert!(at("off").json().levels().is_empty());
    let unread = at("error").edited("template.yaml", "src/", "s3://bucket/key");
    assert_eq!(unread.json().levels(), ["note retry-multiplication"]);
}

#[test]
fn variables_come_from_the_file_and_then_the_flags() {
    let worker = scheduled("Worker", "EventInvokeConfig: {MaximumRetryAttempts: !Ref Retries}");
    let project = Project::sam(&format!("{worker}\nParameters: {{Retries: {{Type: Number}}}}"))
        .configured("variables.Retries = 1");
    assert_eq!(project.json().counts("Worker"), ["6: 6 6 2"]);
    assert_eq!(project.json_with(&["--var", "Retries=0"]).counts("Worker"), ["3: 3 3 1"]);
}

#[test]
fn excludes_are_read_as_gitignore_reads_them() {
    let queue = r#"{"Resources": {"Jobs": {"Type": "AWS::SQS::Queue"}}}"#;
    let project = app("exclude = ['/old/', '*.sample.json', '!kept.sample.json', 'Test*.json']")
        .with("old/a.json", queue)
        .with("new/old/a.json", queue)
        .with("new/a.sample.json", queue)
        .with("new/kept.sample.json", queue)
        .with("cdk.out/TestA.template.json", queue);
    let templates = |paths| project.json_with(paths).0["read"]["templates"].clone();
    assert_eq!(templates(&[]), 3);
    assert_eq!(templates(&["new"]), 2);
    assert_eq!(templates(&["old/a.json"]), 1, "a path that is asked for is read");
}

#[test]
fn the_nearest_file_inside_the_repository_is_read() {
    let project = Project::empty()
        .with("ninefold.toml", "outside the repository")
        .with("repo/.git/HEAD", "")
        .with("repo/a/b/template.yaml", format!("Resources:{ENDLESS_QUEUE}"));
    let status =
        |project: &Project, arguments| audit(&project.path().join("repo/a/b"), arguments).status;
    assert_eq!(status(&project, &[]), Some(1));
    let project = project.with("repo/ninefold.toml", "fail-on = 'never'");
    assert_eq!(status(&project, &[]), Some(0));
    let project = project.with("repo/a/ninefold.toml", "");
    assert_eq!(status(&project, &[]), Some(1));
    assert_eq!(status(&project, &["--config", "../../ninefold.toml"]), Some(0));
    project.audit(&["repo", "repo/a"]).is_refused_with("fall under both");
    project.audit(&["--config", "none.toml"]).is_refused_with("cannot open none.toml");
}

#[test]
fn mistakes_are_named_with_their_line() {
    for (settings, message) in [
        ("max_attempts = 3", "unknown key `max_attempts`; did you mean `max-attempts`?"),
        ("zzz = 3", "unknown key `zzz`, expected one of `max-attempts`"),
        ("max-attempts = 0", "invalid value: integer `0`, expected a whole number above zero"),
        ("fail-on = 'warn'", "unknown value `warn`; did you mean `warning`?"),
        (
            "rules.unbounded = 'off'",
            "no rule is named `unbounded`; did you mean `unbounded-retries`?",
        ),
        ("rates.Wroker = 5", "no function is named `Wroker`; did you mean `Worker`?"),
        ("rates.Worker = inf", "expected a finite number above zero"),
        ("variables.Stage = 'x'", "no template has a parameter named `Stage`"),
        ("variables.Stage = 1.10", "expected text in quotes"),
        ("exclude = ['{a']", "error parsing glob"),
        ("quotas = '../quotas.json'", "cannot read ../quotas.json: it is outside the repository"),
        ("functions.Worker.source = '..'", "`..` is not a folder inside the repository"),
        ("functions.Worker.sorce = 'src'", "unknown key `sorce`; did you mean `source`?"),
        ("links = [{kind = 'queue', to = 'Worker'}]", "missing key `from`"),
        ("max-attempts = ", ""),
    ] {
        let run = app("").with("ninefold.toml", format!("# Ours.\n{settings}\n")).audit(&[]);
        run.is_refused_with(&format!("ninefold.toml:2: {message}"));
    }
}

#[test]
fn a_name_that_two_templates_share_needs_its_template() {
    let project = app("rates.Worker = 5");
    let twin = project.text("template.yaml");
    let project = project.with("b/template.yaml", twin);
    project.audit(&[]).is_refused_with("write `b/template.yaml#Worker` or `template.yaml#Worker`");
    let project = project.configured("rates.'b/template.yaml#Worker' = 5");
    assert_eq!(project.json().0["quotas_checked"], true);
}

#[test]
fn auditing_one_part_passes_over_the_names_of_the_rest() {
    let project =
        app("rates.Worker = 5").with("b/queue.yaml", "Resources: {Q: {Type: AWS::SQS::Queue}}");
    assert_eq!(project.audit(&["b"]).status, Some(0));
    assert_eq!(project.json_with(&["b"]).list("not_analysed")[0]["subject"], "Worker");
}

#[test]
fn without_a_rate_the_report_says_so() {
    let says =
        |arguments: &[&str]| app("").audit(arguments).stdout.contains("Quotas were not checked");
    assert!(says(&[]) && says(&["--format", "markdown"]));
    assert!(!says(&["--rate", "Worker=0.5"]));
    assert_eq!(app("").json().0["quotas_checked"], false);
    for rate in ["Worker=0", "Worker=-1", "Worker=NaN", "Worker=inf", "Worker=1,000"] {
        app("").audit(&["--rate", rate]).is_refused_with("expected a finite number above zero");
    }
    app("").audit(&["--rate", "5"]).is_refused_with("expected FUNCTION=N");
    app("").audit(&["--rate", "worker=5"]).is_refused_with("did you mean `Worker`?");
}

#[test]
fn quotas_are_read_as_powershell_saves_them() {
    let utf16: Vec<u8> =
        format!("\u{feff}{QUOTAS}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let project = app("quotas = ['a.json']").with("a.json", QUOTAS).with("b.json", utf16);
    assert_eq!(project.audit(&["--quotas", "b.json"]).status, Some(0));
    for text in ["", "QUOTAS\tL-1\t10", "{}", r#"{"Quotas": [{"QuotaCode": "L-1", "Value": "x"}]}"#]
    {
        let run = app("").with("q.json", text).audit(&["--quotas", "q.json"]);
        run.is_refused_with("q.json:1: this is not the JSON that `aws service-quotas");
    }
}

#[test]
fn rates_and_quotas_reach_the_rules_and_flags_win() {
    let applied =
        |value: u32| format!(r#"{{"Quotas": [{{"QuotaCode": "L-B99A9384", "Value": {value}}}]}}"#);
    let project = Project::sam(&scheduled("Worker", ""))
        .with("ninefold.toml", "quotas = 'low.json'\nrates.Worker = 2")
        .with("low.json", applied(17))
        .with("lower.json", applied(13));
    let text = |arguments: &[&str]| project.audit(&[&["--notes"], arguments].concat()).stdout;
    assert!(text(&[]).contains("2/s x ") && text(&[]).contains("against 17 "), "{}", text(&[]));
    let flagged = text(&["--rate", "Worker=7", "--quotas", "lower.json"]);
    assert!(flagged.contains("7/s x ") && flagged.contains("against 13 "), "{flagged}");
}
