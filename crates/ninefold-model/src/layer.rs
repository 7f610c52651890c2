//! One step between a trigger and a call, and what it does with the outcome that it is handed.

use std::sync::Arc;
use std::time::Duration;

use ninefold_syntax::Span;

use crate::{
    Backoff, BySymptom, Count, Delay, Machinery, Origin, Outcome, Symptom, Valued, states_error,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// Who does this, as reports name it: `Lambda, async`, `p-retry`, `botocore 1.45.11`.
    pub owner: String,
    pub role: Role,
    pub behaviour: Behaviour,
    /// The declaration that brings the layer in, for when none of its values is set.
    pub span: Option<Span>,
    pub doubt: Option<Doubt>,
    /// It can run the code again with no failure, whatever its attempts.
    pub delivers_at_least_once: bool,
    /// Its reruns have the same Lambda request id.
    pub keeps_request_id: bool,
    pub machinery: Option<Machinery>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// The SDK or HTTP client.
    Client,
    Code,
    Workflow,
    Platform,
}

/// Another behaviour that a layer may have, because the files leave something open.
#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    /// What is assumed, as a clause.
    pub reason: String,
    pub instead: Behaviour,
    /// Neither is the likelier, so the higher count of the two stands.
    pub as_likely: bool,
    /// A few words for the layer's row: `3 from botocore 1.44`.
    pub summary: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Behaviour {
    /// The first policy that matches an outcome owns it.
    Retry(Vec<Policy>),
    /// Retries a refused hand-over. The code has not run, so this multiplies nothing.
    Deliver(Box<Policy>),
    /// Stops the work inside.
    Deadline { limit: Valued<Duration>, outcome: Outcome },
    /// Stops waiting, if there is a limit. The work inside goes on, whatever happens outside.
    Wait { limit: Valued<Option<Duration>>, outcome: Outcome },
    /// The first match turns an outcome into each of some others. Anything else passes.
    Translate(Vec<(Matcher, Vec<Outcome>)>),
    /// Does not go on by itself after a success, as a task that awaits a token does not.
    AwaitCallback,
}

impl Behaviour {
    /// What it hands on for an outcome that it does not retry, leaving time aside.
    pub fn translated<'a>(&'a self, outcome: &'a Outcome) -> &'a [Outcome] {
        let rules = if let Self::Translate(rules) = self { rules.as_slice() } else { &[] };
        let rule = rules.iter().find(|(matcher, _)| matcher.matches(outcome));
        rule.map_or(std::slice::from_ref(outcome), |(_, outcomes)| outcomes)
    }

    /// Whether it stands for a layer that is not there at all.
    pub fn is_inert(&self) -> bool {
        matches!(self, Self::Retry(policies) if policies.is_empty())
    }
}

impl Layer {
    pub(crate) fn new(owner: impl Into<String>, role: Role, behaviour: Behaviour) -> Self {
        Self {
            owner: owner.into(),
            role,
            behaviour,
            span: None,
            doubt: None,
            delivers_at_least_once: false,
            keeps_request_id: false,
            machinery: None,
        }
    }

    /// A layer that retries. If its attempts are assumed, it may as well make one.
    pub(crate) fn retry(owner: impl Into<String>, role: Role, policies: Vec<Policy>) -> Self {
        let doubt =
            policies.iter().find_map(|policy| policy.attempts.origin.assumption()).map(|reason| {
                let lower = |policy: &Policy| match policy.attempts.origin.assumption() {
                    Some(_) => policy.with_attempts(Count::ONE),
                    None => policy.clone(),
                };
                Doubt::unless(reason, Behaviour::Retry(policies.iter().map(lower).collect()))
            });
        Self { doubt, ..Self::new(owner, role, Behaviour::Retry(policies)) }
    }

    pub(crate) fn wait(
        owner: impl Into<String>,
        role: Role,
        limit: Valued<Option<Duration>>,
        outcome: Outcome,
    ) -> Self {
        let doubt = limit.origin.assumption().map(|reason| {
            // An unknown timeout may be as short as a second, which lets more attempts out.
            let limit =
                Valued { value: Some(Duration::from_secs(1)), origin: limit.origin.clone() };
            Doubt::unless(reason, Behaviour::Wait { limit, outcome: outcome.clone() })
        });
        Self { doubt, ..Self::new(owner, role, Behaviour::Wait { limit, outcome }) }
    }

    pub(crate) fn translate(
        owner: impl Into<String>,
        role: Role,
        rules: Vec<(Matcher, Vec<Outcome>)>,
    ) -> Self {
        Self::new(owner, role, Behaviour::Translate(rules))
    }

    /// `collect` would keep the layers' own buffer, which is many times too large for their pointers.
    pub(crate) fn shared(layers: impl IntoIterator<Item = Self>) -> Vec<Arc<Self>> {
        let mut shared = Vec::new();
        shared.extend(layers.into_iter().map(Arc::new));
        shared
    }

    pub(crate) fn with(self, machinery: Machinery) -> Self {
        Self { machinery: Some(machinery), ..self }
    }

    pub(crate) fn at(self, span: &Span) -> Self {
        Self { span: Some(span.clone()), ..self }
    }

    /// How long it lets the work inside take, if it is a deadline or a wait. `None` inside is for ever.
    pub fn time_allowed(&self) -> Option<(Option<Duration>, &Origin)> {
        match &self.behaviour {
            Behaviour::Deadline { limit, .. } => Some((Some(limit.value), &limit.origin)),
            Behaviour::Wait { limit, .. } => Some((limit.value, &limit.origin)),
            _ => None,
        }
    }

    /// Its policies, if it retries.
    pub fn policies(&self) -> &[Policy] {
        match &self.behaviour {
            Behaviour::Retry(policies) => policies,
            _ => &[],
        }
    }
}

impl Doubt {
    /// The layer's own behaviour is counted, and `instead` only tests how sure that count is.
    pub(crate) fn unless(reason: impl Into<String>, instead: Behaviour) -> Self {
        Self { reason: reason.into(), instead, as_likely: false, summary: None }
    }
}

/// When, how often and for how long a layer tries again.
#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    pub retries_on: Matcher,
    /// The first attempt included.
    pub attempts: Valued<Count>,
    pub knob: Option<Knob>,
    pub backoff: Backoff,
    /// Waits run from the start of an attempt, as a visibility timeout does.
    pub waits_from_start: bool,
    pub time_limit: Option<TimeLimit>,
    /// A quota that ends it sooner than its own count may: a Standard workflow's history.
    pub room_for: Count,
    /// What ends a policy that has no count limit: "for 4 days, about 11,520 receives".
    pub ended_by: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TimeLimit {
    /// No attempt starts this long after the first.
    Age(Valued<Duration>),
    /// No retry is decided on this long after the first attempt, though its wait may run past.
    GiveUp(Duration),
}

impl TimeLimit {
    pub fn duration(&self) -> Duration {
        match self {
            Self::Age(age) => age.value,
            Self::GiveUp(after) => *after,
        }
    }
}

/// The setting that changes a policy's attempts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Knob {
    pub name: String,
    pub counts_retries: bool,
    /// Where it goes: "in the function's environment".
    pub place: &'static str,
}

impl Knob {
    pub(crate) fn attempts(name: &str, place: &'static str) -> Self {
        Self { name: name.to_owned(), counts_retries: false, place }
    }

    pub(crate) fn retries(name: &str, place: &'static str) -> Self {
        Self { name: name.to_owned(), counts_retries: true, place }
    }

    /// The value to write for so many attempts.
    pub fn value_for(&self, attempts: u64) -> u64 {
        attempts.saturating_sub(u64::from(self.counts_retries))
    }
}

impl Policy {
    pub(crate) fn new(retries_on: Matcher, attempts: Valued<Count>, backoff: Backoff) -> Self {
        Self {
            retries_on,
            attempts,
            knob: None,
            backoff,
            waits_from_start: false,
            time_limit: None,
            room_for: Count::Unbounded,
            ended_by: None,
        }
    }

    pub(crate) fn set_by(self, knob: Knob) -> Self {
        Self { knob: Some(knob), ..self }
    }

    pub(crate) fn until_age(self, age: Valued<Duration>) -> Self {
        Self { time_limit: Some(TimeLimit::Age(age)), ..self }
    }

    pub(crate) fn with_attempts(&self, attempts: Count) -> Self {
        Self { attempts: self.attempts.clone().map(|_| attempts), ..self.clone() }
    }

    /// The one step that every user of a layer drives: after `made` attempts, the last of which
    /// ran over `last`, is there another, and in what range of time from the first does it start?
    #[inline(always)] // Most callers need one end of the range, and the other then costs nothing.
    pub fn step(&self, made: u64, last: std::ops::Range<Duration>) -> Option<Delay> {
        if Count::Finite(made) >= self.attempts.value.min(self.room_for) {
            return None;
        }
        let wait = self.backoff.delay(made.saturating_sub(1));
        let from = if self.waits_from_start { last.start } else { last.end };
        let start =
            Delay { least: from.saturating_add(wait.least), most: from.saturating_add(wait.most) };
        match &self.time_limit {
            Some(TimeLimit::Age(age)) if start.least >= age.value => None,
            Some(TimeLimit::GiveUp(after)) if last.end >= *after => None,
            _ => Some(start),
        }
    }

    /// Neither a count nor a time ends it.
    pub fn is_endless(&self) -> bool {
        self.attempts.value == Count::Unbounded && self.time_limit.is_none()
    }
}

/// A set of outcomes.
#[derive(Clone, Debug, PartialEq)]
pub enum Matcher {
    Symptoms(BySymptom<bool>),
    /// Anything but a normal return.
    Failure,
    /// A failure, or an item named in `batchItemFailures`.
    FailureOrItem,
    Exactly(Outcome),
    /// A state's `ErrorEquals`.
    ErrorNames(Arc<[String]>),
}

impl Matcher {
    pub(crate) fn symptoms(symptoms: &[Symptom]) -> Self {
        Self::Symptoms(BySymptom::from_fn(|symptom| symptoms.contains(&symptom)))
    }

    pub fn matches(&self, outcome: &Outcome) -> bool {
        match (self, outcome) {
            (_, Outcome::Hung) => false,
            (Self::Exactly(wanted), _) => wanted == outcome,
            (Self::Symptoms(set), Outcome::Failed(symptom)) => set[*symptom],
            (Self::ErrorNames(names), Outcome::Raised(error)) => {
                names.iter().any(|name| states_error::covers(name, error.as_deref()))
            }
            (Self::Symptoms(_) | Self::ErrorNames(_), _) | (_, Outcome::Succeeded) => false,
            (Self::Failure, _) => *outcome != Outcome::ReportedItem,
            (Self::FailureOrItem, _) => true,
        }
    }
}
