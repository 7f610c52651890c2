//! Links, pipes, permissions, odd names, and output that goes nowhere.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use super::{COMMANDS, QUEUE, WORKER};
use crate::project::{Json, Project, Run, plain};

fn command(project: &Project, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ninefold"));
    command.env_clear().current_dir(project.path()).args(line.split(' '));
    command
}

fn finish(command: &mut Command) -> Run {
    let output = command.output().expect("the binary");
    let text = |bytes| String::from_utf8(bytes).expect("UTF-8");
    Run { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn link(project: Project, path: &str, target: &str) -> Project {
    let project = project.with(path, "");
    fs::remove_file(project.path().join(path)).expect("a file");
    symlink(target, project.path().join(path)).expect("a link");
    project
}

fn fifo(project: Project, path: &str) -> Project {
    assert!(
        Command::new("mkfifo").arg(project.path().join(path)).status().expect("mkfifo").success()
    );
    project
}

/// Each error and gap, as `file: why`.
fn unread(report: &Json) -> String {
    let errors = report.list("errors").iter().map(|it| (&it["file"], &it["message"]));
    let gaps = report.list("not_analysed").iter().map(|it| (&it["file"], &it["reason"]));
    errors.chain(gaps).map(|(file, why)| format!("{}: {}\n", plain(file), plain(why))).collect()
}

#[test]
fn a_file_that_leads_nowhere_is_named() {
    let mut project = fifo(Project::sam(WORKER), "pipe.template");
    for (path, target) in [
        ("a/template.yaml", "template.yaml"),
        ("b/main.tf", "gone"),
        ("c/serverless.yml", "/dev/zero"),
        ("stack.yaml", "gone"),
        ("folder.json", "src"),
    ] {
        project = link(project, path, target);
    }
    let run = project.audit(&["--format", "json"]);
    assert_eq!((run.status, run.json().counts("Worker")), (Some(2), vec!["9: 9 9 3".into()]));
    assert_eq!(
        unread(&run.json()),
        "a/template.yaml: Too many levels of symbolic links (os error 40)
b/main.tf: it is a link that leads nowhere
c/serverless.yml: it is outside the repository
pipe.template: it is not a file
stack.yaml: it can't be read: it is a link that leads nowhere
"
    );
}

#[test]
fn circles_of_links_and_endless_ignore_files_change_nothing() {
    let queue = "resource \"aws_sqs_queue\" \"q\" { visibility_timeout_seconds = length(fileset(\".\", \"**\")) }";
    let mut project = fifo(Project::sam(WORKER).with("main.tf", queue), ".ignore");
    project = link(project, ".gitignore", "/dev/zero");
    for start in ["", "src/", "cdk.out/assembly-"] {
        project = (0..5).fold(project, |it, number| link(it, &format!("{start}{number}"), "."));
    }
    let report = project.json();
    assert_eq!(
        (report.counts("Worker"), unread(&report)),
        (vec!["9: 9 9 3".into()], String::new())
    );
}

#[test]
fn ignore_files_hold_as_git_has_them() {
    let mut project = Project::empty()
        .with(".git/info/exclude", "private.yaml\n")
        .with(".gitignore", "\u{feff}*.out.yaml\r\n/app/built/\r\n")
        .with("app/.gitignore", "!kept.out.yaml\n")
        .with(".ignore", "hidden.yaml\n!shown.out.yaml\n")
        .with("app/module/.git", "gitdir: ../../.git/modules/module\n");
    for name in [
        "private",
        "a.out",
        "built/a",
        "hidden",
        "module/hidden",
        "kept.out",
        "shown.out",
        "module/a.out",
    ] {
        project = project.with(&format!("app/{name}.yaml"), format!("{QUEUE}  : ["));
    }
    let report = project.audit(&["app", "--format", "json"]).json();
    let read = Vec::from_iter(report.list("errors").iter().map(|it| plain(&it["file"])));
    assert_eq!(read, ["app/kept.out.yaml", "app/module/a.out.yaml", "app/shown.out.yaml"]);
}

#[test]
fn a_name_that_is_not_utf_8_is_listed() {
    let project = Project::sam(WORKER);
    let path = |name: &[u8]| project.path().join(OsStr::from_bytes(name));
    fs::create_dir(path(b"caf\xe9")).unwrap();
    fs::write(path(b"\xe9.yaml"), QUEUE).unwrap();
    fs::write(path(b"src/\xe9.png"), "").unwrap();
    let expected = "caf\u{fffd}: its name is not UTF-8\n\u{fffd}.yaml: its name is not UTF-8\n";
    assert_eq!(unread(&project.json()), expected);
}

#[test]
fn what_the_user_may_not_read_or_write_is_named() {
    let project = Project::sam(WORKER).with("stack.yaml", QUEUE).with("locked/a.yaml", QUEUE);
    let (folder, before) =
        (project.path(), fs::read(project.path().join("template.yaml")).unwrap());
    for (path, mode) in [("stack.yaml", 0), ("locked", 0), ("template.yaml", 0o444), (".", 0o777)] {
        fs::set_permissions(folder.join(path), Permissions::from_mode(mode)).unwrap();
    }
    // Root may read anything, and nobody else may reach a binary in root's home by its path.
    let is_root = fs::metadata(folder).unwrap().uid() == 0;
    let run = |line: &str| {
        let mut command = Command::new("/proc/self/fd/0");
        command.stdin(File::open(env!("CARGO_BIN_EXE_ninefold")).unwrap());
        if is_root {
            command.uid(65_534).gid(65_534);
        }
        finish(command.current_dir(folder).args(line.split(' ')))
    };
    let (audit, fix) = (run("audit --format json"), run("fix --write"));
    fs::set_permissions(folder.join("locked"), Permissions::from_mode(0o755)).unwrap();
    assert_eq!(
        unread(&audit.json()),
        "locked: this folder could not be listed: Permission denied (os error 13)
stack.yaml: it can't be read: Permission denied (os error 13)
"
    );
    assert!(
        fix.status == Some(2) && fix.stderr.contains("template.yaml: Permission denied"),
        "{fix:?}"
    );
    assert_eq!(fs::read(folder.join("template.yaml")).unwrap(), before);
}

#[test]
fn a_pipe_is_read_where_once_is_enough() {
    let project = Project::sam(WORKER);
    project.audit(&["--baseline", "known.json", "--update-baseline"]);
    let piped = |line: &str, input: &[u8]| {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(input).unwrap();
        drop(writer);
        finish(command(&project, line).stdin(reader))
    };
    let known = fs::read(project.path().join("known.json")).unwrap();
    let run = piped("audit --fail-on note --baseline /dev/stdin", &known);
    assert_eq!(run.status, Some(0), "{run:?}");
    assert_eq!(piped("audit --quotas /dev/stdin", b"{\"Quotas\": []}").status, Some(0));
    for line in ["audit", "fix --config", "audit --update-baseline --baseline"] {
        let run = piped(&format!("{line} /dev/stdin"), b"");
        assert!(run.status == Some(2) && run.stderr.contains("it is a pipe"), "{run:?}");
    }
    assert!(project.audit(&["--quotas", "/dev/zero"]).stderr.contains("32 MiB"));
}

#[test]
fn a_closed_pipe_is_no_error_and_a_full_disk_is() {
    let project = Project::sam(WORKER);
    for line in COMMANDS.into_iter().chain(["audit --color always", "explain", "completions bash"])
    {
        let (_, closed) = std::io::pipe().unwrap();
        let run = finish(command(&project, line).stdout(closed));
        assert_eq!((run.status, &*run.stderr), (Some(0), ""), "{line}");
        let full = || Stdio::from(File::create("/dev/full").unwrap());
        let run = finish(command(&project, line).stdout(full()));
        assert!(run.status == Some(2) && run.stderr.contains("No space left"), "{line}: {run:?}");
        assert_eq!(finish(command(&project, line).stdout(full()).stderr(full())).status, Some(2));
    }
}
