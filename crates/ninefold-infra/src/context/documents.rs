//! What a resource keeps outside its template: code, a state machine, an OpenAPI document.

use std::cell::RefCell;

use camino::{Utf8Path, Utf8PathBuf};
use foldhash::HashMap;
use ninefold_syntax::{Files, Node, Source, SyntaxError, parse_document};

use crate::cdk::Assemblies;
use crate::evaluate::{Property, Resource, quote_bare_placeholders};
use crate::remarks::{Remarks, syntax_problem};
use crate::template::{Unreadable, local_path, read_source};

pub(crate) struct Documents<'a> {
    pub(crate) files: &'a Files,
    assemblies: &'a Assemblies<'a>,
    remarks: &'a Remarks,
    parsed: RefCell<HashMap<Utf8PathBuf, Result<Node, Unreadable>>>,
    /// For each folder, its files by their paths in lower case.
    listings: RefCell<HashMap<Utf8PathBuf, HashMap<String, Utf8PathBuf>>>,
}

impl<'a> Documents<'a> {
    pub(crate) fn new(
        files: &'a Files,
        assemblies: &'a Assemblies<'a>,
        remarks: &'a Remarks,
    ) -> Self {
        Self {
            files,
            assemblies,
            remarks,
            parsed: RefCell::default(),
            listings: RefCell::default(),
        }
    }

    /// The local path behind a path, an S3 URL, or a bucket and key. If there is none, where it is.
    pub(crate) fn locate(
        &self,
        owner: Resource<'_>,
        location: &Property<'_>,
    ) -> Result<Utf8PathBuf, &'static str> {
        let folder = owner.scope.template().folder();
        let key = match location.is_map() {
            true => location.get("S3Key").or(|| location.get("Key")).text(),
            false => location.text(),
        };
        if let Some(asset) = self.assemblies.asset(folder, owner.node(), key.as_deref()) {
            return Ok(asset);
        }
        match (location.settled(), key) {
            _ if location.is_map() => Err("S3"),
            (Some(written), _) => local_path(folder, &written).ok_or("S3"),
            (None, Some(text)) if text.starts_with("s3://") => Err("S3"),
            (None, Some(_)) => Err("a place that is known only at deployment"),
            (None, None) => Err("a place that the template does not name"),
        }
    }

    /// Parses the file at `location`, or says why not. `role` is what it is to its owner.
    pub(crate) fn read(
        &self,
        owner: Resource<'_>,
        location: &Property<'_>,
        role: &str,
    ) -> Option<Node> {
        let unread = |reason, remedy| self.remarks.unread(&owner.identity(), reason, remedy);
        match self.locate(owner, location).map(|path| self.parse(&path)) {
            Ok(Ok(root)) => {
                owner.scope.stack().budget.allow(root.span.range().len());
                return Some(root);
            }
            Ok(Err(Unreadable::Broken(problem))) => self.remarks.add_problem(problem),
            Ok(Err(Unreadable::Absent(why))) => unread(format!("its {role} {why}"), None),
            Err(place) => unread(format!("its {role} is in {place}"), Some("give a local path")),
        }
        None
    }

    /// The text of a local file that is not parsed, such as a resolver.
    pub(crate) fn text(&self, owner: Resource<'_>, location: &Property<'_>) -> Option<Source> {
        let source = self.files.read(&self.locate(owner, location).ok()?).ok()?;
        // Searching text is far cheaper than evaluating it.
        owner.scope.stack().budget.spend(source.text().len() / 64);
        Some(source)
    }

    /// A name in the wrong case deploys from macOS and Windows, and should audit the same anywhere.
    fn in_any_case(&self, path: &Utf8Path) -> Utf8PathBuf {
        let Some(folder) = path.parent().filter(|_| !self.files.is_file(path)) else {
            return path.to_owned();
        };
        let lower_case = |path: &Utf8Path| path.as_str().to_ascii_lowercase();
        let list = || self.files.list(folder).into_iter().map(|it| (lower_case(&it), it)).collect();
        let mut listings = self.listings.borrow_mut();
        let listing = listings.entry(folder.to_owned()).or_insert_with(list);
        listing.get(&lower_case(path)).map_or(path, Utf8PathBuf::as_path).to_owned()
    }

    fn parse(&self, path: &Utf8Path) -> Result<Node, Unreadable> {
        let parse = || {
            parse_with_placeholders(&read_source(self.files, &self.in_any_case(path))?)
                .map_err(|error| Unreadable::Broken(syntax_problem(error)))
        };
        self.parsed.borrow_mut().entry(path.to_owned()).or_insert_with(parse).clone()
    }
}

/// Parses a document that is valid only once its `${placeholders}` have been replaced.
pub(crate) fn parse_with_placeholders(source: &Source) -> Result<Node, SyntaxError> {
    let quoted = quote_bare_placeholders(source.text());
    if quoted.len() == source.text().len() || !quoted.trim_start().starts_with('{') {
        return parse_document(source);
    }
    parse_document(&Source::embedded(quoted, &source.span(0..source.text().len())))
        .or_else(|_| parse_document(source))
}
