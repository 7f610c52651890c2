//! How often each function and workflow starts while nothing fails.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use ninefold_model::{
    Chain, Entry, Flow, FunctionId, Identity, Link, Maker, StartedBy, StateKind, fold,
};
use ninefold_syntax::Span;

use crate::Context;

/// Events a second.
#[derive(Clone, Debug, Default)]
pub(super) struct Rate {
    pub(super) peak: f64,
    /// The part of it that rests on no assumption.
    pub(super) certain: f64,
    /// The first that the rest holds under.
    pub(super) assumption: Option<String>,
    /// Some of it was stated, and does not only follow from schedules.
    pub(super) is_stated: bool,
}

impl Rate {
    fn of(peak: f64, is_stated: bool) -> Self {
        Self { peak, certain: peak, assumption: None, is_stated }
    }

    fn plus(self, other: &Self) -> Self {
        Self {
            peak: self.peak + other.peak,
            certain: self.certain + other.certain,
            assumption: self.assumption.or_else(|| other.assumption.clone()),
            is_stated: self.is_stated || other.is_stated,
        }
    }

    fn assuming(self, assumption: String) -> Self {
        Self { certain: 0.0, assumption: Some(assumption), ..self }
    }
}

/// A link's kind and name.
pub(super) type Way<'a> = (&'a str, &'a str);

/// What reaches one function or workflow.
#[derive(Default)]
struct Arrivals<'a> {
    /// A stated rate is all that arrives, by whatever way.
    stated: Option<Rate>,
    /// With the node that it comes from.
    by_way: BTreeMap<Way<'a>, (Rate, Option<usize>)>,
    total: Rate,
    /// The calls and states that each event leads to.
    always_reached: HashSet<&'a Span>,
    /// The calls that warm runs may go without.
    cached: HashSet<&'a Span>,
}

/// Nodes are numbered as in [`Analysis::all_entries`](ninefold_model::Analysis::all_entries).
pub(super) struct Traffic<'a> {
    context: Context<'a>,
    nodes: HashMap<&'a Identity, usize>,
    /// `None` until it is worked out.
    arrivals: Vec<Option<Arrivals<'a>>>,
}

impl<'a> Traffic<'a> {
    /// `None` if nothing states a rate.
    pub(super) fn of(context: Context<'a>) -> Option<Self> {
        let Context { app, options, .. } = context;
        if options.rates.is_empty() && app.triggers.iter().all(|trigger| trigger.period.is_none()) {
            return None;
        }
        let functions = app.functions.iter().map(|function| &function.identity);
        let all = functions.chain(app.workflows.iter().map(|workflow| &workflow.identity));
        let arrivals = all.clone().map(|_| None).collect();
        let mut traffic = Self { context, nodes: all.zip(0..).collect(), arrivals };
        (0..traffic.arrivals.len()).for_each(|node| traffic.work_out(node));
        Some(traffic)
    }

    /// How often a chain's call is first attempted, and by which way in unless that is any.
    pub(super) fn of_chain(&self, chain: &'a Chain) -> Option<(Rate, Option<Way<'a>>)> {
        let node = match chain.maker {
            Maker::Function { id, .. } => id.0,
            Maker::Task { workflow, .. } => self.context.app.functions.len() + workflow.0,
            Maker::Trigger(_) => return None,
        };
        let arrivals = self.arrivals[node].as_ref().filter(|it| it.total.peak > 0.0)?;
        let (mut rate, way) = match &arrivals.stated {
            Some(rate) => (rate.clone(), None),
            None => {
                let nearest = chain.route.first()?;
                let rate = arrivals.along(nearest).map(|(rate, _)| rate);
                (rate.fold(Rate::default(), Rate::plus), Some((nearest.kind, &*nearest.name)))
            }
        };
        if let Some(link) = self.first_without_rate(node, &chain.route) {
            rate = rate.assuming(format!("the events come by the worst way in, {link}"));
        }
        let rate = match &chain.call.span {
            Some(call) => arrivals.reaching(call, rate),
            None => rate,
        };
        (rate.peak > 0.0).then_some((rate, way))
    }

    pub(super) fn stated(&self, function: FunctionId) -> Option<Rate> {
        self.context.options.rates.get(&function).map(|&rate| Rate::of(rate, true))
    }

    /// A caller hands its callees only its worst routes, which may not be those that have a rate.
    fn first_without_rate<'l>(&self, mut node: usize, route: &'l [Link]) -> Option<&'l Link> {
        for link in route {
            let arrivals = self.arrivals[node].as_ref().filter(|it| it.stated.is_none())?;
            match arrivals.along(link).next() {
                Some((_, from)) => node = (*from)?,
                None => return Some(link),
            }
        }
        None
    }

    fn work_out(&mut self, node: usize) {
        if self.arrivals[node].is_some() {
            return;
        }
        // A cycle of calls brings nothing back round.
        self.arrivals[node] = Some(Arrivals::default());
        let Context { app, analysis, .. } = self.context;
        let mut arrivals = Arrivals { stated: self.stated(FunctionId(node)), ..Default::default() };
        let entries =
            if arrivals.stated.is_some() { &[][..] } else { &analysis.all_entries()[node] };
        let inflows: Vec<_> =
            entries.iter().filter_map(|entry| Some((entry, self.inflow(entry)?))).collect();
        // Two calls from one caller may be alternatives, so it counts once.
        for calls in
            fold(inflows, |(entry, (_, from))| (entry.link.kind, from.ok_or(&entry.link.span)))
        {
            let surest =
                calls.into_iter().max_by(|(_, a), (_, b)| a.0.certain.total_cmp(&b.0.certain));
            let Some((Entry { link, .. }, (rate, from))) = surest else { continue };
            let way = arrivals.by_way.entry((link.kind, &link.name)).or_default();
            *way = (rate.plus(&way.0), from);
        }
        let rates = arrivals.stated.iter().chain(arrivals.by_way.values().map(|(rate, _)| rate));
        arrivals.total = rates.fold(Rate::default(), Rate::plus);
        let reached = &mut arrivals.always_reached;
        match app.functions.get(node) {
            _ if arrivals.total.peak == 0.0 => {}
            Some(function) => {
                let calls = function.calls.iter().flatten();
                let (cached, made): (Vec<_>, Vec<_>) = calls.partition(|it| it.conduct.is_cached);
                arrivals.cached = cached.iter().map(|it| &it.span).collect();
                reached
                    .extend(made.iter().filter(|it| !it.conduct.is_conditional).map(|it| &it.span));
            }
            None => before_any_choice(&app.workflows[node - app.functions.len()].flow, reached),
        }
        self.arrivals[node] = Some(arrivals);
    }

    fn inflow(&mut self, entry: &'a Entry) -> Option<(Rate, Option<usize>)> {
        match &entry.by {
            StartedBy::Trigger(id) => {
                let period = self.context.app.triggers[id.0].period?.shortest;
                Some((Rate::of(period.as_secs_f64().recip(), false), None))
            }
            StartedBy::Function(caller) | StartedBy::Workflow(caller) => {
                let from = *self.nodes.get(caller)?;
                self.work_out(from);
                let caller = self.arrivals[from].as_ref().filter(|it| it.total.peak > 0.0)?;
                Some((caller.reaching(&entry.link.span, caller.total.clone()), Some(from)))
            }
            StartedBy::Settings(_) => None,
        }
    }
}

impl Arrivals<'_> {
    /// What comes by a link, and by those that are folded into it.
    fn along<'s>(&'s self, link: &'s Link) -> impl Iterator<Item = &'s (Rate, Option<usize>)> {
        let names = std::iter::once(&link.name).chain(&link.also);
        names.filter_map(|name| self.by_way.get(&(link.kind, name.as_str())))
    }

    fn reaching(&self, call: &Span, rate: Rate) -> Rate {
        if self.always_reached.contains(call) {
            return rate;
        }
        rate.assuming(match self.cached.contains(call) {
            true => format!(
                "every run starts cold or misses its cache, and so makes the call at {call}"
            ),
            false => format!("every event leads to the call at {call}"),
        })
    }
}

/// The states on the straight line from a flow's start, which is the state that nothing leads to.
fn before_any_choice<'a>(flow: &'a Flow, reached: &mut HashSet<&'a Span>) {
    let ways_on = flow.states.iter().flat_map(|state| {
        state.next.iter().copied().chain(state.catchers.iter().map(|catcher| catcher.next))
    });
    let led_to: HashSet<usize> = ways_on.collect();
    let mut next = (0..flow.states.len()).find(|index| !led_to.contains(index));
    while let Some(state) = next.map(|at| &flow.states[at]).filter(|it| reached.insert(&it.span)) {
        match &state.kind {
            StateKind::Choice { .. } => return,
            StateKind::Parallel(branches) => {
                branches.iter().for_each(|branch| before_any_choice(branch, reached))
            }
            StateKind::Map { processor, .. } => before_any_choice(processor, reached),
            _ => {}
        }
        next = state.next.first().copied();
    }
}
