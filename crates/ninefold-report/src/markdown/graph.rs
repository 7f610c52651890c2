//! Chains as a Mermaid flowchart, from their triggers to their calls.

use ninefold_model::{CallerKind, Chain, Count};

use super::escape;
use crate::wording::{call_name, product};

const LINKS_DRAWN: usize = 4;

pub(super) fn flowchart(chains: &[&Chain]) -> String {
    let mut graph = Graph::default();
    for chain in chains {
        let (call, caller) = (&chain.call, &chain.call.caller);
        let own = graph.node(format!("{:?} {}", caller.span, caller.label()), caller.label());
        let mut nearer = own;
        // A service that makes the call itself is its own trigger.
        let links = chain.route.iter().skip(usize::from(call.caller_kind == CallerKind::Service));
        for link in links.take(LINKS_DRAWN) {
            let name = format!("{} {}", link.kind, link.name);
            let node = graph.node(format!("{:?} {name}", link.span), &name);
            graph.add(format!("n{node} --> n{nearer}"));
            nearer = node;
        }
        let name = call_name(call);
        let called = graph.node(format!("{own} {name}"), &name);
        let (worst, product) = (chain.tally.worst(), product(chain));
        let attempts = match worst {
            Count::Unbounded => "no limit".to_owned(),
            _ if product == worst.to_string() => product,
            _ if worst == chain.tally.configured => format!("{product} = {worst}"),
            _ => format!("{worst} of {product}"),
        };
        graph.add(format!("n{own} ==>|\"{}\"| n{called}", escape::node(&attempts)));
    }
    format!("```mermaid\nflowchart LR\n  {}\n```\n", graph.lines.join("\n  "))
}

#[derive(Default)]
struct Graph {
    keys: Vec<String>,
    lines: Vec<String>,
}

impl Graph {
    /// The number of the node with this key, which is declared the first time.
    fn node(&mut self, key: String, label: &str) -> usize {
        self.keys.iter().position(|known| *known == key).unwrap_or_else(|| {
            let number = self.keys.len();
            self.keys.push(key);
            // Mermaid refuses an empty label.
            let label = if label.trim().is_empty() { "?" } else { label };
            self.lines.push(format!("n{number}[\"{}\"]", escape::node(label)));
            number
        })
    }

    fn add(&mut self, edge: String) {
        if !self.lines.contains(&edge) {
            self.lines.push(edge);
        }
    }
}
