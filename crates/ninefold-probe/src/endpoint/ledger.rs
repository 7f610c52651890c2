//! Every request that the code made, and what it was given.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use hyper::StatusCode;
use hyper::http::request::Parts;
use tokio::sync::mpsc::UnboundedSender;

use super::{Answer, Resources, Script, Signal, Write};
use crate::aws::{Marks, Request, Sdk};

/// One SDK's requests for one operation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Source {
    pub(crate) service: String,
    pub(crate) operation: String,
    pub(crate) sdk: Sdk,
}

#[derive(Debug)]
pub(crate) struct Entry {
    /// From the start of the probe.
    pub(crate) at: Duration,
    pub(crate) run: usize,
    /// An index into [`Ledger::sources`].
    pub(crate) source: usize,
    /// Equal for requests that ask for the same thing.
    pub(crate) content: u64,
    pub(crate) marks: Marks,
    pub(crate) answer: Answer,
    /// Set if it changed something.
    pub(crate) write: Option<Box<Write>>,
}

#[derive(Debug)]
pub(crate) struct Ledger {
    pub(crate) script: Script,
    pub(crate) entries: Vec<Entry>,
    pub(crate) sources: Vec<Source>,
    pub(crate) blocked: BTreeSet<String>,
    pub(crate) upstream_error: Option<String>,
    /// The paths in its event at which the handler found nothing, in order, if its reads are traced.
    pub(crate) missed: Vec<Vec<String>>,
    places: HashMap<Source, usize>,
    resources: Resources,
    room: u64,
    origin: Instant,
    run: usize,
    timeout: Duration,
    /// When the present run's time started.
    began: Option<Duration>,
}

impl Ledger {
    pub(crate) fn new(resources: Resources, room: u64) -> Self {
        Self {
            script: Script::healthy(),
            entries: Vec::new(),
            sources: Vec::new(),
            blocked: BTreeSet::new(),
            upstream_error: None,
            missed: Vec::new(),
            places: HashMap::default(),
            resources,
            room,
            origin: Instant::now(),
            run: 0,
            timeout: Duration::MAX,
            began: None,
        }
    }

    pub(crate) fn clear(&mut self) {
        self.entries.clear();
        self.sources.clear();
        self.places.clear();
        self.missed.clear();
    }

    pub(crate) fn now(&self) -> Duration {
        self.origin.elapsed()
    }

    pub(crate) fn open_run(&mut self, run: usize, timeout: Duration) {
        (self.run, self.timeout, self.began) = (run, timeout, None);
    }

    /// Starts the run's time unless it has started, and says when it did.
    pub(crate) fn begin(&mut self) -> Duration {
        let now = self.now();
        *self.began.get_or_insert(now)
    }

    pub(crate) fn time_left(&mut self) -> Duration {
        self.begin().saturating_add(self.timeout).saturating_sub(self.now())
    }

    pub(crate) fn source(&self, entry: &Entry) -> &Source {
        &self.sources[entry.source]
    }

    pub(crate) fn is_aimed_at(&self, entry: &Entry) -> bool {
        let Source { service, operation, .. } = self.source(entry);
        self.script.aim.covers(service, operation)
    }

    pub(crate) fn block(&mut self, what: String) {
        const MOST_NAMED: usize = 20;
        if self.blocked.len() < MOST_NAMED {
            self.blocked.insert(what);
        }
    }

    /// Notes a request and decides its answer. `None` if the run is over, though not yet killed.
    pub(super) fn enter(
        &mut self,
        request: &Request,
        head: &Parts,
        signals: &UnboundedSender<Signal>,
    ) -> Option<(usize, Answer)> {
        let at = self.now();
        if self.began.is_some_and(|began| at - began >= self.timeout) {
            return None;
        }
        if self.entries.len() as u64 >= self.room {
            _ = signals.send(Signal::Full);
            return None;
        }
        let answer = self.script.answer(request, at);
        // Code that meets the fault as it loads has no longer than its handler would.
        if self.began.is_none() && answer != Answer::Success {
            self.began = Some(at);
            _ = signals.send(Signal::Began);
        }
        let (service, operation) = (request.service.clone(), request.operation.clone());
        let source = Source { service, operation, sdk: Sdk::of(head) };
        let source = *self.places.entry(source).or_insert_with_key(|source| {
            self.sources.push(source.clone());
            self.sources.len() - 1
        });
        let write = match answer {
            Answer::Failure(_) | Answer::Hang => None,
            _ => Write::of(request, head, &self.resources).map(Box::new),
        };
        let (run, content, marks) = (self.run, request.content(), Marks::of(head));
        self.entries.push(Entry { at, run, source, content, marks, answer, write });
        Some((self.entries.len() - 1, answer))
    }

    pub(super) fn may_reach_upstream(&self, index: usize) -> bool {
        !self.script.is_rehearsal || self.entries.get(index).is_some_and(|it| it.write.is_none())
    }

    pub(super) fn refuse(&mut self, index: usize, status: StatusCode) {
        let Some(entry) = self.entries.get_mut(index) else { return };
        entry.write = None;
        if entry.answer == Answer::Success {
            entry.answer = Answer::Refusal(status);
        }
    }
}
