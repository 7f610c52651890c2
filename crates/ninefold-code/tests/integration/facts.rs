//! Words what a handler's calls send and what the code does round them, for the tables' `=` lines.

use ninefold_code::Reading;
use ninefold_model::{Call, DuplicateGuard, PackageVersion, Parameter, Provenance, Reply};
use ninefold_syntax::Span;

pub(crate) fn facts(reading: &Reading) -> Vec<String> {
    let batch = match &reading.batch_reply {
        Some(reply) => format!("batch reply: {}", reply.flaw.as_deref().unwrap_or("sound")),
        None => "no batch reply".to_owned(),
    };
    let of_calls = reading.calls.iter().flatten().flat_map(|call| {
        let operation = call.operation.as_deref().unwrap_or("?");
        facts_of(call).into_iter().map(move |fact| format!("{operation} {fact}"))
    });
    let packages = reading.packages.iter().map(|(name, version)| match version {
        PackageVersion::Pinned(version, _) => format!("ships {name} {version}"),
        PackageVersion::Range { lowest, .. } => format!("ships {name} from {lowest}"),
    });
    of_calls.chain(packages).chain([batch]).collect()
}

fn facts_of(call: &Call) -> Vec<String> {
    let conduct = &call.conduct;
    let either = |holds: bool, yes: &str, no: &str| if holds { yes } else { no }.to_owned();
    let callee = |span: &Span| span.text().split('(').next().unwrap_or_default().to_owned();
    let earlier: Vec<_> = conduct.follows.iter().map(|call| call.operation.as_str()).collect();
    let mut facts = vec![
        either(call.parameters.complete, "has no other parameters", "may have other parameters"),
        either(conduct.only_logs_failure, "only logs", "does not only log"),
        either(conduct.is_waiter, "is a waiter", "is no waiter"),
        either(conduct.is_conditional, "is conditional", "is unconditional"),
        either(conduct.repeated_at_once_by.is_some(), "is resent at once", "is not resent at once"),
        format!("follows {earlier:?}"),
        match &conduct.reply {
            _ if conduct.returns_reply => "reply escapes".to_owned(),
            Reply::Read(names) => format!("reads {names:?}"),
            Reply::Escapes => "reply escapes".to_owned(),
        },
        match &conduct.client_built_each_run {
            Some(span) => format!("client is built each run by {}", callee(span)),
            None => "client is kept".to_owned(),
        },
        match &conduct.duplicate_guard {
            Some(DuplicateGuard::Powertools(_)) => "is guarded by Powertools".to_owned(),
            Some(DuplicateGuard::Check(span)) => format!("is guarded by {}", callee(span)),
            None => "is unguarded".to_owned(),
        },
    ];
    facts.extend(call.wrappers.iter().map(|it| {
        let verb = either(it.retries_permanent_errors, "retries", "spares");
        format!("{} {verb} permanent errors", it.name)
    }));
    facts.extend(call.parameters.given.iter().map(|(name, it)| format!("{name}: {}", worded(it))));
    facts
}

fn worded(parameter: &Parameter) -> String {
    let provenance = match &parameter.provenance {
        Provenance::Fresh { reused_by, made_at } => {
            format!("Fresh from {}, reused by {reused_by}", made_at.text())
        }
        other => format!("{other:?}"),
    };
    match parameter.text.as_deref() {
        None | Some("${?}") => provenance,
        Some(text) => format!("`{text}` {provenance}"),
    }
}
