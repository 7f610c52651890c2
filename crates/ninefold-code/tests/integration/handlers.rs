//! Reads the handlers in `handlers/*.txt` and compares each with what is expected of it.
//!
//! Text before the first `=== title` starts every case's `app` file, and `--- path` starts another
//! file. `>>>` lines are the calls, exactly. A `+` line is a detail that some call has, and each
//! `!!!` line is part of one gap. A `=` line is a fact, exactly, and a case with facts need not list
//! its calls.

use ninefold_model::{Call, Client, Exit, Given, Literal, Symptom, Wrapper};

use crate::facts::facts;
use crate::program::read;

const FAULTS: [(Symptom, &str); 3] =
    [(Symptom::Error, "error"), (Symptom::Throttle, "throttle"), (Symptom::Timeout, "timeout")];

/// Makes a test of each table, given its first file's name and its own.
macro_rules! tables {
    ($($test:ident: $entry:literal, $table:literal;)*) => {
        pub(crate) const TABLES: &[(&str, &str)] = &[$(($entry, include_str!($table))),*];
        $(
            #[test]
            fn $test() {
                check(($entry, include_str!($table)));
            }
        )*
    };
}

tables! {
    python_clients: "app.py", "handlers/python-clients.txt";
    python_failures: "app.py", "handlers/python-failures.txt";
    javascript_clients: "app.ts", "handlers/javascript-clients.txt";
    javascript_failures: "app.ts", "handlers/javascript-failures.txt";
    python_facts: "app.py", "handlers/python-facts.txt";
    javascript_facts: "app.ts", "handlers/javascript-facts.txt";
    go_clients: "main.go", "handlers/go-clients.txt";
    go_failures: "main.go", "handlers/go-failures.txt";
    rust_clients: "src/main.rs", "handlers/rust-clients.txt";
    rust_failures: "src/main.rs", "handlers/rust-failures.txt";
    java_clients: "App.java", "handlers/java-clients.txt";
    java_failures: "App.java", "handlers/java-failures.txt";
    csharp_clients: "App.cs", "handlers/csharp-clients.txt";
    csharp_failures: "App.cs", "handlers/csharp-failures.txt";
    ruby_clients: "app.rb", "handlers/ruby-clients.txt";
    ruby_failures: "app.rb", "handlers/ruby-failures.txt";
    ruby_facts: "app.rb", "handlers/ruby-facts.txt";
    manifests: "app.py", "handlers/manifests.txt";
}

#[derive(Debug, Default)]
pub(crate) struct Case<'a> {
    title: &'a str,
    pub files: Vec<(&'a str, String)>,
    calls: Vec<&'a str>,
    details: Vec<&'a str>,
    facts: Vec<&'a str>,
    gaps: Vec<&'a str>,
}

pub(crate) fn cases<'a>((entry, table): (&'a str, &'a str)) -> Vec<Case<'a>> {
    let (mut prelude, mut cases) = (String::new(), Vec::<Case<'a>>::new());
    for line in table.lines() {
        match (line.split_once(' '), cases.last_mut()) {
            (Some(("===", title)), _) => {
                cases.push(Case {
                    title,
                    files: vec![(entry, prelude.clone())],
                    ..Case::default()
                });
            }
            (_, None) => prelude.extend([line, "\n"]),
            (Some((">>>", call)), Some(case)) => case.calls.push(call),
            (Some(("+", detail)), Some(case)) => case.details.push(detail),
            (Some(("=", fact)), Some(case)) => case.facts.push(fact),
            (Some(("!!!", gap)), Some(case)) => case.gaps.push(gap),
            (Some(("---", path)), Some(case)) => {
                case.files.retain(|(name, text)| *name != entry || !text.is_empty());
                case.files.push((path, String::new()));
            }
            (_, Some(case)) => {
                case.files.last_mut().into_iter().for_each(|it| it.1.extend([line, "\n"]))
            }
        }
    }
    cases
}

fn check(table: (&str, &str)) {
    let mut wrong = Vec::new();
    for case in cases(table) {
        let reading = read(&case.files);
        let facts = facts(&reading);
        let (calls, gaps) = (reading.calls.unwrap_or_default(), reading.gaps);
        let summaries: Vec<_> = calls.iter().map(summary).collect();
        let details: Vec<_> = calls.iter().flat_map(details).collect();
        let gaps: Vec<_> = gaps.into_iter().map(|gap| gap.reason).collect();
        let lacks = |found: &[String], wanted: &&str| !found.iter().any(|it| it.contains(wanted));
        let untrue: Vec<_> =
            case.facts.iter().filter(|&fact| !facts.iter().any(|it| it == fact)).collect();
        if !untrue.is_empty() {
            wrong.push(format!("{}: no {untrue:#?} in {facts:?}", case.title));
        }
        if summaries != case.calls && (case.facts.is_empty() || !case.calls.is_empty()) {
            wrong.push(format!("{}: calls are {summaries:#?}", case.title));
        }
        for detail in case.details.iter().filter(|detail| lacks(&details, detail)) {
            wrong.push(format!("{}: no `{detail}` in {details:?}", case.title));
        }
        if gaps.len() != case.gaps.len() || case.gaps.iter().any(|gap| lacks(&gaps, gap)) {
            wrong.push(format!("{}: gaps are {gaps:#?}", case.title));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

pub(crate) fn summary(call: &Call) -> String {
    let named = [&call.service, &call.operation].map(|name| name.as_deref().unwrap_or("?"));
    let head: Vec<_> = named.into_iter().chain(call.resource.as_deref()).collect();
    let exit = |symptom| match call.exits[symptom] {
        Exit::Raises(_) => "raises",
        Exit::ReportsItem(_) => "reports",
        Exit::Swallows(_) => "swallows",
    };
    let exits = FAULTS.map(|(symptom, _)| exit(symptom));
    let mut ending = if exits == [exits[0]; 3] { exits[0].to_owned() } else { exits.join(" ") };
    if call.operation.as_deref() == Some("Invoke") && call.invocation == Given::Unset {
        ending = format!("{ending}, callee {}", exit(Symptom::CalleeFailed));
    }
    let wrappers = call.wrappers.iter().map(|wrapper| {
        let on: Vec<_> =
            FAULTS.iter().filter(|it| wrapper.retries_on[it.0]).map(|it| it.1).collect();
        let on = match on.len() {
            0 => "nothing".to_owned(),
            3 => "all".to_owned(),
            _ => on.join(" "),
        };
        let doubt = if wrapper.attempts.origin.assumption().is_some() { "?" } else { "" };
        format!("{} {}{doubt} on {on}", wrapper.name, wrapper.attempts.value)
    });
    [head.join(" ")].into_iter().chain(wrappers).chain([ending]).collect::<Vec<_>>().join(" | ")
}

pub(crate) fn details(call: &Call) -> Vec<String> {
    let client = match &call.client {
        Client::Http { library, timeout } => {
            format!(
                "{library} waits {}",
                timeout.value.map_or("for ever".into(), |it| format!("{it:?}"))
            )
        }
        Client::Aws(client) => {
            let options = client.options.iter().map(|(name, given)| match given.value() {
                Some(Literal::Number(number)) => format!("{name}={number}"),
                Some(Literal::Text(text)) => format!("{name}={text}"),
                Some(other) => format!("{name}={other:?}"),
                None => format!("{name}=?"),
            });
            format!("{} options {}", client.package, options.collect::<Vec<_>>().join(" "))
        }
    };
    let exits = FAULTS.map(|(symptom, name)| match &call.exits[symptom] {
        Exit::Raises(types) => format!("{name} raises {}", types.join("/")),
        Exit::ReportsItem(span) | Exit::Swallows(span) => format!("caught at `{}`", span.text()),
    });
    let deadline = call.deadline.value().map(|deadline| format!("deadline {deadline:?}"));
    let invocation = call.invocation.value().map(|invocation| format!("{invocation:?}"));
    let wrappers = call.wrappers.iter().flat_map(wrapper_details);
    [client].into_iter().chain(exits).chain(deadline).chain(invocation).chain(wrappers).collect()
}

fn wrapper_details(wrapper: &Wrapper) -> Vec<String> {
    let retries = wrapper.attempts.value.finite().map_or(5, |attempts| attempts.min(6) - 1);
    let sleeps = (0..retries).map(|retry| {
        let delay = wrapper.backoff.delay(retry);
        let [least, most] =
            [delay.least, delay.most].map(|it| (it.as_secs_f64() * 1e3).round() / 1e3);
        if least == most { least.to_string() } else { format!("{least}..{most}") }
    });
    let setting = wrapper.setting.as_deref().unwrap_or("nothing");
    let unit = if wrapper.counts_retries { " (retries)" } else { "" };
    let written = wrapper.attempts.origin.span().map(|span| span.text()).unwrap_or_default();
    let limit = wrapper.give_up_after.map(|after| format!("gives up after {after:?}"));
    let sleeps = format!("sleeps {}", sleeps.collect::<Vec<_>>().join(" "));
    [sleeps, format!("set by {setting}{unit} at `{written}`")].into_iter().chain(limit).collect()
}
