//! Chooses the values that mend a finding. A rule's advice and its fix are both made from these.

mod bounds;
mod clients;
mod dials;
mod floors;
mod limits;
mod lowering;
mod steps;

use std::cell::OnceCell;
use std::time::Duration;

use foldhash::HashMap;
use ninefold_model::{
    Chain, Change, Depositor, Destination, FailureRoute, Holder, Identity, Remedy, Sender,
};
use ninefold_syntax::Span;

pub(crate) use self::bounds::{Bound, USUAL_ATTEMPTS, USUAL_RECEIVES};
use self::dials::{Dial, Retried};
use self::floors::Floor;
pub(crate) use self::limits::Limits;
pub(crate) use self::lowering::Plan;
use crate::Context;
use crate::destinations::is_defeated;

/// An event this old is taken to be no longer wanted.
pub(crate) const SUGGESTED_AGE: Duration = Duration::from_hours(1);

/// Its indexes are built only if a finding needs them.
pub(crate) struct Mender<'a> {
    context: Context<'a>,
    routes: OnceCell<HashMap<&'a Span, Vec<&'a FailureRoute>>>,
    floors: OnceCell<HashMap<Dial, Floor<'a>>>,
    endless: OnceCell<HashMap<Holder, Vec<&'a Chain>>>,
    /// By the span of each state's last retrier.
    states: OnceCell<HashMap<&'a Span, Retried<'a>>>,
    /// Positions in [`Analysis::all_entries`](ninefold_model::Analysis::all_entries).
    nodes: OnceCell<HashMap<&'a Identity, usize>>,
}

impl<'a> Mender<'a> {
    pub(crate) fn new(context: Context<'a>) -> Self {
        let (routes, floors, endless, states, nodes) = Default::default();
        Self { context, routes, floors, endless, states, nodes }
    }

    /// A change that makes events run out sooner, with somewhere for them to go.
    pub(crate) fn guarded(&self, holder: &Holder, change: Change) -> Result<Vec<Change>, String> {
        self.guarded_by(self.destination(holder), holder, change)
    }

    pub(crate) fn guarded_by(
        &self,
        destination: Option<&Destination>,
        holder: &Holder,
        change: Change,
    ) -> Result<Vec<Change>, String> {
        let app = self.context.app;
        let Some(destination) = destination else {
            return Ok(vec![change, Change::KeepFailures(holder.clone())]);
        };
        match self.routes_at(&destination.span).any(|route| is_defeated(app, route)) {
            true => {
                Err("events would run out sooner, and its failure destination can't take them; \
                mend `unusable-failure-destination` first"
                    .to_owned())
            }
            false => Ok(vec![change]),
        }
    }

    pub(crate) fn age_limit(&self, subject: &Identity, holder: Holder, age: Duration) -> Remedy {
        let reason =
            "old work should not run ahead of new after an outage, and what expires is kept";
        let changes = self.guarded(&holder, Change::Age(holder.clone(), age));
        Remedy { changes, ..Remedy::new(subject, reason, Vec::new()) }
    }

    fn destination(&self, holder: &Holder) -> Option<&'a Destination> {
        let app = self.context.app;
        match holder {
            Holder::Async(id, qualifier) => {
                let function = &app.functions[id.0];
                let settings = function.async_settings_for(qualifier.as_deref());
                settings.and_then(|it| it.on_failure.as_ref()).or(function.dead_letter.as_ref())
            }
            Holder::Queue(id) => app.queues[id.0].redrive.as_ref()?.destination.as_ref(),
            Holder::Stream(id) => match &app.triggers[id.0].sender {
                Sender::Stream(stream) => stream.on_failure.as_deref(),
                _ => None,
            },
            Holder::Rule(id) => {
                let mut routes = self.routes_at(&app.triggers[id.0].identity.span);
                routes.find(|it| it.depositor == Depositor::Rule).map(|it| &it.destination)
            }
        }
    }

    /// The routes whose destination is named at a span, or that are set on the resource there.
    fn routes_at(&self, span: &Span) -> impl Iterator<Item = &'a FailureRoute> {
        let index = self.routes.get_or_init(|| {
            let mut index: HashMap<_, Vec<_>> = HashMap::default();
            for route in &self.context.app.failure_routes {
                index.entry(&route.destination.span).or_default().push(route);
                index.entry(&route.set_on).or_default().push(route);
            }
            index
        });
        index.get(span).cloned().into_iter().flatten()
    }
}
