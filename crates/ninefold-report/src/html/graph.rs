//! The call graph, unfolded into one tree for each trigger, so that no edges cross at any size.

use ninefold_model::{Behaviour, CallerKind, Chain, Count, Factor, Link, Role, fold};
use serde_json::{Value, json};

use super::chains::Levels;
use crate::wording::{amount, call_name};

/// Hops beyond these are drawn as one.
const LINKS_DRAWN: usize = 4;

/// A node, with the edge that leads to it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Step {
    kind: &'static str,
    name: String,
    /// The layers that multiply on the edge, outermost first: each owner with its attempts.
    factors: Vec<(String, Count)>,
}

struct Path<'a> {
    chain: &'a Chain,
    /// From the trigger to the call.
    steps: Vec<Step>,
}

pub(super) fn trees(chains: &[&Chain], levels: &Levels<'_>) -> Vec<Value> {
    let paths: Vec<_> = chains.iter().map(|chain| Path { chain, steps: steps(chain) }).collect();
    let roots = fold(&paths, |path| {
        let (caller, trigger) = (&path.chain.call.caller, path.chain.route.last());
        // Two functions may each have an event of one name, but a queue or a caller has its own.
        let is_resource = |link: &&Link| match link.kind {
            "queue" | "stream" => !link.span.text().contains(&link.name),
            kind => matches!(kind, "function" | "workflow"),
        };
        let event = trigger.filter(|link| !is_resource(link)).map(|link| &link.span);
        (caller.deployment, &path.steps[0], event)
    });
    roots.iter().map(|paths| node(paths, 0, levels)).collect()
}

/// The paths are alike up to `depth`.
fn node(paths: &[&Path<'_>], depth: usize, levels: &Levels<'_>) -> Value {
    let (chain, step) = (paths[0].chain, &paths[0].steps[depth]);
    let onward = paths.iter().copied().filter(|path| path.steps.len() > depth + 1);
    let branches = fold(onward, |path| {
        let is_call = path.steps.len() == depth + 2;
        (&path.steps[depth + 1], is_call.then(|| path.chain.tally.worst()))
    });
    let times = step.factors.iter().map(|&(_, count)| match count {
        Count::Unbounded => "× ∞".to_owned(),
        _ => format!("× {count}"),
    });
    let owners: Vec<_> = step.factors.iter().map(|(owner, _)| owner.as_str()).collect();
    let total = json!({"worst": amount(chain.tally.worst()), "level": levels.of_chain(chain)});
    json!({
        "kind": step.kind,
        "name": words(&step.name),
        "times": Vec::from_iter(times).join(" "),
        "owners": owners.join(" · "),
        "children": Vec::from_iter(branches.iter().map(|paths| node(paths, depth + 1, levels))),
        "total": branches.is_empty().then_some(total),
    })
}

/// A name in the parts between which its line may break: `Save`, `Raw`, `Events`.
fn words(name: &str) -> Vec<String> {
    let letters: Vec<_> = name.chars().collect();
    let stays = |a: &char, b: &char| {
        !(matches!(a, '/' | '_' | '.') || a.is_lowercase() && b.is_uppercase())
    };
    letters.chunk_by(stays).map(String::from_iter).collect()
}

fn steps(chain: &Chain) -> Vec<Step> {
    let step = |kind, name: &str| Step { kind, name: name.to_owned(), factors: Vec::new() };
    let (caller, mut links) = (chain.call.caller.label(), &chain.route[..]);
    let own = match (chain.call.caller_kind, links) {
        (CallerKind::Function, _) => step("function", caller),
        (CallerKind::Workflow, _) => step("workflow", caller),
        // A rule or an API that makes the call itself is its own trigger.
        (CallerKind::Service, [own, rest @ ..]) if own.name == caller => {
            links = rest;
            step(own.kind, caller)
        }
        (CallerKind::Service, _) => step("pipe", caller),
    };
    // From the call outwards, so that edge `n` leads to step `n`.
    let mut steps = vec![step("call", &call_name(&chain.call)), own];
    steps.extend(links.iter().take(LINKS_DRAWN).map(|link| match link.also.len() {
        0 => step(link.kind, &link.name),
        more => step(link.kind, &format!("{} and {more} more", link.name)),
    }));
    if links.len() > LINKS_DRAWN {
        steps.push(step("callers", &format!("{} more", links.len() - LINKS_DRAWN)));
    }
    let outermost = steps.len() - 2;
    for factor in chain.factors().filter(|factor| factor.multiplier() > Count::ONE) {
        let factors = &mut steps[edge(chain, factor).min(outermost)].factors;
        factors.push((factor.layer.owner.clone(), factor.multiplier()));
    }
    steps.reverse();
    steps
}

/// The edge on which a layer retries. 0 is the call's, and each caller's layers start with its callee's reply.
fn edge(chain: &Chain, factor: Factor<'_>) -> usize {
    let Some(outside) = chain.layers.get(chain.layers.len() - chain.route_layers..=factor.index)
    else {
        return 0;
    };
    let replies = outside.iter().filter(|layer| {
        layer.role == Role::Platform && matches!(layer.behaviour, Behaviour::Translate(_))
    });
    match chain.route.last() {
        _ if outside.is_empty() => 0,
        Some(link) if link.kind == "CloudFront" && factor.layer.owner == link.kind => usize::MAX,
        _ => replies.count() + usize::from(factor.layer.role == Role::Platform),
    }
}
