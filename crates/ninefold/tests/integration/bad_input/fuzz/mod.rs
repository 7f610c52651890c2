//! Audits, simulates and fixes mutants of real applications. None may panic, and no edit may break a file.
//!
//! `NINEFOLD_FUZZ=1000..9000` tries other seeds, and `NINEFOLD_FUZZ_APPS` names a folder of other
//! applications. A mutant that fails is left on disk.

mod grammars;
mod mutate;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::{env, fs};

use ninefold_audit::{Examined, Request, Selection, Suggester};
use ninefold_report::TextOptions;
use ninefold_sim::{Rng, Settings, Subject};

use self::grammars::{BASELINE, CONFIGURATION};
use self::mutate::Mutator;
use crate::fixing::{copy_of, files};
use crate::project::{Project, fixture};

fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let mut found =
        Vec::from_iter(fs::read_dir(folder).expect("a folder").flatten().map(|it| it.path()));
    found.retain(|path| path.is_dir());
    found.sort();
    found
}

/// In groups that are drawn from equally often.
fn applications() -> Vec<Vec<PathBuf>> {
    if let Some(folder) = env::var_os("NINEFOLD_FUZZ_APPS") {
        return vec![folders_in(Path::new(&folder))];
    }
    let several = |names: &str| Vec::from_iter(names.split(' ').map(fixture));
    vec![
        folders_in(&fixture("cases/counts")),
        folders_in(&fixture("cases/rules")),
        several(
            "one-app fixes/cloudformation cases/counts/workflow-nested-retriers cases/files/merge-keys",
        ),
        several("serverless-app cases/formats/serverless-split-files"),
        several(
            "one-app/terraform fixes/terraform cases/formats/terraform-registry-module cases/formats/terraform-local-module-for-each",
        ),
    ]
}

fn is_infrastructure(path: &Path) -> bool {
    let name = path.file_name().and_then(|it| it.to_str()).unwrap_or_default();
    [".yaml", ".yml", ".json", ".tf"].iter().any(|ending| name.ends_with(ending))
        && !["expect", "package"].iter().any(|start| name.starts_with(start))
}

fn mutant(application: &Path, mutator: &mut Mutator) -> Project {
    let project = copy_of(application);
    let chosen =
        mutator.pick(files(project.path()).into_iter().filter(|(path, _)| is_infrastructure(path)));
    let Some((path, bytes)) = chosen else { return project };
    let name = path.file_name().and_then(|it| it.to_str()).expect("a name");
    let mut text = String::from_utf8_lossy(&bytes).into_owned();
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    mutator.names =
        words.filter(|it| it.starts_with(char::is_alphabetic)).map(str::to_owned).collect();
    if mutator.rng.bool() {
        text += &mutator.declarations(name);
    }
    for _ in 0..mutator.rng.usize(1..4) {
        text = mutator.mutate(name, &text);
    }
    fs::write(path, text).expect("a file");
    project
}

fn exercise(examined: &Examined) {
    let Examined { app, report, options, .. } = examined;
    let suggester = Suggester::new(examined);
    let suggest = &|finding: &_| suggester.suggest(finding);
    let (text, out) = (TextOptions { notes: true, all: true, in_full: false }, &mut Vec::new());
    ninefold_report::write_text(report, text, suggest, out).expect("text");
    ninefold_report::write_problems(&report.problems, out).expect("problems");
    ninefold_report::write_json(report, out).expect("JSON");
    let settings = Settings { events: Some(2), seeds: Some(1), ..Settings::default() };
    let subject = Subject { label: "", app, chains: &report.chains, options };
    if let Ok(simulation) = ninefold_sim::simulate(&settings, subject, None, &|_| {}) {
        ninefold_report::write_simulation_text(&simulation, out).expect("a simulation");
    }
}

/// Whether anything was fixed.
fn check(project: &Project, mutator: &mut Mutator) -> bool {
    let working_directory = project.path().to_str().expect("a UTF-8 path").into();
    let request = Request { paths: vec![".".into()], working_directory, ..Request::default() };
    let fixed = ninefold_audit::fix(&request, &Selection::default()).expect("a sound request");
    exercise(&fixed.before);
    for left in &fixed.repair.left {
        assert!(!left.why.reason.contains(" unreadable: "), "{}", left.why.reason);
    }
    if mutator.rng.u8(..3) == 0 {
        let app = &fixed.before.app;
        let functions = app.functions.iter().map(|it| &it.identity);
        let all = functions
            .chain(app.queues.iter().map(|it| &it.identity))
            .chain(app.workflows.iter().map(|it| &it.identity));
        mutator.names = all.map(|it| it.label().replace('"', "\\\"")).collect();
        let configuration = [(); 2].map(|()| mutator.expression(CONFIGURATION, 0)).join("\n");
        fs::write(project.path().join("ninefold.toml"), configuration).expect("a file");
        let has_baseline = mutator.rng.bool();
        fs::write(project.path().join("known"), mutator.fill(BASELINE, "", 0)).expect("a file");
        let request = Request {
            baseline: has_baseline.then(|| "known".into()),
            checklist: mutator.rng.bool(),
            ..request
        };
        ninefold_audit::examine(&request).iter().for_each(exercise);
    }
    fixed.after.is_some()
}

#[test]
fn no_mutant_panics_or_is_broken_by_its_fix() {
    let seeds = env::var("NINEFOLD_FUZZ").unwrap_or("0..150".to_owned());
    let (first, end) = seeds.split_once("..").expect("a range");
    let (seeds, groups) = (first.parse::<u64>().unwrap()..end.parse().unwrap(), applications());
    let (mut fixed, mut failed) = (0, Vec::new());
    for seed in seeds.clone() {
        let mutator = &mut Mutator { rng: Rng::with_seed(seed), names: Vec::new() };
        let application = mutator.pick(groups[seed as usize % groups.len()].iter()).unwrap();
        let project = mutant(application, mutator);
        eprintln!("seed {seed} is in {}", project.path().display());
        match catch_unwind(AssertUnwindSafe(|| check(&project, mutator))) {
            Ok(was_fixed) => fixed += usize::from(was_fixed),
            Err(_) => {
                failed.push(seed);
                std::mem::forget(project);
            }
        }
    }
    assert_eq!(failed, [0; 0]);
    assert!(fixed >= seeds.count() / 8, "only {fixed} mutants reached the writers");
}

#[test]
fn a_block_whose_name_terraform_refuses_is_left_alone() {
    let project = copy_of(&fixture("fixes/terraform"));
    let text = fs::read_to_string(project.path().join("main.tf")).unwrap();
    let project = project.with("main.tf", text.replace("\"forwarding\" {", "\"for}warding\" {"));
    let printed = super::run(&project, "fix").stdout;
    assert!(
        printed.contains("a name that Terraform refuses") && !printed.contains("unreadable"),
        "{printed}"
    );
}

#[test]
fn a_file_with_a_stray_carriage_return_is_left_alone() {
    let project = Project::sam(&format!("{}\n \rDescription: x", super::WORKER));
    assert!(super::run(&project, "fix").stdout.contains("has a carriage return"));
}

#[test]
fn a_choice_whose_rules_are_unknown_is_read() {
    let flow = "{States: {Pick: {Type: Choice, Choices: !ImportValue rules}}}";
    let machine = format!(
        "\n  Flow: {{Type: AWS::Serverless::StateMachine, Properties: {{Definition: {flow}}}}}"
    );
    assert_eq!(Project::sam(&(machine + super::WORKER)).json().counts("Worker"), ["9: 9 9 3"]);
}
