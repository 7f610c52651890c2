//! A template's sections, and the macros that rewrite it before anything is evaluated.

mod call;
mod for_each;
mod growth;
mod include;
mod location;
mod lowered;
mod packaged;
mod unrendered;

use std::sync::{Arc, OnceLock};

use camino::{Utf8Path, Utf8PathBuf};
use foldhash::HashMap;
use ninefold_model::{Format, Gap, Problem};
use ninefold_syntax::{Entry, Files, Node, Source, Span, Value};

pub(crate) use self::call::{Call, is_macro_key};
pub(crate) use self::for_each::{expand_loops, loop_body};
pub(crate) use self::growth::Growth;
pub(crate) use self::location::{Unreadable, local_path, read_document, read_source};
pub(crate) use self::lowered::{DEPLOYED_NAME, IN_REGISTRY_MODULE, Lowered, READS_TABLE, Service};
pub(crate) use self::packaged::{is_packaged, without_packaged_copies};
pub(crate) use self::unrendered::unrendered;
use crate::remarks::{gap_in_file, problem};

/// Transforms that are modelled, or that change nothing that is read here.
const KNOWN_TRANSFORMS: &[&str] =
    &["AWS::Serverless", "AWS::LanguageExtensions", "AWS::SecretsManager", "AWS::CodeDeploy"];

pub(crate) struct Template {
    source: Source,
    root: Node,
    /// No macro or reader has rewritten `root`.
    is_as_written: bool,
    pub(crate) parameters: Section,
    pub(crate) mappings: Section,
    pub(crate) conditions: Section,
    pub(crate) globals: Section,
    pub(crate) resources: Section,
    pub(crate) outputs: Section,
    /// Roughly its bytes, once macros have run.
    pub(crate) size: usize,
    pub(crate) has_loops: bool,
    pub(crate) includes: Vec<Utf8PathBuf>,
    pub(crate) gaps: Vec<Gap>,
    /// What it was lowered from.
    pub(crate) format: Format,
    /// The markers that lowering left in its texts, without `${}`, and why each is not a value.
    pub(crate) unknowns: Vec<(Box<str>, Arc<str>)>,
    pub(crate) service: Option<Arc<Service>>,
}

impl Template {
    /// Indexes a parsed file, with its local includes in place.
    pub(crate) fn new(files: &Files, root: Node) -> Result<Self, Problem> {
        let source = root.span.source().clone();
        let mut template = Self::index(source.clone(), root, source.text().len());
        if contains(&source, "Fn::Transform") || contains(&source, "!Transform") {
            template = include::expand_includes(files, &template)?;
        } else {
            template.is_as_written = true;
        }
        template.has_loops |= contains(&source, for_each::PREFIX);
        template.is_as_written &= !template.has_loops;
        if let Some(resources) = template.root.get("Resources")
            && matches!(resources.value, Value::List(_) | Value::Scalar(_))
            && resources.tag.is_none()
        {
            return Err(problem(&resources.span, "`Resources` is not a map"));
        }
        let unknown_transforms = template.unknown_transforms();
        template.gaps.extend(unknown_transforms);
        Ok(template)
    }

    /// As [`Self::new`], for a tree of `size` that is put together from several files.
    pub(crate) fn lowered(files: &Files, root: Node, size: usize) -> Result<Self, Problem> {
        let mut template = Self::new(files, root)?;
        (template.size, template.is_as_written) = (template.size.max(size), false);
        template.has_loops |= template.resources.entries().iter().any(|it| loop_body(it).is_some());
        Ok(template)
    }

    /// The template that a macro makes of this one.
    fn rewritten(&self, root: Node, size: usize, gaps: Vec<Gap>) -> Self {
        let (format, unknowns, service) =
            (self.format, self.unknowns.clone(), self.service.clone());
        Self { gaps, format, unknowns, service, ..Self::index(self.source.clone(), root, size) }
    }

    fn index(source: Source, root: Node, size: usize) -> Self {
        let section = |name| Section::new(root.get(name));
        Self {
            parameters: section("Parameters"),
            mappings: section("Mappings"),
            conditions: section("Conditions"),
            globals: section("Globals"),
            resources: section("Resources"),
            outputs: section("Outputs"),
            size,
            has_loops: false,
            is_as_written: false,
            includes: Vec::new(),
            gaps: Vec::new(),
            format: Format::CloudFormation,
            unknowns: Vec::new(),
            service: None,
            source,
            root,
        }
    }

    fn unknown_transforms(&self) -> Vec<Gap> {
        let Some(declared) = self.root.get("Transform") else { return Vec::new() };
        let unknown = declared.items().iter().chain([declared]).filter_map(|transform| {
            let name = transform.get("Name").unwrap_or(transform).as_str()?;
            let is_known = KNOWN_TRANSFORMS.iter().any(|known| name.starts_with(known));
            (!is_known).then(|| macro_gap(name, &transform.span))
        });
        unknown.collect()
    }

    /// Its file's own tree.
    pub(crate) fn as_written(&self) -> Option<&Node> {
        self.is_as_written.then_some(&self.root)
    }

    pub(crate) fn path(&self) -> &Utf8Path {
        self.source.path()
    }

    /// The folder that its relative paths start from.
    pub(crate) fn folder(&self) -> &Utf8Path {
        self.path().parent().unwrap_or(self.path())
    }

    pub(crate) fn start(&self) -> Span {
        self.source.span(0..0)
    }
}

fn contains(source: &Source, needle: &str) -> bool {
    memchr::memmem::find(source.text().as_bytes(), needle.as_bytes()).is_some()
}

fn macro_gap(name: &str, span: &Span) -> Gap {
    let reason = format!("the macro {name} rewrites it at deployment");
    gap_in_file(span, reason, Some("audit the processed template"))
}

/// A map that may be large and is looked up often.
pub(crate) struct Section {
    entries: Arc<[Entry]>,
    positions: OnceLock<HashMap<Arc<str>, usize>>,
}

impl Section {
    fn new(node: Option<&Node>) -> Self {
        let entries = match node {
            Some(Node { value: Value::Map(entries), tag: None, .. }) => entries.clone(),
            _ => Arc::default(),
        };
        Self { entries, positions: OnceLock::new() }
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        const SCAN_UP_TO: usize = 32;
        if self.entries.len() <= SCAN_UP_TO {
            return self.entries.iter().position(|entry| &*entry.key == name);
        }
        let index = || self.entries.iter().map(|entry| entry.key.clone()).zip(0..).collect();
        self.positions.get_or_init(index).get(name).copied()
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Entry> {
        self.position(name).map(|at| &self.entries[at])
    }
}
