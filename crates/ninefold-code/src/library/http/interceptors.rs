//! axios's response interceptors, which may swallow an error or send its request again.

use ninefold_model::{Count, Valued, Wrapper};

use super::Request;
use crate::library::{Answer, Use};
use crate::machine::{
    ASSUMED_ATTEMPTS, Arguments, At, Chain, Flow, Jump, Machine, ObjectId, Value, backoff_of,
};

/// Where an instance's error handlers are kept.
const HANDLERS: &str = "%interceptors";
/// The field of a failed request's `config` that holds its error, and that copies of it keep.
const ERROR: &str = "%error";
/// Where the `config` that was sent again is left.
const RESENT: &str = "%resent";
/// An interceptor that is still retrying after this many attempts has no limit.
const MOST_ATTEMPTS: u64 = 40;

/// `client.interceptors.response.use(onResponse, onError)`
pub(super) fn install(m: &mut Machine<'_>, call: &Use<'_>) -> Value {
    let handler = call.arguments.nth(1);
    if call.chain.name_from_end(1) == "response" && handler.is_function() {
        let client = call.chain.before(3);
        let mut handlers = handlers_of(m, &client);
        handlers.push(handler.written_at(call.at));
        let handlers = m.heap.list(handlers, false);
        m.set_member(&client.into(), HANDLERS, handlers);
    }
    Value::unknown()
}

fn handlers_of(m: &Machine<'_>, client: &Chain) -> Vec<Value> {
    let (state, prefix) = client.store();
    m.heap
        .field(state, &format!("{prefix}{HANDLERS}"))
        .and_then(|it| m.items(it))
        .unwrap_or_default()
}

/// Answers a request that is made from a failed one's `config`: it fails in the same way.
pub(super) fn resend(m: &mut Machine<'_>, config: &Value) -> Answer {
    let Some(error) = config.object().and_then(|id| m.heap.field(id, ERROR)).cloned() else {
        return Ok(None);
    };
    m.heap.set(ObjectId::PACKAGE_STATE, RESENT, config.clone());
    m.promise_of(Err(Jump::Throw(error))).map(Some)
}

/// Hands a failed request's error to each of its instance's handlers in turn.
pub(super) fn intercept(
    m: &mut Machine<'_>,
    client: &Chain,
    request: &Request,
    options: &[Value],
    mut flow: Flow,
) -> Flow {
    for handler in handlers_of(m, client) {
        let Err(Jump::Throw(error)) = flow else { break };
        let config = m.heap.record([], false);
        options.iter().rev().for_each(|layer| m.copy_fields(&config, layer));
        let method = request.method().map(|it| it.to_lowercase());
        let headers = m.heap.record([], false);
        let own = [
            ("method", method.as_deref().into()),
            ("url", request.url.clone()),
            ("headers", headers),
            (ERROR, error.clone()),
        ];
        own.into_iter().for_each(|(name, value)| m.set_member(&config, name, value));
        // What an interceptor keeps its count in is its own, so no caller's options hold it.
        config.object().into_iter().for_each(|id| m.heap.edit(id).open = false);
        flow = run(m, &handler, &error, config);
    }
    flow
}

/// Runs a handler for as long as it sends the request again.
fn run(m: &mut Machine<'_>, handler: &Value, error: &Value, mut config: Value) -> Flow {
    let at = handler.origin.unwrap_or_default();
    let (mut sleeps, choices) = (Vec::new(), m.choices_made());
    let result = loop {
        m.set_member(error, "config", config);
        m.heap.set(ObjectId::PACKAGE_STATE, RESENT, Value::null());
        let events = m.event_count();
        let flow = m.handling_error(error.clone(), at, |m| {
            m.call(handler, Arguments::of([error.clone()]), at)
        });
        let result = m.settled(flow)?;
        let resent = m.heap.field(ObjectId::PACKAGE_STATE, RESENT);
        match resent.and_then(|it| it.usable_options().pop()) {
            Some(resent) if (sleeps.len() as u64) < MOST_ATTEMPTS => config = resent,
            _ => break result,
        }
        sleeps.push(m.sleep_since(events));
    };
    if !sleeps.is_empty() {
        let is_certain = m.choices_made() == choices;
        let wrapper = wrapper(m, &sleeps, is_certain, at);
        m.note_wrapper(at, wrapper, true);
    }
    result.map_err(Jump::Throw)
}

fn wrapper(m: &Machine<'_>, sleeps: &[Option<(f64, f64)>], is_certain: bool, at: At) -> Wrapper {
    let span = m.span(at);
    let attempts = match sleeps.len() as u64 {
        retries @ ..MOST_ATTEMPTS => Valued::set(Count::from_retries(retries), span.clone()),
        _ if is_certain => Valued::set(Count::Unbounded, span.clone()),
        _ => Valued::assumed(
            ASSUMED_ATTEMPTS,
            "its limit is known only at run time",
            Some(span.clone()),
        ),
    };
    Wrapper::new("axios interceptor", attempts, backoff_of(sleeps), span)
}
