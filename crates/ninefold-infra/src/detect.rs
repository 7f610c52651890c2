//! Tells templates from the other YAML and JSON in a repository, even when they do not parse.

use camino::Utf8Path;
use memchr::memmem;
use ninefold_model::{Gap, Problem};
use ninefold_syntax::{Files, Node, ReadError, Source, parse_document};

use crate::remarks::{gap_in_file, read_problem, syntax_problem};
use crate::serverless::is_program;
use crate::template::{Template, is_macro_key, unrendered};
use crate::terraform::{is_module_file, is_plan, is_values_file};

const EXTENSIONS: &[&str] = &["yaml", "yml", "json", "template", "cfn", "cft", "cform", "sam"];
const NEVER_TEMPLATES: &[&str] = &[
    "cdk.context.json",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "package.json",
    "pnpm-lock.yaml",
    "tree.json",
    "tsconfig.json",
];
const VERSION_KEY: &str = "AWSTemplateFormatVersion";

/// Whether a file is worth opening, going by its name alone.
pub fn may_hold_template(path: &Utf8Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
        && path.file_name().is_some_and(|name| !NEVER_TEMPLATES.contains(&name))
        || is_program(path)
        || is_module_file(path)
}

pub(crate) enum Detected {
    Template(Box<Template>),
    /// What `terraform show -json` prints.
    Plan(Source),
    Broken(Problem),
    /// It may be no template, or is the input of a templating tool and not meant to parse.
    Unread(Gap),
}

/// `None` if the file is something else.
pub(crate) fn detect(files: &Files, path: &Utf8Path) -> Option<Detected> {
    if is_program(path) || is_module_file(path) || is_values_file(path) {
        return None;
    }
    let source = match files.read(path) {
        Ok(source) => source,
        Err(error) => return unreadable(files, path, &error),
    };
    if is_plan(&source) {
        return Some(Detected::Plan(source));
    }
    let text = source.text();
    if !has_keywords(text) || is_serverless_fragment(text) {
        return None;
    }
    match parse_document(&source) {
        Ok(root) => declares_resources(&root).then(|| match Template::new(files, root) {
            Ok(template) => Detected::Template(Box::new(template)),
            Err(problem) => Detected::Broken(problem),
        }),
        Err(_) if !has_template_outline(text) => None,
        Err(error) => Some(match unrendered(&error) {
            Some(gap) => Detected::Unread(gap),
            None => Detected::Broken(syntax_problem(error)),
        }),
    }
}

/// A file whose name says that it is infrastructure is a problem. Any other might be, so it is listed.
fn unreadable(files: &Files, path: &Utf8Path, error: &ReadError) -> Option<Detected> {
    let is_named_as_one = path.file_name().is_some_and(|name| name.contains("template"))
        || path.file_stem() == Some("serverless");
    let message = match error {
        ReadError::NotAFile if files.is_folder(path) => return None,
        ReadError::TooLarge if !is_named_as_one => {
            let is_template = files.opening(path).is_ok_and(|text| has_template_outline(&text));
            return is_template.then(|| Detected::Broken(read_problem(files, path, error)));
        }
        _ if is_named_as_one => return Some(Detected::Broken(read_problem(files, path, error))),
        _ => format!("it can't be read: {error}"),
    };
    let span = Source::in_memory(&files.show(path), "").span(0..0);
    Some(Detected::Unread(gap_in_file(&span, message, None)))
}

fn has_any(text: &str, needles: &[&str]) -> bool {
    needles.iter().any(|needle| memmem::find(text.as_bytes(), needle.as_bytes()).is_some())
}

fn has_keywords(text: &str) -> bool {
    has_any(text, &[VERSION_KEY, "AWS::Serverless", "AWS::Include"])
        || has_any(text, &["Resources"]) && has_any(text, &["AWS::", "Custom::"])
}

/// The Serverless Framework's variables mark a file that means nothing without its service.
fn is_serverless_fragment(text: &str) -> bool {
    !has_any(text, &[VERSION_KEY]) && has_any(text, &["${self:", "${opt:", "${sls:"])
}

fn declares_resources(root: &Node) -> bool {
    let Some(resources) = root.get("Resources") else {
        return root.get("Fn::Transform").is_some() && root.get(VERSION_KEY).is_some();
    };
    let is_typed = |node: &Node| {
        node.get("Type").and_then(Node::as_str).is_some_and(|name| name.contains("::"))
    };
    root.get(VERSION_KEY).or(root.get("Transform")).is_some()
        || resources.tag.is_some()
        || resources
            .entries()
            .iter()
            .any(|entry| is_macro_key(&entry.key) || is_typed(&entry.value))
}

/// Whether text that does not parse has a template's keys at its top level.
fn has_template_outline(text: &str) -> bool {
    // A stray comment may stand above the opening brace.
    let opens_json = |line: &str| line.starts_with('{') && !line.starts_with("{{");
    let is_json = text.trim_start().lines().any(opens_json);
    let opens_json_map = |rest: &str| {
        rest.trim_start().strip_prefix(':').is_some_and(|rest| rest.trim_start().starts_with('{'))
    };
    let as_json = || {
        has_any(text, &["\"AWSTemplateFormatVersion\""])
            || text.split("\"Resources\"").skip(1).any(opens_json_map)
    };
    let keys = ["Resources:", "AWSTemplateFormatVersion:", "Transform: AWS::"];
    let as_yaml = || text.lines().any(|line| keys.iter().any(|key| line.starts_with(key)));
    has_keywords(text) && (is_json && as_json() || as_yaml())
}
