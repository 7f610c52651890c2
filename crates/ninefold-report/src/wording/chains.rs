//! A chain's parts as people name them.

use ninefold_model::{CallSite, CallerKind, Chain, Count, Safety};

const LINKS_SHOWN: usize = 4;
const KINDS_SHOWN: usize = 3;

pub(crate) fn call_name(call: &CallSite) -> String {
    let name = ninefold_model::call_name(call.service.as_deref(), call.operation.as_deref());
    match (&call.span, &call.service) {
        (Some(_), _) => name,
        (None, Some(_)) => format!("{name}, assumed"),
        (None, None) => "one call, assumed".to_owned(),
    }
}

/// Empty if that can't be told.
pub(crate) fn safety(safety: &Safety) -> &'static str {
    match safety {
        Safety::Safe(_) => "safe to repeat",
        Safety::Unsafe(hazard) if hazard.assumption.is_some() => "",
        Safety::Unsafe(hazard) if hazard.guard.is_some() => "guarded, not safe",
        Safety::Unsafe(_) => "not safe to repeat",
        Safety::Unknown => "",
    }
}

/// The layers that multiply, outermost first: `3 x 4`.
pub(crate) fn product(chain: &Chain) -> String {
    let counts =
        chain.factors().map(|factor| factor.multiplier()).filter(|&count| count > Count::ONE);
    let counts: Vec<_> = counts.map(amount).collect();
    if counts.is_empty() { "1".to_owned() } else { counts.join(" x ") }
}

pub(crate) fn amount(attempts: Count) -> String {
    attempts.finite().map_or("no limit".to_owned(), |_| attempts.to_string())
}

pub(crate) fn route(chain: &Chain) -> Vec<String> {
    let mut parts = vec![chain.call.caller.label().to_owned()];
    match &chain.route[..] {
        [] if chain.call.caller_kind == CallerKind::Function => {
            parts.push("no known trigger".to_owned())
        }
        // A rule or an API that makes the call itself is its own trigger.
        [only] if chain.call.caller_kind == CallerKind::Service && only.name == parts[0] => {
            parts = vec![only.to_string()]
        }
        [nearest @ .., farthest] if nearest.len() > LINKS_SHOWN => {
            parts.extend(nearest[..LINKS_SHOWN - 1].iter().map(ToString::to_string));
            parts.extend([
                format!("{} more", nearest.len() + 1 - LINKS_SHOWN),
                farthest.to_string(),
            ]);
        }
        links => parts.extend(links.iter().map(ToString::to_string)),
    }
    parts
}

/// A route with the kinds of its nearest links, where their names would not fit.
pub(crate) fn outline(chain: &Chain) -> String {
    let kinds = chain.route.iter().map(|link| link.kind).take(KINDS_SHOWN);
    Vec::from_iter(std::iter::once(chain.call.caller.label()).chain(kinds)).join(" <- ")
}
