//! The release of a Java SDK, from Maven's and Gradle's files. All of an SDK's modules share one.

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_syntax::{Source, normalize};

use super::bounds::{Bounds, Declared, parse_version};
use super::{Known, Shipment, entries_at, text_at};
use crate::project::Repository;
use crate::project::xml::{Element, elements, expanded};

/// `package` is a group, or a group and the start of its artifacts' names, joined by a colon.
pub(super) fn find(shipment: Shipment<'_>, package: &str) -> Option<Declared> {
    let (repository, home) = (shipment.repository, shipment.layout.root.as_deref()?);
    let (group, start) = package.split_once(':').unwrap_or((package, ""));
    let is_wanted = |module: &str| {
        module.split_once(':').is_some_and(|(own, name)| own == group && name.starts_with(start))
    };
    repository.known::<Known>().builds.get(&(home.to_owned(), package.to_owned()), || {
        let above: Vec<_> = repository.files.ancestors(home).collect();
        let pom = above.iter().map(|it| it.join("pom.xml")).find(|it| repository.is_file(it));
        pom.and_then(|pom| in_maven(repository, pom, &is_wanted))
            .or_else(|| in_gradle(repository, &above, &is_wanted))
    })
}

fn in_maven(
    repository: &Repository,
    pom: Utf8PathBuf,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Option<Declared> {
    const MOST_PARENTS: usize = 8;
    let (mut all, mut next) = (Vec::<Element>::new(), Some(pom));
    for _ in 0..MOST_PARENTS {
        let Some(pom) = next.take() else { break };
        let own = elements(repository, &pom);
        next = own.iter().find(|it| it.name == "parent").and_then(|parent| {
            let path =
                normalize(&pom.parent()?.join(parent.get("relativepath").map_or("..", |it| it.0)));
            Some(if repository.is_folder(&path) { path.join("pom.xml") } else { path })
        });
        all.extend(own);
    }
    let property =
        |name: &str| all.iter().find(|it| it.parent == "properties" && it.name == name)?.get("");
    let mut used = all.iter().filter(|it| {
        it.name == "dependency"
            && it.text("scope") != "test"
            && is_wanted(&format!("{}:{}", it.text("groupid"), it.text("artifactid")))
    });
    let (text, span) = expanded(used.find_map(|it| it.get("version"))?, &property);
    Some(Declared { bounds: bounds_of(text), span: span.clone() })
}

/// A release, a range such as `[2.20,3)`, or a series such as `2.+`.
pub(super) fn bounds_of(text: &str) -> Bounds {
    let inner = text.trim_matches(['[', ']', '(', ')']);
    if let Some((low, high)) = inner.split_once(',') {
        let clause = |operator: &str, end: &str| {
            (!end.trim().is_empty()).then(|| format!("{operator}{}", end.trim()))
        };
        let clauses = [
            clause(if text.starts_with('(') { ">" } else { ">=" }, low),
            clause(if text.ends_with(')') { "<" } else { "<=" }, high),
        ];
        return Bounds::pep440(&clauses.into_iter().flatten().collect::<Vec<_>>().join(","))
            .unwrap_or(Bounds::ANY);
    }
    match inner.strip_suffix(['+', '*']) {
        Some(series) => Bounds::pep440(&format!("=={series}*")),
        None => parse_version(inner).map(Bounds::exactly),
    }
    .unwrap_or(Bounds::ANY)
}

fn in_gradle(
    repository: &Repository,
    above: &[&Utf8Path],
    is_wanted: &dyn Fn(&str) -> bool,
) -> Option<Declared> {
    let names = ["gradle.lockfile", "build.gradle", "build.gradle.kts", "gradle.properties"];
    let paths = above.iter().flat_map(|folder| names.map(|name| folder.join(name)));
    let scripts: Vec<_> = paths.filter_map(|path| repository.read(&path)).collect();
    let in_scripts = scripts.iter().find_map(|script| {
        lines(script).find_map(|(offset, line)| {
            let words = words(offset, line);
            let at = words
                .windows(2)
                .position(|pair| is_wanted(&format!("{}:{}", pair[0].1, pair[1].1)))?;
            let &(offset, version) =
                words.get(at + 2).filter(|_| !line.trim_start().starts_with("test"))?;
            match version.starts_with(|c: char| c.is_ascii_digit()) {
                true => Some(Declared {
                    bounds: bounds_of(version),
                    span: script.span(offset..offset + version.len()),
                }),
                false => variable(&scripts, version.rsplit('.').next()?),
            }
        })
    });
    in_scripts.or_else(|| {
        above.iter().find_map(|folder| {
            in_catalog(repository, &folder.join("gradle/libs.versions.toml"), is_wanted)
        })
    })
}

/// A script's lines that are no comments, with their offsets.
fn lines(script: &Source) -> impl Iterator<Item = (usize, &str)> {
    let ends = script
        .text()
        .split_inclusive('\n')
        .scan(0, |offset, line| Some((std::mem::replace(offset, *offset + line.len()), line)));
    ends.filter(|(_, line)| !line.trim_start().starts_with(['/', '*', '#']))
}

/// The names and numbers on a line, with their offsets, whichever notation joins them.
fn words(offset: usize, line: &str) -> Vec<(usize, &str)> {
    let is_gap = |c: char| !c.is_alphanumeric() && !"._-+".contains(c);
    let pieces = line.split_inclusive(is_gap).scan(offset, |at, piece| {
        Some((std::mem::replace(at, *at + piece.len()), piece.trim_end_matches(is_gap)))
    });
    let is_filler = |word: &str| {
        matches!(
            word,
            "" | "group" | "name" | "version" | "property" | "findProperty" | "project.property"
        )
    };
    pieces.filter(|(_, word)| !is_filler(word)).collect()
}

fn variable(scripts: &[Source], name: &str) -> Option<Declared> {
    scripts.iter().find_map(|script| {
        lines(script).find_map(|(offset, line)| {
            let words = words(offset, line);
            let is_it = |pair: &&[(usize, &str)]| {
                pair[0].1.rsplit('.').next() == Some(name)
                    && pair[1].1.starts_with(|c: char| c.is_ascii_digit())
            };
            let (offset, version) = words.windows(2).find(is_it)?[1];
            Some(Declared {
                bounds: bounds_of(version),
                span: script.span(offset..offset + version.len()),
            })
        })
    })
}

fn in_catalog(
    repository: &Repository,
    path: &Utf8Path,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Option<Declared> {
    let catalog = repository.document(path)?;
    entries_at(&catalog, "libraries").iter().find_map(|entry| {
        let library = &entry.value;
        if let Some((module, version)) = library.as_str().and_then(|it| it.rsplit_once(':')) {
            return is_wanted(module)
                .then(|| Declared { bounds: bounds_of(version), span: library.span.clone() });
        }
        let apart =
            || Some(format!("{}:{}", text_at(library, "group")?, text_at(library, "name")?));
        text_at(library, "module").map(str::to_owned).or_else(apart).filter(|it| is_wanted(it))?;
        let version = match text_at(library, "version.ref") {
            Some(name) => catalog.get("versions")?.get(name)?,
            None => library.get("version")?,
        };
        let version =
            ["strictly", "require"].iter().find_map(|it| version.get(it)).unwrap_or(version);
        Some(Declared { bounds: bounds_of(version.as_str()?), span: version.span.clone() })
    })
}
