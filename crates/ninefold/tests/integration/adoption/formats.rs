//! SARIF, GitHub's annotations and Markdown.

use serde_json::{Value, json};

use super::{ENDLESS_QUEUE, scheduled};
use crate::project::{Project, audit, items};

const AWKWARD_NAME: &str = r#""W\n::error::x %0A | <b> [a](b) @team \"; end""#;

/// A repository whose one finding is in a folder with an awkward name.
fn repository() -> Project {
    let template = format!("Resources:{ENDLESS_QUEUE}\n");
    Project::empty().with(".git/HEAD", "").with("my app, é/template.yaml", template).configured("")
}

fn run_of(project: &Project, arguments: &[&str]) -> Value {
    project.audit(&[&["--format", "sarif"], arguments].concat()).json().0["runs"][0].clone()
}

#[test]
fn sarif_places_a_finding_in_the_repository() {
    let project = repository();
    let run = &audit(&project.path().join("my app, é"), &["--format", "sarif"]).json().0["runs"][0];
    let result = &run["results"][0];
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({
            "artifactLocation": {"uri": "my%20app%2C%20%C3%A9/template.yaml", "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": 2, "startColumn": 3, "endColumn": 7},
        })
    );
    assert_eq!(result["relatedLocations"][0]["message"]["text"], "Worker reads it");
    let index = result["ruleIndex"].as_u64().expect("an index") as usize;
    assert_eq!(run["tool"]["driver"]["rules"][index]["id"], "unbounded-retries");
    let fingerprint = "unbounded-retries|my app, é/template.yaml|Worker|SQS|1";
    assert_eq!(result["partialFingerprints"]["ninefold/v1"], fingerprint);
    let moved = project.edited("my app, é/template.yaml", "Resources", "\n\nResources");
    assert_eq!(
        run_of(&moved, &[])["results"][0]["partialFingerprints"]["ninefold/v1"],
        fingerprint
    );
}

#[test]
fn sarif_marks_what_is_set_aside_and_what_was_not_read() {
    let ignore = "  Jobs: # ninefold: ignore unbounded-retries -- drained by hand";
    let resources = ENDLESS_QUEUE.replace("  Jobs:", ignore) + &scheduled("Known", "");
    let project = Project::sam(&resources).configured("");
    project.audit(&["--baseline", "b.json", "--update-baseline"]);
    let project =
        project.with("broken.yaml", "Resources:\n  Q:\n    Type: AWS::SQS::Queue\n   x: [");
    let run = run_of(&project, &["--baseline", "b.json"]);
    let [suppressed, known] = items(&run["results"]) else { panic!("{run}") };
    assert_eq!(suppressed["suppressions"][0]["justification"], "drained by hand");
    assert_eq!(
        (&known["baselineState"], &known["suppressions"]),
        (&json!("unchanged"), &json!([]))
    );
    let invocation = &run["invocations"][0];
    assert_eq!(invocation["executionSuccessful"], false);
    let problem = &invocation["toolExecutionNotifications"][0]["locations"][0]["physicalLocation"];
    assert_eq!(problem["artifactLocation"]["uri"], "broken.yaml");
}

#[test]
fn an_annotation_is_one_line_whatever_the_input_holds() {
    let project = repository().edited("my app, é/template.yaml", "Worker", AWKWARD_NAME);
    let run = project.audit(&["--format", "github"]);
    let lines: Vec<_> = run.stdout.lines().collect();
    let opening = "::error title=ninefold (unbounded-retries),file=my app%2C é/template.yaml,line=2::W\\n::error::x %250A |";
    assert!(lines[0].starts_with(opening) && lines[0].contains("%0Ahelp: set `"), "{run:?}");
    assert_eq!((&lines[1..], run.status), (&["1 error."][..], Some(1)));
}

#[test]
fn markdown_reads_well() {
    let project =
        Project::sam(&format!("{ENDLESS_QUEUE}{}", scheduled("Report", ""))).configured("");
    insta::assert_snapshot!("markdown", project.audit(&["--format", "markdown"]).stdout);
}

#[test]
fn markdown_shows_the_input_as_text() {
    let project = Project::sam(&scheduled(AWKWARD_NAME, "")).configured("");
    let markdown = project.audit(&["--format", "markdown"]).stdout;
    let in_prose = "W\\\\n::error::x %0A \\| \\<b\\> \\[a\\](b) @\u{200b}team \"; end";
    let in_graph = "n0[\"W#92;n#58;#58;error#58;#58;x #37;0A #124; #60;b#62; #91;a#93;#40;b#41; #64;team #34;#59; end\"]";
    assert!(markdown.contains(in_prose) && markdown.contains(in_graph), "{markdown}");
}

#[test]
fn markdown_fits_a_comment() {
    let long = "<".repeat(600);
    let pair = |index| {
        ENDLESS_QUEUE
            .replace("Jobs", &format!("Jobs{index}"))
            .replace("Worker", &format!("'{long}{index}'"))
    };
    let project = Project::sam(&(0..200).map(pair).collect::<String>()).configured("");
    let markdown = project.audit(&["--format", "markdown"]).stdout;
    assert!((20_000..55_000).contains(&markdown.len()), "{}", markdown.len());
    assert!(
        markdown.contains("**200 errors**") && markdown.contains("more; `ninefold audit --all`")
    );
}
