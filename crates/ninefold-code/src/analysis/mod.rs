//! Finds a handler's calls, then makes each fail in each way and records what the code does.

mod merging;
mod sequence;
mod trials;

use std::rc::Rc;

use foldhash::HashMap;
use ninefold_model::{BatchReply, Call, Function, Gap, GapKind};
use ninefold_syntax::Span;

use crate::Reading;
use crate::ir::Name;
use crate::library::{batch_reply, support};
use crate::machine::{At, Dialect, Flow, Machine, ModuleCache, ObjectId, Snapshot, Value};
use crate::project::Project;

/// The steps allowed for the survey, and for all of a function's trials.
const SURVEY_STEPS: u64 = 2_000_000;
const ALL_TRIAL_STEPS: u64 = 20_000_000;

pub(crate) fn analyse(function: &Function, project: &Project<'_>, cache: &ModuleCache) -> Reading {
    let mut m = Machine::new(function, project, cache);
    m.steps_left = SURVEY_STEPS;
    let empty = m.snapshot();
    let (handler, entry) = load_handler(&mut m);
    let handler = handler.unwrap_or_else(|_| Value::unknown());
    let loaded = m.snapshot();
    let mut analysis = Analysis {
        m,
        handler,
        entry,
        empty,
        loaded,
        steps_left: ALL_TRIAL_STEPS,
        usual_results: Vec::new(),
        batch_reply: None,
        endings: Vec::new(),
    };
    analysis.survey();
    let calls = analysis.calls();
    let batch_reply = analysis.batch_reply.filter(|_| calls.is_some());
    let survey = analysis.m.survey;
    let has_no_other_effects = survey.gaps.is_empty() && !survey.uses_opaque_package;
    let gaps = survey.gaps.into_iter().collect();
    Reading { calls, has_no_other_effects, batch_reply, gaps, ..Reading::default() }
}

/// Enough of a handler's result to tell it from another: where it is written, and its scalars.
type Outline = (Option<At>, Vec<Option<Name>>);

fn outline(m: &Machine<'_>, result: &Value) -> Outline {
    match result.object().map(|id| m.heap.get(id)) {
        Some(object) => (result.origin, object.fields.values().map(Value::key).collect()),
        None => (None, Vec::from_iter((!result.is_null()).then(|| result.key()))),
    }
}

/// Runs the handler's module. Returns the handler, and a place that stands for its file.
fn load_handler(m: &mut Machine<'_>) -> (Flow, At) {
    let (exports, entry) = m.load_entry();
    (exports.and_then(|module| (support(m).start)(m, module, entry)), entry)
}

struct Analysis<'a> {
    m: Machine<'a>,
    handler: Value,
    entry: At,
    /// The state before and after the modules have loaded.
    empty: Snapshot,
    loaded: Snapshot,
    steps_left: u64,
    /// What the handler may return when nothing fails.
    usual_results: Vec<Outline>,
    batch_reply: Option<BatchReply>,
    /// How trials of the current call have ended, where later ones may join them.
    endings: Vec<trials::Ending>,
}

impl Analysis<'_> {
    fn survey(&mut self) {
        if let Ok(result) = self.invoke() {
            self.m.note_handler_result(&result);
            self.usual_results = result.options().iter().map(|it| outline(&self.m, it)).collect();
            self.note_result(&result);
        }
        sequence::relate(&mut self.m.survey.found);
        self.note_what_lasts();
    }

    /// Tells the calls whose replies outlast a run, and those whose clients do not.
    fn note_what_lasts(&mut self) {
        if self.m.survey.found.is_empty() {
            return;
        }
        let (lasting, replies) = self.m.lasting(&self.loaded);
        for (index, found) in self.m.survey.found.iter_mut().enumerate() {
            found.call.conduct.is_made_at_load = found.at_start;
            found.call.conduct.is_cached |= found.at_start || replies.has(index);
        }
        let mut clients = std::mem::take(&mut self.m.survey.clients);
        clients.retain(|&(_, state, _)| !self.loaded.has(state));

        for (call, _, at) in clients.into_iter().filter(|it| !lasting.contains(&it.1)) {
            self.m.survey.found[call].call.conduct.client_built_each_run = Some(self.m.span(at));
        }
    }

    /// Looks for a list of failed items in something that the handler returns.
    fn note_result(&mut self, result: &Value) {
        if self.batch_reply.as_ref().is_none_or(|known| known.flaw.is_some()) {
            let found = batch_reply::in_result(&self.m, result, self.entry);
            self.batch_reply =
                batch_reply::soundest(self.batch_reply.take().into_iter().chain(found));
        }
    }

    fn calls(&mut self) -> Option<Vec<Call>> {
        let found = std::mem::take(&mut self.m.survey.found);
        if self.m.steps_left == 0 {
            self.note(
                GapKind::Call,
                "its code is too large to follow in full, so calls may be missing",
            );
            found.first()?;
        } else if !self.has_handler() {
            let name = self.m.project.export.join(".");
            let reason = match self.lacks_handler() {
                _ if self.m.survey.inherits_handler => {
                    "it inherits its handler from a library's class".to_owned()
                }
                false
                    if name == "main" && matches!(self.m.dialect, Dialect::Go | Dialect::Rust) =>
                {
                    "its `main` starts no handler that could be followed".to_owned()
                }
                true if self.m.is_python() => {
                    format!("its module does not define the handler, `{name}`")
                }
                true => format!("its module does not export the handler, `{name}`"),
                false => format!("its handler `{name}` is not a function that could be followed"),
            };
            self.note(GapKind::Code, &reason);
            return None;
        }
        let mut calls = Vec::new();
        let mut by_site: HashMap<_, Vec<usize>> = HashMap::default();
        for found in found {
            let call = self.examine(&Rc::new(found));
            let alike = by_site.entry((call.span.clone(), call.resource.clone())).or_default();
            match alike.iter().find(|&&known| merging::counts_the_same(&calls[known], &call)) {
                Some(&known) => merging::merge(&mut calls[known], call),
                None => {
                    alike.push(calls.len());
                    calls.push(call);
                }
            }
        }
        if self.steps_left == 0 {
            self.note(
                GapKind::Call,
                "its code is too large to follow in full, so retries may be missing",
            );
        }
        Some(calls)
    }

    fn has_handler(&self) -> bool {
        let has_routes = !self.m.heap.get(ObjectId::ROUTES).items.is_empty();
        self.handler.is_function()
            || self.handler.object().is_some()
            || (self.handler.chain().is_some() && has_routes)
    }

    /// Whether the handler's module is fully known, and has no such name.
    fn lacks_handler(&mut self) -> bool {
        let exports = self.m.load_entry().0.ok().and_then(|it| it.object());
        exports.zip(self.m.project.export.first()).is_some_and(|(id, name)| self.m.lacks(id, name))
    }

    fn note(&mut self, kind: GapKind, reason: &str) {
        self.note_at(kind, reason, self.m.span(self.entry));
    }

    fn note_at(&mut self, kind: GapKind, reason: &str, span: Span) {
        let subject = self.m.function.identity.label().to_owned();
        self.m.survey.gaps.insert(Gap {
            kind,
            subject,
            reason: reason.to_owned(),
            remedy: None,
            span,
        });
    }

    /// Calls the handler as Lambda does, and returns what Lambda sees.
    fn invoke(&mut self) -> Flow {
        let m = &mut self.m;
        m.invoked = true;
        (support(m).invoke)(m, &self.handler, self.entry)
    }
}
