//! Turns changes of setting into edits of the files that declare an application.

mod cdk;
mod cloudformation;
mod generated;
mod numbers;
mod serverless;
mod terraform;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use camino::{Utf8Path, Utf8PathBuf};
use foldhash::{HashMap, HashSet};
use ninefold_model::{
    App, AsyncSettings, Change, Format, FunctionId, Identity, Queue, Unwritten, fold,
};
use ninefold_syntax::{Edit, Files, Node, Patch, Source, Span};

use self::cloudformation::Template;
use self::generated::Author;
use self::terraform::Folder;

const ALARM_DESCRIPTION: &str = "Events have run out of retries and wait in this queue";
const ALIAS_IS_ELSEWHERE: &str =
    "the alias or version that is invoked is not declared by name beside the function";
const KAFKA_NEEDS_POLLERS: &str =
    "a Kafka mapping takes these settings only in provisioned mode, which is billed by the poller";

/// Writes nothing itself, and parses only the files that it is asked to change.
pub struct Writer<'a> {
    app: &'a App,
    files: &'a Files,
    trees: &'a [Node],
    root: &'a Utf8Path,
    authors: RefCell<HashMap<Utf8PathBuf, Author>>,
    templates: Parsed<Template>,
    modules: Parsed<Folder>,
    /// The declarations that stand for more than one resource, and for how many.
    repeated: OnceCell<HashMap<&'a Span, usize>>,
}

/// Each file or folder is parsed once, however many changes it gets.
struct Parsed<T>(RefCell<HashMap<Utf8PathBuf, Result<Rc<T>, Unwritten>>>);

/// The edits for some changes, as they are put together.
struct Draft<'w, 'a> {
    writer: &'w Writer<'a>,
    patch: Patch,
    hcl: terraform::Patch,
    edits: Vec<Edit>,
    /// Where the async settings are that these changes move to each alias.
    moved: HashMap<(FunctionId, &'w Option<String>), &'w Span>,
    is_for_all: bool,
}

type Written<T = ()> = Result<T, Unwritten>;

impl<'a> Writer<'a> {
    /// `root` is the repository.
    pub fn new(app: &'a App, files: &'a Files, trees: &'a [Node], root: &'a Utf8Path) -> Self {
        let (authors, templates, modules, repeated) = Default::default();
        Self { app, files, trees, root, authors, templates, modules, repeated }
    }

    /// The sorted edits that make all of the changes, or why one of them can't be written.
    pub fn edits<'c>(&self, changes: impl IntoIterator<Item = &'c Change>) -> Written<Vec<Edit>> {
        self.draft(Change::merged(changes), false)
    }

    /// As [`Self::edits`], but it also edits a Terraform block that has several instances. The
    /// caller must have found by [`Self::covers`] that they all need the same edits.
    pub fn edits_for_all<'c>(
        &self,
        changes: impl IntoIterator<Item = &'c Change>,
    ) -> Written<Vec<Edit>> {
        self.draft(Change::merged(changes), true)
    }

    /// Whether the changes are to every instance of each declaration that they touch.
    pub fn covers<'c>(&self, changes: impl IntoIterator<Item = &'c Change>) -> bool {
        let resources = changes.into_iter().filter_map(|change| change.resource(self.app));
        fold(resources, |it| &it.span).into_iter().all(|alike| {
            let instances: HashSet<_> = alike.iter().map(|it| instance(it)).collect();
            instances.len() >= self.instances(alike[0])
        })
    }

    fn instances(&self, resource: &Identity) -> usize {
        self.repeated.get_or_init(|| repeated(self.app)).get(&resource.span).copied().unwrap_or(1)
    }

    fn draft(&self, changes: Vec<Change>, is_for_all: bool) -> Written<Vec<Edit>> {
        if changes.iter().any(|change| self.is_for_cdk(change)) {
            let reason = "the CDK writes this template, so set these props in the app".to_owned();
            return Err(Unwritten { reason, steps: cdk::props(self.app, &changes) });
        }
        let moved = changes.iter().filter_map(|change| match change {
            Change::Qualifier { function, settings, to } => Some(((*function, to), settings)),
            _ => None,
        });
        let mut draft = Draft {
            writer: self,
            patch: Patch::default(),
            hcl: terraform::Patch::default(),
            edits: Vec::new(),
            moved: moved.collect(),
            is_for_all,
        };
        if let Err(why) = changes.iter().try_for_each(|change| draft.write(change)) {
            let steps = changes.iter().map(|change| change.describe(self.app)).collect();
            return Err(Unwritten { steps, ..why });
        }
        let mut edits = draft.patch.into_edits();
        edits.extend(draft.hcl.into_edits());
        edits.append(&mut draft.edits);
        Edit::sort(&mut edits);
        // A pipe's two stages are two triggers with one set of settings.
        edits.dedup_by(|a, b| a.span == b.span && !a.span.range().is_empty());
        Ok(edits)
    }

    /// Whether it is to be made in a CDK app's own code.
    pub fn is_for_cdk(&self, change: &Change) -> bool {
        change.resource(self.app).is_some_and(|resource| {
            resource.construct_path.is_some() || self.author(resource.span.source()) == Author::Cdk
        })
    }

    /// Any file of YAML or JSON.
    fn template(&self, source: &Source) -> Written<Rc<Template>> {
        let is_its = |tree: &&Node| tree.span.source().path().as_str() == source.path().as_str();
        self.templates.get(source.path(), || Template::of(source, self.trees.iter().find(is_its)))
    }

    fn author(&self, source: &Source) -> Author {
        let mut authors = self.authors.borrow_mut();
        *authors.entry(source.path().to_owned()).or_insert_with(|| Author::of(source, self.root))
    }

    /// Fails unless a person wrote the file, and it can be written back as it was read.
    fn check_file(&self, source: &Source) -> Written {
        let why = match self.author(source) {
            Author::Person => return Ok(()),
            Author::Cdk | Author::Tool => {
                "is generated or installed, so change what it is made from"
            }
            Author::Unreadable => "is not valid UTF-8",
            Author::Ragged => "has a carriage return with no line feed after it",
        };
        Err(Unwritten::because(format!("{} {why}", source.shown_as())))
    }
}

impl<T> Default for Parsed<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T> Parsed<T> {
    fn get(&self, path: &Utf8Path, parse: impl FnOnce() -> Written<T>) -> Written<Rc<T>> {
        let mut all = self.0.borrow_mut();
        all.entry(path.to_owned()).or_insert_with(|| parse().map(Rc::new)).clone()
    }
}

impl<'a> Draft<'_, 'a> {
    fn write(&mut self, change: &Change) -> Written {
        let resource = change.resource(self.writer.app);
        resource.map_or(Ok(()), |it| self.check(it))?;
        match (change, resource) {
            (Change::Literal { at, value, .. }, _) => self.number(at, *value),
            (Change::Retrier { at, count, retries, .. }, _) => {
                self.retrier(at, count.as_ref(), *retries)
            }
            (_, None) => Ok(()),
            (_, Some(resource)) => match resource.format {
                Format::CloudFormation => self.in_template(change),
                Format::Serverless | Format::Lift => self.in_service(change, resource),
                Format::Terraform | Format::RegistryModule => self.in_module(change, resource),
            },
        }
    }

    /// Fails unless a declaration may be edited, and the edit suits all that it stands for.
    fn check(&self, resource: &Identity) -> Written {
        self.writer.check_file(resource.span.source())?;
        if self.writer.instances(resource) == 1 || self.is_for_all && resource.format.is_terraform()
        {
            return Ok(());
        }
        let unlike =
            if resource.format.is_terraform() { ", and no one edit suits them all" } else { "" };
        Err(Unwritten::because(format!(
            "the declaration at {} is shared by more than one resource{unlike}",
            resource.span
        )))
    }

    /// The settings that will cover an alias, or `$LATEST`, once the changes are made.
    fn async_settings(
        &self,
        id: FunctionId,
        qualifier: &Option<String>,
    ) -> Option<&'a AsyncSettings> {
        let function = &self.writer.app.functions[id.0];
        match self.moved.get(&(id, qualifier)) {
            Some(&span) => function.async_settings.iter().find(|it| it.span == *span),
            None => function.async_settings_for(qualifier.as_deref()),
        }
    }
}

fn repeated(app: &App) -> HashMap<&Span, usize> {
    // One Lift construct declares a queue and its dead-letter queue.
    let queues =
        app.queues.iter().filter(|it| it.identity.format != Format::Lift || !it.holds_failures);
    let identities = (app.functions.iter().map(|it| ("function", &it.identity)))
        .chain(queues.map(|it| ("queue", &it.identity)))
        .chain(app.workflows.iter().map(|it| ("workflow", &it.identity)))
        .chain(app.triggers.iter().map(|it| ("trigger", &it.identity)));
    let count = |alike: Vec<(_, &Identity)>| {
        HashSet::from_iter(alike.iter().map(|(_, it)| instance(it))).len()
    };
    let declarations = fold(identities, |&(kind, it)| (kind, &it.span)).into_iter();
    declarations.map(|alike| (&alike[0].1.span, count(alike))).filter(|it| it.1 > 1).collect()
}

/// What tells apart the resources that one declaration stands for.
fn instance(identity: &Identity) -> (usize, &str) {
    match identity.format {
        Format::RegistryModule => (identity.stack, terraform::call_in(&identity.name)),
        _ => (identity.stack, &identity.name),
    }
}

/// A dead-letter queue must be of its source's type.
fn is_fifo(queue: &Queue) -> Written<bool> {
    let why =
        "whether the queue is FIFO is settled at deployment, and its dead-letter queue must match";
    queue.inbox.fifo_if_known().ok_or_else(|| Unwritten::because(why))
}

fn role_is_elsewhere(sender: &str) -> String {
    format!(
        "the role of {sender} is not declared beside it, so it can't be given leave to send to a new queue"
    )
}

/// The first of `Name`, `Name2` and so on that is free.
fn fresh_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{wanted}{number}"));
    let mut names = std::iter::once(wanted.to_owned()).chain(numbered);
    names.find(|name| !is_taken(name)).unwrap_or_default()
}
