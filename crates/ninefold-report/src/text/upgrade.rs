//! What the 2026 retry rules change: one table for each kind of client, and under it the functions.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::time::Duration;

use ninefold_model::{
    ClientRetries, ClientUpgrade, Count, Fault, Identity, Level, Move, Overrun, Sdk, SdkUpgrade,
    Sleeps, Spoken, counted, fold, service_name,
};

use super::TextOptions;
use super::style::{self, FAINT, PLAIN, STRONG, paint};
use super::table::{self, Row};

const GROUPS_SHOWN: usize = 6;
const NAMES_SHOWN: usize = 3;

pub(super) fn write(
    upgrade: &SdkUpgrade,
    audit_fails: bool,
    options: TextOptions,
    out: &mut impl Write,
) -> io::Result<()> {
    let (changed, same): (Vec<_>, Vec<_>) = upgrade.clients.iter().partition(|it| it.changes());
    let mut kinds = fold(changed.iter().copied(), |client| (release(client), rows(client)));
    kinds.sort_by_cached_key(|alike| Reverse(alike.iter().map(|client| gravity(client)).max()));
    let labels = fold(&upgrade.clients, |client| client.function.label()).len();
    let has_namesakes = labels < functions(&upgrade.clients);
    for alike in &kinds {
        write_kind(alike, has_namesakes, options, out)?;
    }
    let unchanged = fold(same, |client| why_unchanged(client));
    for alike in &unchanged {
        let names = names(alike.iter().map(|client| &client.function), options);
        writeln!(out, "{}", paint(PLAIN, &format!("{}: {names}.", why_unchanged(alike[0]))))?;
    }
    if !upgrade.not_compared.is_empty() {
        let names = names(&upgrade.not_compared, options);
        let line = format!("Not compared, as the code or its SDK is not read: {names}.");
        writeln!(out, "{}", paint(PLAIN, &line))?;
    }
    writeln!(out, "{}", paint(STRONG, &verdict(upgrade, &changed)))?;
    if audit_fails {
        writeln!(
            out,
            "{}",
            paint(FAINT, "Findings fail the audit; they are shown without --sdk-upgrade.")
        )?;
    }
    Ok(())
}

fn write_kind(
    alike: &[&ClientUpgrade],
    has_namesakes: bool,
    options: TextOptions,
    out: &mut impl Write,
) -> io::Result<()> {
    let services = alike.iter().flat_map(|client| &client.calls);
    let services = services.map(|call| call.service.as_deref().map_or("AWS".into(), service_name));
    let services = listed(services.collect(), options);
    writeln!(out, "{}", paint(STRONG, &format!("{}, for {services}", release(alike[0]))))?;
    table::write(&rows(alike[0]), [16, 0, 0], usize::MAX, out)?;
    if let Some(remark) = how_it_comes(alike[0]) {
        writeln!(out, "  = {remark}")?;
    }
    let mut groups = fold(alike.iter().copied(), |client| (per_event(client), effects(client)));
    groups.sort_by_cached_key(|group| Reverse(gravity(group[0])));
    let (shown, hidden) = groups.split_at(groups.len().min(options.at_most(GROUPS_SHOWN)));
    for group in shown {
        let names = names(group.iter().map(|client| &client.function), options);
        writeln!(out, "  {}: {}", paint(STRONG, &names), per_event(group[0]))?;
        if has_namesakes {
            let first = &group[0].function;
            writeln!(
                out,
                "{}",
                paint(FAINT, &format!("    {} is in {}", first.label(), first.span))
            )?;
        }
        for (level, effect) in effects(group[0]) {
            let style = if level == Level::Note { PLAIN } else { style::of_level(level) };
            writeln!(out, "    {}", paint(style, &effect))?;
        }
    }
    if !hidden.is_empty() {
        let more = functions(hidden.iter().flatten().copied());
        writeln!(out, "{}", paint(FAINT, &format!("  and {more} more; --all lists them")))?;
    }
    writeln!(out)
}

fn release(client: &ClientUpgrade) -> String {
    let (sdk, target) = (client.sdk.family(), client.target);
    match client.step {
        Move::Release(Some(version)) => format!("{sdk} {version} -> {target}"),
        Move::Runtime => format!("{sdk}, bundled: before and from {target}"),
        Move::NextBuild => format!("{sdk}, unpinned: before and from {target}"),
        Move::Behaviour => format!("{sdk}: its `BehaviorVersion` -> the latest"),
        Move::Rewrite => format!("{} -> {target}", client.sdk.name()),
        Move::Release(None) | Move::Legacy | Move::Done => format!("{sdk}, capped -> {target}"),
    }
}

fn how_it_comes(client: &ClientUpgrade) -> Option<&'static str> {
    Some(match client.step {
        Move::Runtime => {
            "this comes with a runtime update, with no deployment; ship the SDK to choose when"
        }
        Move::NextBuild => "any build may bring this, as the version is not pinned",
        Move::Behaviour => "this comes with `v2026_11_10` or later, from aws-config 1.13.2",
        Move::Rewrite if client.sdk != Sdk::JsV2 => {
            "this major version never gets the 2026 rules; this is the next, with the attempts and the timeout carried over"
        }
        Move::Rewrite => {
            "v2 never gets the 2026 rules; this is v3, with `maxRetries` and the timeout carried over"
        }
        Move::Release(_) | Move::Legacy | Move::Done => return None,
    })
}

fn rows(client: &ClientUpgrade) -> Vec<Row<3>> {
    let row = |name: &str, cell: &dyn Fn(&ClientRetries) -> String| {
        let (old, new) = (cell(&client.before.client), cell(&client.after.client));
        let is_same = old == new;
        let new = if is_same { "the same".to_owned() } else { new };
        Row::new(if is_same { FAINT } else { PLAIN }, [name.to_owned(), old, new])
    };
    let mut rows = vec![
        Row::new(FAINT, ["", "before", "after"]),
        row("attempts a call", &|it| {
            format!("{}{}", it.attempts, if it.is_set { ", as set" } else { "" })
        }),
        row("after an error", &|it| sleeps(&it.sleeps[0])),
        row("after a throttle", &|it| sleeps(&it.sleeps[1])),
    ];
    if client.before.client.read_timeout != client.after.client.read_timeout {
        rows.push(row("wait for a reply", &|it| time(it.read_timeout.unwrap_or(Duration::MAX))));
    }
    rows
}

fn sleeps(sleeps: &Sleeps) -> String {
    match sleeps.longest {
        Duration::ZERO => sleeps.backoff.to_string(),
        longest => format!("{}; {} at most", sleeps.backoff, time(longest)),
    }
}

fn time(time: Duration) -> String {
    const HOUR: u64 = 3_600;
    match time.as_secs() / HOUR {
        _ if time == Duration::MAX => "for ever".to_owned(),
        0 => Spoken(time).to_string(),
        hours @ ..48 => format!("about {hours} h"),
        hours => format!("about {} days", Count::Finite(hours / 24)),
    }
}

fn per_event(client: &ClientUpgrade) -> String {
    match (client.before.chain_attempts, client.after.chain_attempts) {
        (Count::Unbounded, Count::Unbounded) => "still no limit on attempts".to_owned(),
        (old, new) if old == new => "as many attempts as before".to_owned(),
        (old, new) => format!("{old} -> {new} attempts at worst"),
    }
}

fn effects(client: &ClientUpgrade) -> Vec<(Level, String)> {
    let mut effects = Vec::new();
    if client.loses_its_only_retries() {
        let text = "gives up on an error sooner, and no other layer that was read retries it";
        // Nearly every old client loses an attempt or two, so only a deep cut stands out.
        let is_halved =
            client.after.client.attempts * Count::Finite(2) <= client.before.client.attempts;
        effects.push((if is_halved { Level::Warning } else { Level::Note }, text.to_owned()));
    }
    if client.loses_its_timeout() {
        let text = "no longer times out on a hang; set `requestHandler.socketTimeout`";
        effects.push((Level::Warning, text.to_owned()));
    }
    let fits = client.overruns().filter_map(|(fault, old, new)| Some((fault, fit(old, new)?)));
    for alike in fold(fits, |(_, fit)| fit.clone()) {
        let (fault, (level, verdict, detail)) = &alike[0];
        let after = match (fault, alike.len()) {
            (Fault::Error, 1) => "an error",
            (_, 1) => "a throttle",
            _ => "an error or a throttle",
        };
        effects.push((*level, format!("{verdict}: after {after}, {detail}")));
    }
    effects.sort_by_key(|(level, _)| Reverse(*level));
    effects
}

fn fit(old: Option<&Overrun>, new: Option<&Overrun>) -> Option<(Level, &'static str, String)> {
    let (level, verdict, verb, overrun) = match (old, new) {
        (None, None) => return None,
        // No release has a say in retries without end.
        (Some(old), Some(new)) if old.sleeps.min(new.sleeps) == Duration::MAX => return None,
        (None, Some(new)) => (Level::Warning, "no longer fits", "pass", new),
        (Some(_), Some(new)) => (Level::Note, "still does not fit", "pass", new),
        (Some(old), None) => (Level::Note, "now fits", "used to pass", old),
    };
    let sleeps = match overrun.sleeps {
        Duration::MAX => "endless retries".to_owned(),
        sleeps => format!("sleeps of up to {}", time(sleeps)),
    };
    let (owner, limit) = (&overrun.owner, Spoken(overrun.limit));
    Some((level, verdict, format!("{sleeps} {verb} the {owner} timeout of {limit}")))
}

fn gravity(client: &ClientUpgrade) -> Option<Level> {
    effects(client).first().map(|(level, _)| *level)
}

fn why_unchanged(client: &ClientUpgrade) -> &'static str {
    match client.step {
        Move::Legacy => "Keeps the old rules in any release, as `legacy` mode is set",
        Move::Done => "On the 2026 rules already",
        _ => "Retries the same under either set of rules",
    }
}

fn verdict(upgrade: &SdkUpgrade, changed: &[&ClientUpgrade]) -> String {
    if upgrade.clients.is_empty() {
        return "No call on an AWS SDK of a known release was read, so there is nothing to compare.".into();
    }
    if changed.is_empty() {
        return "The 2026 retry rules change nothing here.".to_owned();
    }
    let at_risk = changed.iter().filter(|client| gravity(client) == Some(Level::Warning));
    let at_risk = match functions(at_risk.copied()) {
        0 => "none needs a closer look".to_owned(),
        count => format!("{count} to look at first"),
    };
    let all = counted(functions(&upgrade.clients), "function");
    format!(
        "The 2026 retry rules change {} of {all}: {at_risk}.",
        functions(changed.iter().copied())
    )
}

fn functions<'a>(clients: impl IntoIterator<Item = &'a ClientUpgrade>) -> usize {
    fold(clients, |client| &client.function).len()
}

fn names<'a>(functions: impl IntoIterator<Item = &'a Identity>, options: TextOptions) -> String {
    let distinct = fold(functions, |function| *function);
    let namesakes = fold(distinct.iter().map(|same| same[0]), |function| function.label());
    let name = |alike: &Vec<&Identity>| match alike[..] {
        [only] => only.label().to_owned(),
        _ => format!("{} (x{})", alike[0].label(), alike.len()),
    };
    listed(namesakes.iter().map(name).collect(), options)
}

/// `A, B, C and 4 more`, with each name once.
fn listed(names: Vec<String>, options: TextOptions) -> String {
    let names: Vec<_> = fold(&names, |name| *name).iter().map(|same| same[0].as_str()).collect();
    let (shown, hidden) = names.split_at(names.len().min(options.at_most(NAMES_SHOWN)));
    match hidden.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
