//! `ninefold fix`. Every fix that a test makes is held to the command's promises.

mod choosing;
mod command;
mod losing_nothing;
mod modules;
mod services;
mod suggestions;
mod templates;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::project::{Json, Project, Run, audit, fixture, items, ninefold, plain};

const ON_SCHEDULE: &str = "Events: {Tick: {Type: Schedule, Properties: {Schedule: rate(1 day)}}}";
const FROM_JOBS: &str = "Events: {Work: {Type: SQS, Properties: {Queue: !GetAtt Jobs.Arn}}}";

fn function(name: &str, properties: &str) -> String {
    format!("\n  {name}: {{Type: AWS::Serverless::Function, Properties: {{{properties}}}}}")
}

fn scheduled(properties: &str) -> Project {
    Project::sam(&function("Worker", &format!("{ON_SCHEDULE}, {properties}")))
}

/// With no redrive policy if `receives` is `None`.
fn behind_queue(receives: Option<u32>) -> Project {
    let redrive = receives.map(|count| {
        format!(
            ", RedrivePolicy: {{deadLetterTargetArn: !GetAtt Failed.Arn, maxReceiveCount: {count}}}"
        )
    });
    Project::sam(&format!(
        "{}\n  Jobs: {{Type: AWS::SQS::Queue, Properties: {{VisibilityTimeout: 180{}}}}}\n  Failed: {{Type: AWS::SQS::Queue}}",
        function("Worker", FROM_JOBS),
        redrive.unwrap_or_default()
    ))
}

pub(crate) fn fix(folder: &Path, arguments: &[&str]) -> Run {
    ninefold(folder, "fix", arguments)
}

pub(crate) fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut all = BTreeMap::new();
    for entry in fs::read_dir(folder).expect("a folder").flatten() {
        match entry.path() {
            path if path.ends_with("node_modules") => {}
            path if path.is_dir() => all.extend(files(&path)),
            path => _ = all.insert(path.clone(), fs::read(path).expect("a file")),
        }
    }
    all
}

pub(crate) fn copy_of(folder: &Path) -> Project {
    files(folder).into_iter().fold(Project::empty(), |copy, (path, bytes)| {
        copy.with(&path.strip_prefix(folder).expect("a file inside").to_string_lossy(), bytes)
    })
}

/// A project after `fix --write`, with what that reported.
struct Fixed {
    project: Project,
    report: Json,
    after: Json,
}

fn size(count: &Value) -> u64 {
    count.as_u64().unwrap_or(u64::MAX)
}

pub(crate) fn warnings(report: &Json) -> BTreeSet<(String, String)> {
    let grave = report.list("findings").iter().filter(|it| it["level"] != "note");
    grave
        .flat_map(|it| items(&it["resources"]).iter().map(|name| (plain(&it["rule"]), plain(name))))
        .collect()
}

fn fixed(project: Project, arguments: &[&str]) -> Fixed {
    let (folder, before) = (project.path(), project.json());
    let run =
        |more: &[&str]| fix(folder, &[arguments, more, &["--format", "json"]].concat()).json();
    let untouched = files(folder);
    let promised = run(&[]);
    assert!(files(folder) == untouched, "a file changed without --write");
    let report = run(&["--write"]);
    assert_eq!(promised.0["files"], report.0["files"]);

    let after = project.json();
    assert_eq!(after.list("errors").len(), before.list("errors").len());
    assert!(warnings(&after).is_subset(&warnings(&before)), "{:?}", warnings(&after));
    let alike = |report: &Json, to: &Value| -> Vec<Value> {
        let is_alike =
            |it: &&Value| ["caller", "service", "operation"].iter().all(|key| it[key] == to[key]);
        report.list("chains").iter().filter(is_alike).cloned().collect()
    };
    for chain in after.list("chains") {
        assert!(
            alike(&before, chain)
                .iter()
                .any(|old| size(&old["configured"]) >= size(&chain["configured"]))
        );
    }
    for chain in report.list("chains") {
        let worst = |it: &Value| {
            ["error", "throttle", "hang"]
                .map(|fault| size(&it["reachable"][fault]))
                .into_iter()
                .max()
        };
        assert!(
            alike(&after, chain).iter().any(|it| worst(it) == Some(size(&chain["after"]))),
            "{chain}"
        );
    }
    assert!(report.list("left").iter().all(|left| plain(&left["reason"]).len() > 20));
    assert_eq!(run(&[]).list("files"), &[] as &[Value], "a second run is not empty");
    Fixed { project, report, after }
}

impl Fixed {
    fn text(&self, path: &str) -> String {
        fs::read_to_string(self.project.path().join(path)).expect("a file")
    }

    fn template(&self) -> String {
        self.text("template.yaml")
    }

    /// Each as `caller 9 -> 6`.
    fn counts(&self) -> Vec<String> {
        let brief = |it: &Value| {
            format!("{} {} -> {}", plain(&it["caller"]), plain(&it["before"]), it["after"])
        };
        self.report.list("chains").iter().map(brief).collect()
    }

    /// Why the findings of a rule are left, and what to do by hand. Empty if none is.
    fn left(&self, rule: &str) -> String {
        let left = self.report.list("left").iter().filter(|it| it["rule"] == rule);
        let said = left.flat_map(|it| [&it["reason"]].into_iter().chain(items(&it["by_hand"])));
        said.map(plain).collect::<Vec<_>>().join("\n")
    }

    fn diff(&self) -> String {
        self.report.list("files").iter().map(|file| plain(&file["diff"])).collect()
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

#[test]
fn every_sample_application_is_fixed_as_promised() {
    let groups = fs::read_dir(fixture("cases")).unwrap().flatten();
    let mut changed = 0;
    for case in groups.flat_map(|group| fs::read_dir(group.path()).unwrap().flatten()) {
        eprintln!("{}", case.path().display());
        if audit(&case.path(), &["--format", "json"]).json().list("findings").is_empty() {
            continue;
        }
        changed += fixed(copy_of(&case.path()), &[]).report.list("files").len();
    }
    assert!(changed > 30, "{changed}");
}
