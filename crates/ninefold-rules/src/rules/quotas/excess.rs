//! A bucket whose loads pass some share of it, and the words that both rules use for that.

use ninefold_model::{
    Allowance, Amount, Count, Explanation, Finding, Label, Options, Spoken, UsedBy, counted, fold,
};

use super::demand::{Bucket, Demand, Holder};
use super::load::{Load, MOST_ATTEMPTS};

/// A longer sum is given only as its total.
const TERMS_SHOWN: usize = 3;
/// The heaviest calls. More would bury the advice.
const MOST_LABELS: usize = 24;

pub(super) struct Excess<'a> {
    pub(super) bucket: Bucket<'a>,
    /// Heaviest first.
    pub(super) loads: Vec<Load<'a>>,
    pub(super) total: f64,
    /// In the loads' unit.
    pub(super) limit: f64,
    /// The limit is the account's own, or a function's, and not AWS's default.
    pub(super) is_applied: bool,
    assumptions: Vec<String>,
}

impl<'a> Excess<'a> {
    pub(super) fn of(demand: Demand<'a>, share: f64, options: &Options) -> Option<Self> {
        let Demand { bucket, mut loads } = demand;
        let quota = bucket.quota;
        let applied = match bucket.holder {
            Holder::Reservation { runs, .. } => Some(runs as f64),
            _ => quota.applied(&options.quotas),
        };
        let [least, most] = match applied.map_or(quota.default, Allowance::Everywhere) {
            Allowance::Everywhere(value) => [value; 2],
            Allowance::ByRegion { least, most } => [least, most],
            Allowance::Unknown => return None,
        }
        .map(|value| value / quota.cost);
        // Sums of fractions may miss a limit that they meet exactly by a rounding error.
        let passes = |amount: f64, limit: f64| amount > limit * share * (1.0 + 1e-9);
        let is_certain = passes(loads.iter().map(|load| load.certain).sum(), most);
        if is_certain {
            loads.retain(|load| load.certain > 0.0);
        }
        let total = loads.iter().map(Load::amount).sum();
        let limit = [most, least].into_iter().find(|&limit| passes(total, limit))?;
        loads.sort_by(|a, b| b.amount().total_cmp(&a.amount()));
        let unsure = loads.iter().filter(|_| !is_certain).take(MOST_LABELS);
        let mut assumptions: Vec<_> = unsure.flat_map(|load| load.assumptions.clone()).collect();
        if !is_certain && assumptions.is_empty() {
            assumptions.extend(loads.iter().find_map(|load| load.assumptions.first().cloned()));
        }
        // Whoever writes a value under an id has looked at what the default takes for granted.
        let is_settled = options.quotas.contains_key(quota.id);
        assumptions.extend(quota.assumes.filter(|_| !is_settled).map(str::to_owned));
        if limit < most {
            assumptions.push(format!(
                "the Region has the lowest default; others allow up to {}/s",
                Amount(most)
            ));
        }
        let assumptions =
            fold(assumptions, String::clone).into_iter().filter_map(|mut it| it.pop());
        let (assumptions, is_applied) = (assumptions.collect(), applied.is_some());
        Some(Self { bucket, loads, total, limit, is_applied, assumptions })
    }

    pub(super) fn counts_runs(&self) -> bool {
        self.bucket.quota.used_by == UsedBy::Runs
    }

    pub(super) fn with_unit(&self, amount: f64) -> String {
        format!("{}{}", Amount(amount), if self.counts_runs() { "" } else { "/s" })
    }

    /// `200/s x 9 = 1,800/s against 40/s for Parameter Store reads`.
    pub(super) fn arithmetic(&self) -> String {
        let terms = match &self.loads[..] {
            loads if loads.len() <= TERMS_SHOWN => {
                loads.iter().map(Load::product).collect::<Vec<_>>().join(" + ")
            }
            loads => format!("{} + {} more", loads[0].product(), loads.len() - 1),
        };
        let name = match (&self.bucket.holder, self.bucket.operation) {
            (Holder::Reservation { .. }, _) => "its reserved concurrency".to_owned(),
            (_, Some(operation)) => format!("{} ({operation})", self.bucket.quota.name),
            (_, None) => self.bucket.quota.name.to_owned(),
        };
        let [total, limit] = [self.total, self.limit].map(|amount| self.with_unit(amount));
        format!("{terms} = {total} against {limit} for {name}")
    }

    pub(super) fn finding(&self, rule: &Explanation, message: String) -> Finding {
        let places = fold(&self.loads, |load| load.span);
        let mut labels = places.iter().take(MOST_LABELS).map(|loads| self.label(loads));
        let first = &self.loads[0];
        let primary = labels.next().unwrap_or_else(|| Label::new(first.span, ""));
        let reservation = match self.bucket.holder {
            Holder::Reservation { runs, span, .. } => {
                Some(Label::new(span, format!("at most {} at once", counted(runs as usize, "run"))))
            }
            _ => None,
        };
        let callers = fold(&self.loads, |load| (&load.caller.span, load.caller.label()));
        let subjects = callers.iter().map(|loads| loads[0].caller.clone()).collect();
        Finding { subjects, ..Finding::new(rule, first.caller, message, primary) }
            .about(self.topic())
            .measuring(Count::Finite(self.total.ceil() as u64))
            .labelled(labels.chain(reservation))
            .assuming(&self.assumptions)
    }

    fn label(&self, loads: &[&Load<'_>]) -> Label {
        let load = loads[0];
        let caller = load.caller.label();
        let each = match load.lasting {
            Some(time) => {
                format!("{} of up to {}", counted(load.times as usize, "run"), Spoken(time))
            }
            None => counted(load.times as usize, "attempt"),
        };
        let endless = match load.leaves_out_endless {
            true => format!(", leaving out a layer that makes over {MOST_ATTEMPTS} attempts"),
            false => String::new(),
        };
        let amount = self.with_unit(loads.iter().map(|load| load.amount()).sum());
        let text = match loads.len() - 1 {
            0 => format!("{amount} from {caller}: for each event, {each}{endless}"),
            others => format!("{amount} from {caller} and {}", counted(others, "more chain")),
        };
        Label::new(load.span, text)
    }

    fn topic(&self) -> String {
        let holder = match self.bucket.holder {
            Holder::Resource { name, deployment: None } => Some(name),
            // The end of a marker numbers its stack, which changes as templates are added.
            Holder::Resource { name, .. } => name.split('_').next(),
            Holder::Reservation { .. } => Some("reserved"),
            Holder::Account | Holder::Call(_) => None,
        };
        let parts = [Some(self.bucket.quota.id), self.bucket.operation, holder];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}
