//! The table of chains.

use foldhash::HashMap;
use ninefold_model::{Chain, Count, Identity, Level, Report};
use serde_json::{Value, json};

use crate::text::in_full;
use crate::wording::{amount, call_name, product, route, safety};

/// Colours each count as the findings on it are.
pub(super) struct Levels<'a> {
    by_caller: HashMap<&'a Identity, Level>,
    /// The lowest count that a finding is about, and so one that is surely over the limit.
    least: Count,
}

impl<'a> Levels<'a> {
    pub(super) fn of(report: &'a Report) -> Self {
        let mut levels = Self { by_caller: HashMap::default(), least: Count::Unbounded };
        // The gravest comes first, and a caller's one finding is on its worst chain.
        for finding in report.findings.iter().filter(|it| it.rule == "retry-multiplication") {
            levels.least = levels.least.min(finding.measure.unwrap_or(Count::Unbounded));
            for subject in &finding.subjects {
                levels.by_caller.entry(subject).or_insert(finding.level);
            }
        }
        levels
    }

    pub(super) fn of_chain(&self, chain: &Chain) -> &'static str {
        let (worst, fault) = (chain.tally.worst(), chain.tally.worst_fault());
        let multiplies = worst >= self.least && chain.tally.repeating(fault).count() > 1;
        match self.by_caller.get(&chain.call.caller) {
            _ if worst == Count::Unbounded => "error",
            Some(level) if multiplies => level.name(),
            _ => "plain",
        }
    }
}

pub(super) fn row(chain: &Chain, levels: &Levels<'_>) -> Value {
    let (route, table, worst) = (route(chain), in_full(chain), chain.tally.worst());
    json!({
        "worst": amount(worst),
        "rank": worst.finite().map_or("Infinity".to_owned(), |count| count.to_string()),
        "level": levels.of_chain(chain),
        "assumed": chain.is_assumed(),
        "product": product(chain).replace(" x ", " × "),
        "caller": route[0],
        "route": route[1..],
        "call": call_name(&chain.call),
        "at": chain.call.span.as_ref().unwrap_or(&chain.call.caller.span).to_string(),
        "safety": safety(&chain.safety),
        "safety_kind": chain.safety.name(),
        "layers": table.layers,
        "timeouts": table.timeouts,
        "remarks": table.remarks,
    })
}
