//! The release of a gem that a function ships: vendored, locked, or only named in a Gemfile.

use camino::Utf8Path;
use ninefold_model::Version;
use ninefold_syntax::{Source, Span};

use super::Shipment;
use super::bounds::{Bounds, Declared};
use crate::project::Repository;

const MANIFESTS: [[&str; 2]; 2] = [["Gemfile", "Gemfile.lock"], ["gems.rb", "gems.locked"]];

/// The folders that hold a folder of installed gems for each release of Ruby.
const INSTALLED: [&str; 2] = ["vendor/bundle/ruby", "ruby/gems"];

pub(super) fn find(shipment: Shipment<'_>, gem: &str) -> Option<Declared> {
    let Shipment { repository, layout, .. } = shipment;
    let deployed = layout.root.iter().chain(&layout.layers).map(|folder| folder.as_path());
    let has_manifest = |folder: &&Utf8Path| {
        MANIFESTS.iter().flatten().any(|name| repository.is_file(&folder.join(name)))
    };
    // The nearest Gemfile decides, even if it leaves the gem to the runtime.
    let above = layout.folders_above(repository);
    let nearest = layout.root.as_deref().into_iter().chain(above).find(has_manifest);
    let in_folder =
        |folder| installed(repository, folder, gem).or_else(|| listed(repository, folder, gem));
    deployed.chain(nearest).find_map(in_folder)
}

fn version(text: &str) -> Option<Version> {
    let mut parts = text.split('.').map(|part| part.parse().ok());
    Some(Version(parts.next()??, parts.next()??, parts.next().flatten().unwrap_or(0)))
}

fn installed(repository: &Repository, folder: &Utf8Path, gem: &str) -> Option<Declared> {
    let mut copies = Vec::new();
    for holder in INSTALLED.map(|holder| folder.join(holder)) {
        for ruby in repository.names_in(&holder).iter() {
            let gems = holder.join(ruby).join("gems");
            copies.extend(repository.names_in(&gems).iter().filter_map(|name| {
                Some((version(name.strip_prefix(gem)?.strip_prefix('-')?)?, gems.join(name)))
            }));
        }
    }
    let (version, path) = copies.into_iter().max()?;
    let span = Source::in_memory(&repository.files.show(&path), "").span(0..0);
    Some(Declared { bounds: Bounds::exactly(version), span })
}

fn listed(repository: &Repository, folder: &Utf8Path, gem: &str) -> Option<Declared> {
    MANIFESTS.iter().find_map(|[manifest, lock]| {
        let manifest = repository.read(&folder.join(manifest));
        let uses = manifest.as_ref().map(sdk_gems).unwrap_or_default();
        let shipped = uses.iter().find(|(_, is_shipped)| *is_shipped).map(|(span, _)| span.clone());
        if !uses.is_empty() && shipped.is_none() {
            return None;
        }
        let Some(lock) = repository.read(&folder.join(lock)) else {
            return shipped.map(|span| Declared { bounds: Bounds::ANY, span });
        };
        // A gem's own line is indented by four, and its requirements by six.
        let opening = format!("    {gem} (");
        lines(&lock).find_map(|(line, span)| {
            let version = version(line.strip_prefix(&opening)?.strip_suffix(')')?)?;
            Some(Declared { bounds: Bounds::exactly(version), span })
        })
    })
}

/// Each line, and where its words are.
fn lines(source: &Source) -> impl Iterator<Item = (&str, Span)> {
    source.text().split_inclusive('\n').scan(0, move |start, whole| {
        let (line, at) = (whole.trim_end(), *start);
        *start += whole.len();
        Some((line, source.span(at + line.len() - line.trim_start().len()..at + line.len())))
    })
}

/// The Gemfile's lines for the SDK's gems, and whether each is for more than development and tests.
fn sdk_gems(gemfile: &Source) -> Vec<(Span, bool)> {
    let is_for_development = |groups: &str| {
        let mut names = groups.split(|c: char| !c.is_ascii_alphabetic());
        let is_named = names.clone().any(|name| matches!(name, "development" | "test"));
        is_named && !names.any(|name| matches!(name, "default" | "production"))
    };
    let (mut found, mut blocks) = (Vec::new(), Vec::new());
    for (line, span) in lines(gemfile) {
        let line = line.split('#').next().unwrap_or(line).trim();
        if line.ends_with(" do") || line.starts_with("if ") || line.starts_with("unless ") {
            let is_inside = blocks.last() == Some(&true);
            blocks.push(is_inside || line.starts_with("group") && is_for_development(line));
        } else if line == "end" {
            blocks.pop();
        } else if line.starts_with("gem") && line.contains("aws-sdk") {
            let is_own = line.split_once("group").is_some_and(|(_, it)| is_for_development(it));
            found.push((span, !is_own && blocks.last() != Some(&true)));
        }
    }
    found
}
