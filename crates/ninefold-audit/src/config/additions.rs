//! Adds to the app what the configuration says of it.

use std::collections::BTreeMap;
use std::time::Duration;

use ninefold_model::{
    App, Code, Function, FunctionId, Gap, GapKind, Given, Host, Identity, Invocation, Poller,
    Polling, Program, QueueId, Sender, Target, Text, Trigger,
};
use ninefold_syntax::Span;

use super::Config;
use super::file::{Caller, Link, LinkKind, Name, Placed, Worker};
use crate::names::{self, Miss, Named};
use crate::scope::Scope;
use crate::values::Positive;
use crate::{Error, remedies};

const NOT_AUDITED: &str = "it is in none of the templates that were read, so its entry is unused";

pub(crate) struct Additions<'a> {
    pub(super) config: &'a Config,
    scope: &'a Scope,
    /// Every template below the configuration was read, so a name that none has is a mistake.
    is_whole: bool,
    read_containers: Vec<Span>,
    pub(crate) gaps: Vec<Gap>,
}

impl<'a> Additions<'a> {
    pub(crate) fn new(config: &'a Config, scope: &'a Scope, read_all_found: bool) -> Self {
        let is_whole = read_all_found && scope.covers(config.folder());
        Self { config, scope, is_whole, read_containers: Vec::new(), gaps: Vec::new() }
    }

    /// Objects to the configuration's variables among those that no template declares.
    pub(crate) fn check_variables(&mut self, undeclared: &[String]) -> Result<(), Error> {
        let names = self.config.file.variables.keys();
        names.filter(|name| undeclared.contains(name)).try_for_each(|name| {
            self.unknown(name, format!("no template has a parameter named `{}`", name.as_str()))
        })
    }

    /// Adds all but the invokes, which need the code to have been read.
    pub(crate) fn add_resources(&mut self, app: &mut App) -> Result<(), Error> {
        let file = &self.config.file;
        for (name, code) in &file.functions {
            for id in self.find(name, "function", names::functions(app))? {
                let program = &mut app.functions[id.0].program;
                program.code = self.code(&code.source)?;
                program.handler = code.handler.clone().or(program.handler.take());
            }
        }
        file.workers.iter().try_for_each(|worker| self.add_worker(worker, app))?;
        app.gaps.retain(|gap| !self.read_containers.contains(&gap.span));
        file.callers.iter().try_for_each(|caller| self.add_caller(caller, app))?;
        file.links.iter().try_for_each(|link| match (link.kind, &link.state) {
            (LinkKind::Invoke, _) => Ok(()),
            (_, Some(state)) => {
                Err(self.config.error(state, "only a link of kind \"invoke\" has a `state`"))
            }
            (LinkKind::Queue, None) => self.link_queue(link, app),
            (LinkKind::Event, None) => self.link_publisher(link, app),
        })
    }

    /// The configuration's rates, and the command line's over them.
    pub(crate) fn rates(
        &mut self,
        given: &[(String, Positive)],
        app: &App,
    ) -> Result<BTreeMap<FunctionId, f64>, Error> {
        let mut rates = BTreeMap::new();
        for (name, rate) in &self.config.file.rates {
            let ids = self.find(name, "function", names::functions(app))?;
            rates.extend(ids.into_iter().map(|id| (id, rate.get())));
        }
        for (name, rate) in given {
            let ids =
                names::find(name, "function", &self.scope.working_directory, names::functions(app))
                    .map_err(|miss| Error::Rate(miss.to_string()))?;
            rates.extend(ids.into_iter().map(|id| (id, rate.get())));
        }
        Ok(rates)
    }

    fn add_worker(&mut self, worker: &Worker, app: &mut App) -> Result<(), Error> {
        if names::functions(app).any(|(_, it)| it.identity.label() == *worker.name) {
            return Err(self.config.error(&worker.name, "a function or worker has this name"));
        }
        if let Some(container) = &worker.container {
            self.mark_as_read(container, app)?;
        }
        for queue in self.find(&worker.queue, "queue", names::queues(app))? {
            let identity = self.identity(&worker.name, &app.queues[queue.0].identity);
            let environment = worker.environment.iter().map(|(name, value)| {
                let span = self.config.span(name);
                (name.to_string(), Text { text: value.text(), unsettled: None, span })
            });
            let program = Program {
                runtime: None,
                handler: Some(worker.handler.clone()),
                code: self.code(&worker.source)?,
                layers: Vec::new(),
                bundler: None,
                environment: environment.collect(),
            };
            let id = FunctionId(app.functions.len());
            let name = identity.name.clone();
            app.functions.push(Function {
                timeout: self.timeout(worker.timeout_seconds.as_ref()),
                ..Function::new(identity, name, Host::Worker, program)
            });
            let one = Given::Set(1, self.config.span(&worker.queue));
            let sender = queue_reader(queue, one, Given::Unset);
            self.add_trigger(&worker.queue, sender, function(id), Given::Unset, app);
        }
        Ok(())
    }

    /// Several workers may share a container, so its gap goes only once all have been added.
    fn mark_as_read(&mut self, container: &Name, app: &App) -> Result<(), Error> {
        let all = app.gaps.iter().filter(|gap| remedies::is_container(gap));
        let is_named = |gap: &&Gap| names::ends_path(&gap.subject, container);
        let named: Vec<_> = all.clone().filter(is_named).map(|gap| gap.span.clone()).collect();
        if named.is_empty() {
            let hint = names::did_you_mean(container, all.map(|gap| gap.subject.as_str()));
            let message = format!("no container is named `{}`{hint}", container.as_str());
            return self.unknown(container, message);
        }
        self.read_containers.extend(named);
        Ok(())
    }

    fn add_caller(&mut self, caller: &Caller, app: &mut App) -> Result<(), Error> {
        for target in self.find_target(&caller.calls, app)? {
            let sender = Sender::Outside {
                attempts: Given::Set(caller.attempts.get(), self.config.span(&caller.attempts)),
                timeout: self.timeout(caller.timeout_seconds.as_ref()),
            };
            self.add_trigger(&caller.name, sender, target, Given::Unset, app);
        }
        Ok(())
    }

    /// Completes the function's mapping from a queue that was not found, or else gives it one.
    fn link_queue(&mut self, link: &Link, app: &mut App) -> Result<(), Error> {
        let Some(&queue) = self.find(&link.from, "queue", names::queues(app))?.first() else {
            return Ok(());
        };
        for id in self.find(&link.to, "function", names::functions(app))? {
            let mappings = app.triggers.iter_mut().filter_map(|trigger| {
                match (&mut trigger.sender, &trigger.target) {
                    (Sender::Queue { queue, .. }, Target::Function { id: to, .. }) if *to == id => {
                        Some((queue, &trigger.identity))
                    }
                    _ => None,
                }
            });
            let open = mappings.filter(|(read, _)| read.is_none_or(|read| read == queue));
            if let Some((read, mapping)) = open.min_by_key(|(read, _)| read.is_none()) {
                *read = Some(queue);
                app.gaps.retain(|gap| gap.kind != GapKind::Hop || gap.span != mapping.span);
            } else {
                let why = "the mapping is not in the audited templates";
                let span = self.config.span(&link.to);
                let size = Given::Unknown(why.to_owned(), span.clone());
                let sender = queue_reader(queue, size, Given::Unknown(why.to_owned(), span));
                self.add_trigger(&link.from, sender, function(id), Given::Unset, app);
            }
        }
        Ok(())
    }

    fn link_publisher(&mut self, link: &Link, app: &mut App) -> Result<(), Error> {
        for id in self.find(&link.to, "function", names::functions(app))? {
            let sender = Sender::Outside { attempts: Given::Unset, timeout: Given::Unset };
            let invocation = Given::Set(Invocation::Asynchronous, self.config.span(&link.from));
            self.add_trigger(&link.from, sender, function(id), invocation, app);
        }
        Ok(())
    }

    fn add_trigger(
        &self,
        name: &Name,
        sender: Sender,
        target: Target,
        invocation: Given<Invocation>,
        app: &mut App,
    ) {
        let Some(started) = started(&target, app) else { return };
        let identity = self.identity(name, started.identity);
        app.triggers.push(Trigger {
            identity,
            sender,
            target,
            invocation,
            cdn: None,
            period: None,
            is_inferred: false,
        });
    }

    /// Something that only the configuration declares, as part of its neighbour's stack.
    fn identity(&self, name: &Name, neighbour: &Identity) -> Identity {
        let span = self.config.span(name);
        Identity { name: name.to_string(), construct_path: None, span, ..neighbour.clone() }
    }

    fn timeout(&self, seconds: Option<&Placed<Positive>>) -> Given<Duration> {
        seconds.map_or(Given::Unset, |it| Given::Set(it.seconds(), self.config.span(it)))
    }

    fn code(&self, source: &Name) -> Result<Code, Error> {
        let folder = self.config.path(source);
        if self.scope.files.is_folder(&folder) {
            return Ok(Code::Local(folder));
        }
        let message = format!("`{}` is not a folder inside the repository", source.as_str());
        Err(self.config.error(source, message))
    }

    pub(super) fn find_target(&mut self, name: &Name, app: &App) -> Result<Vec<Target>, Error> {
        let functions = names::functions(app).map(|(id, it)| (function(id), it));
        let workflows = names::workflows(app).map(|(id, it)| (Target::Workflow(id), it));
        self.find(name, "function or workflow", functions.chain(workflows))
    }

    /// Empty if the name may be in a template that this run did not read.
    fn find<'app, Id>(
        &mut self,
        name: &Name,
        noun: &str,
        all: impl Iterator<Item = (Id, Named<'app>)> + Clone,
    ) -> Result<Vec<Id>, Error> {
        match names::find(name, noun, self.config.folder(), all) {
            Ok(ids) => Ok(ids),
            Err(Miss::Unknown(message)) => self.unknown(name, message).map(|()| Vec::new()),
            Err(Miss::Ambiguous(message)) => Err(self.config.error(name, message)),
        }
    }

    fn unknown(&mut self, name: &Name, message: String) -> Result<(), Error> {
        if self.is_whole {
            return Err(self.config.error(name, message));
        }
        self.gaps.push(Gap {
            kind: GapKind::Infrastructure,
            subject: name.to_string(),
            reason: NOT_AUDITED.to_owned(),
            remedy: None,
            span: self.config.span(name),
        });
        Ok(())
    }
}

pub(super) fn started<'a>(target: &Target, app: &'a App) -> Option<Named<'a>> {
    match *target {
        Target::Function { id, .. } => names::functions(app).nth(id.0).map(|it| it.1),
        Target::Workflow(id) => names::workflows(app).nth(id.0).map(|it| it.1),
        Target::Call { .. } => None,
    }
}

fn function(id: FunctionId) -> Target {
    Target::Function { id, qualifier: None }
}

fn queue_reader(
    queue: QueueId,
    batch_size: Given<u64>,
    reports_item_failures: Given<bool>,
) -> Sender {
    let polling = Polling {
        poller: Poller::Mapping,
        batch_size,
        batch_window: Given::Unset,
        concurrency: Given::Unset,
        reports_item_failures,
        stream_settings: Vec::new(),
    };
    Sender::Queue { queue: Some(queue), polling }
}
