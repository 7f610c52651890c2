//! `missing-timeout`: a plain HTTP call can wait for ever.

use std::time::Duration;

use ninefold_model::{
    Client, Entry, Exit, Explanation, Finding, Given, Level, Origin, RUN_TIME_MARKER, Sender,
    Service, Spoken, StartedBy, Symptom, Valued, fold,
};

use crate::calls::Made;
use crate::causes::Causes;
use crate::{Context, Rule};

pub(super) static RULE: Rule = Rule {
    check,
    explanation: Explanation {
        id: "missing-timeout",
        level: Level::Warning,
        summary: "A plain HTTP call can wait for ever",
        what: "An HTTP client with no default timeout, such as requests, urllib, axios or got, is given none. The five \
            minutes of fetch and aiohttp count as none, unless the function can outlast them. There is one \
            finding for each client in a file. A custom resource's answer to CloudFormation, and calls to `localhost`, are spared. \
            It is minor in a function that is stopped within 3 s, or within 10 s if the code would only pass on or log the failure.",
        why: "A server that accepts the connection and never answers holds the function until Lambda stops it. No error \
            handler runs, the time is billed, and the whole event is retried.",
        example: "```python\nrequests.get(url)\n```",
        fix: "Give each call, or the client, a timeout well inside the function's.",
        sources: &[
            "Requests documentation: timeouts",
            "Amazon Builders' Library: Timeouts, retries, and backoff with jitter",
        ],
    },
};

const CALLS_LABELLED: usize = 5;
/// A default this long, as fetch and aiohttp have, only reclaims dead connections.
const LAST_RESORT: Duration = Duration::from_mins(5);

/// Lambda's default timeout. No usual HTTP timeout would fire before it.
const AT_ONCE: Duration = Duration::from_secs(3);
/// About what an HTTP timeout would be set to.
const SOON: Duration = Duration::from_secs(10);

fn check(context: Context<'_>) -> Vec<Finding> {
    let waiting = context.calls().filter(|&made| !is_spared(context, made)).filter_map(|made| {
        match &made.call.client {
            Client::Http { library, timeout }
                if never_fires(timeout, made) && made.call.deadline == Given::Unset =>
            {
                Some((made, *library, advice(library)?))
            }
            _ => None,
        }
    });
    let mut causes = Causes::new();
    // Inline handlers share their template's path, and nothing else.
    let file = |made: Made<'_>| {
        (
            made.call.span.source().path().to_owned(),
            made.function.program.is_inline().then_some(made.id),
        )
    };

    for mut calls in fold(waiting, |&(made, library, _)| (file(made), library)) {
        calls.sort_by_key(|&(made, ..)| minor(made).is_some());
        let (first, library, advice) = calls[0];
        for &(made, ..) in &calls {
            causes.add((file(first), library), &made.function.identity, || {
                let deadline = first.function.timeout_or_default().value;
                // A write that is given up on may still take effect, so it gets most of the time.
                let writes = calls.iter().any(|(made, ..)| {
                    matches!(made.call.operation.as_deref(), Some("POST" | "PATCH"))
                });
                let seconds = match writes {
                    true => (deadline.as_secs() * 4 / 5).clamp(1, 30),
                    false => (deadline.as_secs() / 3).clamp(1, 10),
                };
                let help = advice
                    .replace("{s}", &seconds.to_string())
                    .replace("{ms}", &(seconds * 1_000).to_string());
                let others =
                    fold(&calls, |(made, ..)| &made.call.span).into_iter().take(CALLS_LABELLED);
                let primary = first.label(format!(
                    "waits until the function is stopped, after {}",
                    Spoken(deadline)
                ));
                Finding::new(
                    &RULE.explanation,
                    &first.function.identity,
                    format!("a call through {library} has no timeout"),
                    primary,
                )
                .about(format!(
                    "{library} in {}",
                    first.call.span.source().path().file_name().unwrap_or_default()
                ))
                .labelled(others.map(|same| same[0].0.label("and so does this")))
                .advising(help + &once_it_fires(context, first))
                .minor_if(minor(first))
            });
        }
    }
    causes.into_findings()
}

/// Today a hang fails the run. A timeout whose error is caught would turn that into a success.
fn once_it_fires(context: Context<'_>, made: Made<'_>) -> String {
    let Exit::Swallows(caught) = &made.call.exits[Symptom::Timeout] else { return String::new() };
    let entries = context.analysis.entries(made.id);
    let remedy = if entries.iter().any(|entry| serves_a_stack(context, entry)) {
        "tell CloudFormation `FAILED` from there"
    } else if made.call.conduct.only_logs_failure && !entries.is_empty() {
        "pass it on, unless the call is optional"
    } else {
        return String::new();
    };
    format!("; its error will be caught at {caught}, so {remedy}")
}

fn serves_a_stack(context: Context<'_>, entry: &Entry) -> bool {
    let StartedBy::Trigger(id) = entry.by else { return false };
    matches!(context.app.triggers[id.0].sender, Sender::Service(Service::CustomResource))
}

fn minor(Made { function, call, .. }: Made<'_>) -> Option<&'static str> {
    let recovers = !call.wrappers.is_empty()
        || match call.exits[Symptom::Timeout] {
            Exit::Raises(_) => false,
            Exit::ReportsItem(_) => true,
            Exit::Swallows(_) => !call.conduct.at_most_returns_failure,
        };
    match function.timeout_or_default().value {
        limit if limit <= AT_ONCE => {
            Some("the function's own timeout leaves no room for a shorter one")
        }
        limit if limit <= SOON && !recovers => Some(
            "the function's own timeout ends the wait soon, and the code would not recover from an earlier one",
        ),
        _ => None,
    }
}

fn never_fires(timeout: &Valued<Option<Duration>>, made: Made<'_>) -> bool {
    match (timeout.value, &timeout.origin) {
        (None, origin) => origin.assumption().is_none(),
        (Some(limit), Origin::Default(_)) if limit >= LAST_RESORT => {
            let deadline = made.function.timeout_or_default();
            deadline.origin.assumption().is_none() && deadline.value <= limit
        }
        (Some(_), _) => false,
    }
}

/// A custom resource's answer is its last act, so a timeout would change nothing. An extension is on the same machine.
fn is_spared(context: Context<'_>, made: Made<'_>) -> bool {
    let entries = context.analysis.entries(made.id);
    let is_local = |url: &str| {
        ["http://localhost", "http://127.0.0.1"].iter().any(|host| url.starts_with(host))
    };
    made.call.resource.as_deref().is_some_and(is_local)
        || (made.call.operation.as_deref() == Some("PUT")
            && (entries.is_empty() || entries.iter().any(|entry| serves_a_stack(context, entry)))
            && made.call.resource.as_deref().is_none_or(|url| url == RUN_TIME_MARKER))
}

/// How a library is given a timeout. `None` if it can't be.
fn advice(library: &str) -> Option<&'static str> {
    Some(match library {
        "cfnresponse" => return None,
        "axios" | "ky" => "pass `timeout: {ms}`",
        "got" => "pass `timeout: { request: {ms} }`",
        "fetch" | "node-fetch" | "http" => "pass `signal: AbortSignal.timeout({ms})`",
        "aiohttp" => "pass `timeout=aiohttp.ClientTimeout(total={s})`",
        "http.client" => "pass `timeout={s}` where the connection is made",
        "net/http" => {
            "use an `http.Client` with `Timeout: {s} * time.Second`, or a context with a timeout"
        }
        "java.net.http" => "add `.timeout(Duration.ofSeconds({s}))` to the request's builder",
        "HttpURLConnection" => "call `setReadTimeout({ms})` on the connection",
        "RestTemplate" => "call `setReadTimeout({ms})` on its request factory",
        "Apache HttpClient" => "give it a `RequestConfig` with `.setSocketTimeout({ms})`",
        "Apache HttpClient 5" => {
            "give it a `RequestConfig` with `.setResponseTimeout(Timeout.ofSeconds({s}))`"
        }
        "OkHttp" => "add `.readTimeout(Duration.ofSeconds({s}))` to the client's builder",
        "HttpClient" => "set `Timeout = TimeSpan.FromSeconds({s})` on the client",
        "reqwest" => {
            "add `.timeout(Duration::from_secs({s}))` to the client's builder or to the request"
        }
        _ => "pass `timeout={s}`",
    })
}
