//! Tells a service's configuration from other files.

use camino::Utf8Path;
use ninefold_syntax::{Files, Node, parse_document};

use crate::remarks::{Remarks, gap_in_file, syntax_problem};
use crate::template::unrendered;

const PROGRAM_EXTENSIONS: [&str; 6] = ["ts", "js", "cts", "cjs", "mts", "mjs"];

/// Whether a file is named as a configuration that has to be run.
pub(crate) fn is_program(path: &Utf8Path) -> bool {
    let extension = |name: &&str| PROGRAM_EXTENSIONS.contains(name);
    let split = path.as_str().rsplit_once('.').filter(|(_, ending)| extension(ending));
    split.is_some() && path.file_stem() == Some("serverless")
}

/// `serverless.yml`, and the likes of `serverless.prod.yml` that `--config` takes.
pub(super) fn may_hold_service(path: &Utf8Path) -> bool {
    path.as_str().contains("serverless")
        && path.file_name().is_some_and(|name| name.contains("serverless"))
        && matches!(path.extension(), Some("yml" | "yaml" | "json"))
}

pub(super) fn service(files: &Files, path: &Utf8Path, remarks: &Remarks) -> Option<Node> {
    // One that can't be read is remarked on when it is tried as a template.
    let source = files.read(path).ok()?;
    let text = source.text();
    if !text.contains("provider") {
        return None;
    }
    let has_key = |key: &str| {
        text.contains(&format!("\"{key}\"")) || text.lines().any(|line| line.starts_with(key))
    };
    match parse_document(&source) {
        Ok(root) => return root.get("service").and(root.get("provider")).is_some().then_some(root),
        Err(error) if has_key("service") && has_key("provider") => match unrendered(&error) {
            Some(gap) => remarks.add_gap(gap),
            None => remarks.add_problem(syntax_problem(error)),
        },
        Err(_) => {}
    }
    None
}

pub(super) fn remark_on_program(files: &Files, path: &Utf8Path, remarks: &Remarks) {
    let Ok(source) = files.read(path) else { return };
    // A workspace's services often spread one shared base, which holds the provider.
    let has = |word: &&str| source.text().contains(word);
    if ["provider", "functions"].iter().any(has) && ["service", "export"].iter().all(has) {
        remarks.add_gap(gap_in_file(
            &source.span(0..0),
            "it is a program, which the audit does not run",
            Some("run `serverless print > serverless.printed.yml` beside it"),
        ));
    }
}
