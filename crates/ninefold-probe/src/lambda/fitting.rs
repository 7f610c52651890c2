//! Gives a sample event the fields that a handler looks for, until it leads to the call.
//!
//! A field starts as an object. What the next run reads from it tells whether it stays one, or
//! becomes a list or a string.

use std::time::{Duration, Instant};

use ninefold_model::Function;
use serde_json::{Value, json};
use uuid::Uuid;

use super::event::{Event, parsed};
use crate::Error;
use crate::ending::Ending;
use crate::endpoint::{Aim, Script};
use crate::stage::{Cue, Stage};

const MOST_RUNS: usize = 60;
const TIME_ALLOWED: Duration = Duration::from_secs(20);
/// Ends a missed path where the handler took something for a list.
const ITEMS: &str = "*";
const TEXT: &str = "sample";

/// Where the samples hold what a sender was given. Each is an object, or JSON in a string.
const PAYLOADS: [&str; 11] = [
    "",
    "/arguments",
    "/body",
    "/detail",
    "/headers",
    "/pathParameters",
    "/queryStringParameters",
    "/Records/0/body",
    "/Records/0/Sns/Message",
    "/ResourceProperties",
    "/0/body",
];

/// Plays runs in which every call succeeds, and keeps the event that gets furthest.
pub(super) fn fit(
    stage: &mut Stage<'_>,
    function: &Function,
    aim: &Aim,
    event: &mut Event,
) -> Result<(), Error> {
    let (mut trial, mut open, mut most_calls, began) = (event.clone(), None, 0, Instant::now());
    stage.trace_reads(true);
    stage.ledger().script = Script::healthy();
    for _ in (0..MOST_RUNS).take_while(|_| began.elapsed() < TIME_ALLOWED) {
        stage.forget();
        let invocation = Some(trial.invocation(function, 0, Uuid::new_v4()));
        let Some(played) = stage.play(Cue { invocation, ..Cue::default() })? else { break };
        let (ending, ledger) = (played.ending.clone(), stage.ledger());
        let is_reached = ledger.sources.iter().any(|it| aim.covers(&it.service, &it.operation));
        if is_reached || ledger.sources.len() >= most_calls {
            (*event, most_calls) = (trial.clone(), ledger.sources.len());
        }
        let Some((value, added)) = trial.as_sample().filter(|_| !is_reached) else { break };
        let mut sample = Sample { value, added, open: &mut open };
        if !sample.add_missed(&ledger.missed) && !sample.add_named_in(&ending) {
            break;
        }
    }
    stage.trace_reads(false);
    Ok(())
}

struct Sample<'a> {
    value: &'a mut Value,
    /// The names of its new fields.
    added: &'a mut Vec<String>,
    /// The path of the last, while its type is not settled.
    open: &'a mut Option<Vec<String>>,
}

impl Sample<'_> {
    /// `false` if there is nothing to add.
    fn add_missed(&mut self, missed: &[Vec<String>]) -> bool {
        let open = self.open.take();
        let is_next = |path: &&Vec<String>| match (path.split_last(), &open) {
            (Some((_, holder)), Some(open)) => holder == open,
            (last, _) => last.is_some_and(|(key, _)| key != ITEMS),
        };
        let (Some(mut path), open) = (missed.iter().rfind(is_next).cloned(), &open) else {
            return open.is_some_and(|path| set(self.value, &path, TEXT.into()).is_some());
        };
        match (path.last_mut(), open) {
            (Some(key), Some(open)) if key == ITEMS => {
                *key = "0".to_owned();
                set(self.value, open, json!([null]));
            }
            (key, _) => self.added.extend(key.filter(|it| !self.added.contains(it)).cloned()),
        }
        set(self.value, self.open.insert(path), json!({TEXT: TEXT})).is_some()
    }

    /// For reads that no shim sees: the field that serde or a `KeyError` names goes in every payload.
    fn add_named_in(&mut self, ending: &Ending) -> bool {
        let Ending::Raised { name, message, is_fatal: false } = ending else { return false };
        let field = match message.split_once("missing field `") {
            Some((_, rest)) => rest.split('`').next(),
            None => message.split('\'').nth(1).filter(|_| name == "KeyError"),
        };
        let Some(field) = field.filter(|field| !self.added.iter().any(|it| it == field)) else {
            return false;
        };
        self.added.push(field.to_owned());
        for place in PAYLOADS {
            let payload = self.value.pointer_mut(place).filter(|it| it.get(field).is_none());
            payload.and_then(|payload| set(payload, &[field.to_owned()], TEXT.into()));
        }
        true
    }
}

/// A path may lead into the JSON that a string holds. `None` if it leads nowhere.
fn set(value: &mut Value, path: &[String], new: Value) -> Option<()> {
    let Some((key, rest)) = path.split_first() else {
        *value = new;
        return Some(());
    };
    match value {
        Value::Object(fields) if rest.is_empty() => _ = fields.insert(key.clone(), new),
        Value::Object(fields) => set(fields.get_mut(key)?, rest, new)?,
        Value::Array(items) => set(items.get_mut(key.parse::<usize>().ok()?)?, rest, new)?,
        text => {
            let mut inner = parsed(text)?;
            set(&mut inner, path, new)?;
            *text = inner.to_string().into();
        }
    }
    Some(())
}
