//! pip's `requirements.txt`, with the files that it includes.

use camino::{Utf8Path, Utf8PathBuf};
use foldhash::HashSet;
use ninefold_syntax::{Source, Span, normalize};

use super::requirement::Requirement;
use crate::project::Repository;

/// Far more files than real includes reach. Links can give one file endless names.
const MOST_FILES: usize = 256;

#[derive(Default)]
pub(super) struct RequirementsFile {
    pub requirements: Vec<Requirement>,
    /// These narrow a package's version without asking for it.
    pub constraints: Vec<Requirement>,
}

impl RequirementsFile {
    pub(super) fn read(repository: &Repository, folder: &Utf8Path) -> Self {
        let mut file = Self::default();
        let mut pending: Vec<(Utf8PathBuf, bool)> = vec![(folder.join("requirements.txt"), false)];
        let mut seen = HashSet::default();
        while let Some((path, constrains)) = pending.pop().filter(|_| seen.len() < MOST_FILES) {
            let is_new = seen.insert((path.clone(), constrains));
            let Some(source) = is_new.then(|| repository.read(&path)).flatten() else { continue };
            for (line, span) in logical_lines(&source) {
                let beside = |name: &str| normalize(&path.with_file_name("").join(name));
                if let Some(name) = option(&line, "-r", "--requirement") {
                    pending.push((beside(name), constrains));
                } else if let Some(name) = option(&line, "-c", "--constraint") {
                    pending.push((beside(name), true));
                } else if let Some(text) = option(&line, "-e", "--editable").or(requirement(&line))
                {
                    let list =
                        if constrains { &mut file.constraints } else { &mut file.requirements };
                    list.push(Requirement::parse(text, span, folder));
                }
            }
        }
        file
    }
}

/// Lines without comments, joined where they end in a backslash, each with the span of its start.
fn logical_lines(source: &Source) -> Vec<(String, Span)> {
    let mut lines: Vec<(String, Span)> = Vec::new();
    let mut continues = false;
    for (index, line) in source.text().lines().enumerate() {
        let mut hashes = line.match_indices('#').map(|(at, _)| &line[..at]);
        let code = hashes.find(|before| before.is_empty() || before.ends_with([' ', '\t']));
        let code = code.unwrap_or(line).trim_end();
        let text = code.trim_end_matches('\\');
        match lines.last_mut().filter(|_| continues) {
            Some((joined, _)) => joined.push_str(text),
            None if text.is_empty() => continue,
            None => lines
                .push((text.trim_start().to_owned(), source.span(source.line_range(index + 1)))),
        }
        continues = text.len() < code.len();
    }
    lines
}

fn option<'l>(line: &'l str, short: &str, long: &str) -> Option<&'l str> {
    let value = line.strip_prefix(long).or(line.strip_prefix(short))?;
    Some(value.trim_matches([' ', '\t', '=', '"', '\'']))
}

/// The line without options such as `--hash`, unless it is only an option.
fn requirement(line: &str) -> Option<&str> {
    let mut dashes = line.match_indices("--").map(|(at, _)| &line[..at]);
    let text = dashes.find(|before| before.ends_with([' ', '\t'])).unwrap_or(line);
    (!text.starts_with('-')).then_some(text)
}
