//! One setting at a lower count: in words, and as changes if it can be changed without a person.

use ninefold_model::{
    Call, Chain, Change, Client, FunctionId, Holder, Origin, Role, Sender, Service, StartedBy,
    call_name,
};
use ninefold_syntax::Span;

use super::dials::{Dial, MAX_ATTEMPTS, Turn};
use super::floors::Floor;
use super::{Mender, clients};

const KEEP_EVENTS: &str = "events then run out sooner, so keep them in a dead-letter queue";

pub(super) struct Step {
    pub(super) dial: Dial,
    pub(super) attempts: u64,
    /// What follows "set".
    pub(super) order: String,
    pub(super) caution: Option<String>,
    /// Or why it takes a person.
    pub(super) changes: Result<Vec<Change>, String>,
}

impl<'a> Mender<'a> {
    pub(super) fn step(&self, chain: &Chain, turn: &Turn<'a>, attempts: u64) -> Step {
        let attempts = attempts.max(self.fewest_attempts(&turn.dial));
        let changes = self.changes(turn, attempts);
        let adds_queue = changes.iter().flatten().any(|it| matches!(it, Change::KeepFailures(_)));
        let caution = match &turn.dial {
            Dial::Other(_) if turn.function.is_none() => Some(KEEP_EVENTS.to_owned()),
            _ => adds_queue.then(|| KEEP_EVENTS.to_owned()),
        };
        let step = Step {
            dial: turn.dial.clone(),
            attempts,
            order: order(turn, attempts),
            caution,
            changes,
        };
        let floor = turn.call.and_then(|_| self.floor(&turn.dial));
        match floor.filter(|floor| floor.attempts > attempts) {
            Some(floor) => spared(step, chain, turn, floor),
            None => step,
        }
    }

    fn changes(&self, turn: &Turn<'a>, attempts: u64) -> Result<Vec<Change>, String> {
        let (policy, owner) = (turn.factor.policy, &turn.factor.layer.owner);
        if let (Some(_), None, Role::Client) = (turn.function, turn.call, turn.factor.layer.role) {
            return Err(
                "its code was not read, so the calls that a limit would cut can't be weighed"
                    .into(),
            );
        }
        if turn.function.is_some_and(|id| self.context.app.functions[id.0].has_guessed_code) {
            return Err(
                "its source was found by name alone; give its `source` in ninefold.toml".into()
            );
        }
        if let Origin::Assumed { reason, .. } = &policy.attempts.origin {
            return Err(format!("the count that holds now is not known: {reason}"));
        }
        let change = match &turn.dial {
            Dial::Variable(function, name) => self.variable(*function, name, turn, attempts)?,
            Dial::Written(at) => {
                let value = rewritten(at.text(), turn, attempts).filter(|_| is_only_a_count(at));
                let value = value
                    .ok_or_else(|| format!("the count at {at} is not a literal of its own"))?;
                Change::Literal { at: at.clone(), name: setting(turn), value }
            }
            Dial::Unwritten(at) => {
                return Err(format!(
                    "the change belongs in the code at {at}, which has no count to edit"
                ));
            }
            Dial::Platform(holder) => {
                return self.guarded(holder, Change::Attempts(holder.clone(), attempts));
            }
            Dial::Retrier(last, position) => self.retrier(last, *position, attempts)?,
            Dial::Other(_) => {
                return Err(format!(
                    "the attempts of {owner} are not among the settings that fix writes"
                ));
            }
        };
        Ok(vec![change])
    }

    fn variable(
        &self,
        id: FunctionId,
        name: &str,
        turn: &Turn<'_>,
        attempts: u64,
    ) -> Result<Change, String> {
        let (app, entries) = (self.context.app, self.context.analysis.entries(id));
        let function = &app.functions[id.0];
        let is_at_the_edge = entries.iter().any(|entry| {
            matches!(entry.by, StartedBy::Trigger(by)
                if matches!(app.triggers[by.0].sender, Sender::Service(Service::Edge)))
        });
        if is_at_the_edge || !function.host.is_lambda() {
            return Err(
                "it has no Lambda environment to hold the limit, so set it on the client".into()
            );
        }
        let value = match function.program.environment.get(name) {
            Some(now) if name != MAX_ATTEMPTS => rewritten(&now.text, turn, attempts)
                .ok_or_else(|| format!("the code works the count out from `{name}`"))?,
            _ => attempts,
        };
        Ok(Change::Variable { function: id, name: name.to_owned(), value })
    }

    fn retrier(&self, last: &Span, position: usize, attempts: u64) -> Result<Change, String> {
        let retried = self.retried(last).filter(|it| it.is_caught);
        let retried =
            retried.ok_or("executions would fail sooner, and the state has no `Catch` for them")?;
        let retrier = &retried.state.retriers[position];
        Ok(Change::Retrier {
            workflow: retried.workflow,
            state: retried.state.name.clone(),
            at: retrier.span.clone(),
            count: retrier.retries.span().cloned(),
            retries: attempts - 1,
        })
    }
}

/// The step that spares a call which has no other retry.
fn spared(step: Step, chain: &Chain, turn: &Turn<'_>, floor: &Floor<'_>) -> Step {
    let other = &floor.chain.call;
    let name = call_name(other.service.as_deref(), other.operation.as_deref());
    let at = other.span.as_ref().unwrap_or(&other.caller.span);
    let is_same_call = turn.call.is_some_and(|call| call.span == *at);
    if let Some(caught) =
        floor.swallowed.filter(|_| is_same_call && other.caller == chain.call.caller)
    {
        let why =
            format!("the error of {name} is swallowed at {caught}, so nothing else would retry it");
        return Step {
            caution: Some(format!(
                "{why}: raise it first and audit again, as that changes the counts"
            )),
            changes: Err(why),
            ..step
        };
    }
    let alone = match floor.swallowed {
        Some(_) if other.caller == chain.call.caller => "whose error is swallowed".to_owned(),
        Some(_) => format!("whose error {} swallows", other.caller.label()),
        None if other.caller == chain.call.caller => {
            "which on another way in has no other retry".to_owned()
        }
        None => format!("which in {} has no other retry", other.caller.label()),
    };
    let why = format!("{} would also cut {name} at {at}, {alone}", setting(turn));
    let client = turn.call.and_then(|call| call.conduct.client_built.as_ref());
    let order = match (client_option(turn, step.attempts), turn.call) {
        (Some(option), Some(call)) => {
            format!("`{option}` on a client for the call at {} alone", call.span)
        }
        _ => format!("{}, for this call alone", step.order),
    };
    let hint = client.map(|at| format!("; its client is built at {at}")).unwrap_or_default();
    Step { order, caution: Some(why.clone()), changes: Err(why + &hint), ..step }
}

fn client_option(turn: &Turn<'_>, attempts: u64) -> Option<String> {
    match (turn.factor.layer.role, turn.call, &turn.factor.policy.knob) {
        (Role::Client, Some(Call { client: Client::Aws(client), .. }), Some(knob)) => {
            Some(clients::option(client.sdk, knob, attempts))
        }
        _ => None,
    }
}

fn order(turn: &Turn<'_>, attempts: u64) -> String {
    let policy = turn.factor.policy;
    if let (Dial::Unwritten(at), Some(option)) = (&turn.dial, client_option(turn, attempts)) {
        let is_built_there = turn.call.is_some_and(|call| call.conduct.client_built.is_some());
        let used = if is_built_there { "" } else { " that is used" };
        return format!("`{option}` on the client{used} at {at}");
    }
    let Some(knob) = &policy.knob else { return format!("{} to {attempts}", setting(turn)) };
    let place = match (&policy.attempts.origin, &turn.dial) {
        (Origin::Set(_), _) => String::new(),
        (_, Dial::Platform(Holder::Async(_, Some(_)))) => {
            " in the EventInvokeConfig of the alias or version that is invoked".to_owned()
        }
        _ => format!(" {}", knob.place),
    };
    format!("`{}` to {}{place}", knob.name, knob.value_for(attempts))
}

fn setting(turn: &Turn<'_>) -> String {
    match &turn.factor.policy.knob {
        Some(knob) => format!("`{}`", knob.name),
        None => format!("the attempts of the {}", turn.factor.layer.owner),
    }
}

/// What a number must become. It may count retries or end a range, and so be one off.
fn rewritten(text: &str, turn: &Turn<'_>, attempts: u64) -> Option<u64> {
    let written: u64 = text.trim().trim_matches(['"', '\'']).parse().ok()?;
    let now = turn.factor.multiplier().finite().filter(|now| now.abs_diff(written) <= 1)?;
    (attempts + u64::from(written > now)).checked_sub(u64::from(written < now))
}

/// A constant that is not named for retries may have other uses.
fn is_only_a_count(at: &Span) -> bool {
    const WORDS: [&str; 3] = ["attempt", "retr", "tries"];
    let before = at.source().line_before(at.range().start).to_ascii_lowercase();
    let is_constant = before.trim_end().ends_with('=') && !before.contains(['(', '<', '>']);
    !is_constant || WORDS.iter().any(|word| before.contains(word))
}
