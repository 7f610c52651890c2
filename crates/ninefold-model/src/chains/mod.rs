//! Joins triggers, workflows and code into chains.

mod catchers;
mod chain;
mod code;
mod defaults;
mod entries;
mod graph;
mod onward;
mod platform;
mod polling;
mod repeats;
mod route;
mod states;
mod ways_in;

use std::sync::Arc;

pub use self::chain::{CallSite, CallerKind, Chain, Effect, Factor, Maker};
pub use self::defaults::{PLATFORM_DEFAULTS, PlatformDefault};
pub use self::entries::{Entry, StartedBy};
use self::graph::{Graph, Node};
use self::repeats::Stores;
pub use self::route::{Link, Route};
use self::ways_in::Routes;
use crate::{App, Count, FunctionId, Gap, Identity, Layer, Sender, Target, TriggerId, fold};

/// Every chain of an application, worst first.
#[derive(Debug)]
pub struct Analysis {
    pub chains: Vec<Chain>,
    /// Each trigger's own layers, by [`TriggerId`]. They repeat a failing run even if it makes no call that we see.
    pub hops: Vec<Hop>,
    /// The functions', then the workflows'.
    entries: Vec<Vec<Entry>>,
    routes: Vec<Arc<[Vec<Route>]>>,
    pub gaps: Vec<Gap>,
}

#[derive(Debug)]
pub struct Hop {
    pub target: Identity,
    pub link: Link,
    pub layers: Vec<Arc<Layer>>,
    /// It reads a dead-letter queue, where messages are meant to wait until they can be handled.
    pub reads_failures: bool,
}

impl Analysis {
    pub fn of(app: &App) -> Self {
        let graph = Graph::of(app);
        let mut routes = Routes::new(app, &graph);
        let mut chains = Vec::new();
        for node in graph.nodes() {
            let entries = routes.entries(node);
            // One line of code may be reached in several ways, and the worst of them stands for it.
            for ways in fold(graph.sites(node), |site| &site.call) {
                let inner: Vec<_> =
                    ways.iter().map(|site| (site.maker.clone(), site.layers())).collect();
                chains.extend(
                    entries.iter().flat_map(|entry| Chain::worst_of(&ways[0].call, &inner, entry)),
                );
            }
        }
        let mut hops = Vec::new();
        for (index, trigger) in app.triggers.iter().enumerate() {
            let route = platform::route(app, trigger);
            let target = match &trigger.target {
                Target::Function { id, .. } => Node::Function(*id).identity(app),
                Target::Workflow(id) => Node::Workflow(*id).identity(app),
                Target::Call { .. } => &trigger.identity,
            };
            if let Some((call, route)) = platform::own_call(app, trigger) {
                chains.extend(Chain::worst_of(
                    &call,
                    &[(Maker::Trigger(TriggerId(index)), Vec::new())],
                    &[route],
                ));
            }
            let reads_failures = matches!(trigger.sender, Sender::Queue { queue: Some(id), .. } if app.queues[id.0].holds_failures);
            let Route { layers, links, .. } = route;
            hops.extend(links.into_iter().next().map(|link| Hop {
                target: target.clone(),
                link,
                layers,
                reads_failures,
            }));
        }
        let stores = Stores::of(app);
        for chain in &mut chains {
            chain.safety = repeats::judge(chain, app, &stores);
            if matches!(chain.maker, Maker::Function { id, call: Some(_) } if app.functions[id.0].has_guessed_code)
            {
                chain.assumptions.push(code::GUESSED.to_owned());
            }
        }
        chains.sort_by_cached_key(|chain| {
            // Among chains with no limit, those that are sure and multiply most inside come first.
            let limits = chain
                .factors()
                .map(|factor| factor.multiplier())
                .filter(|&count| count != Count::Unbounded);
            let product = limits.fold(Count::ONE, |product, count| product * count);
            let size = std::cmp::Reverse((chain.tally.worst(), chain.call.span.is_some(), product));
            (size, chain.call.caller.span.clone(), chain.call.caller.stack, chain.call.span.clone())
        });
        let entries = graph.nodes().map(|node| entries::of(app, &graph, node)).collect();
        let ways_in = (0..app.functions.len())
            .map(|index| routes.entries(Node::Function(FunctionId(index))))
            .collect();
        let mut gaps = routes.into_gaps();
        gaps.extend(graph.gaps);
        Self { chains, hops, entries, routes: ways_in, gaps }
    }

    /// The worst routes to a function, through each of its triggers and callers.
    pub fn routes(&self, function: FunctionId) -> impl Iterator<Item = &Route> {
        self.routes[function.0].iter().flatten()
    }

    /// The ways in which a function is started. Empty if none is known.
    pub fn entries(&self, function: FunctionId) -> &[Entry] {
        &self.entries[function.0]
    }

    /// The ways in to every function, and after them to every workflow.
    pub fn all_entries(&self) -> &[Vec<Entry>] {
        &self.entries
    }
}
