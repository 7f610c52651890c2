//! A probe's result: a timeline, what the SDK did, what took effect, and the verdict.

use std::io::{self, Write};
use std::time::Duration;

use anstyle::Style;
use ninefold_model::{Count, Level, Spoken, call_name, counted};
use ninefold_probe::{Client, Effects, Measurement, Run, Seconds, Spread, Step, Verdict};

use super::addresses::Addresses;
use super::headline;
use super::style::{self, FAINT, GOOD, PLAIN, STRONG, paint};
use super::table::{self, Row};

const RUNS_SHOWN: usize = 6;
const STEPS_SHOWN: usize = 10;
const GAPS_SHOWN: usize = 4;
const LONGEST_SUBJECT: usize = 80;
const LONGEST_ENDING: usize = 72;

pub fn write_probe_text(measured: &Measurement, out: &mut impl Write) -> io::Result<()> {
    write_headline(measured, out)?;
    if measured.timeline.iter().any(|run| !run.steps.is_empty()) {
        writeln!(out)?;
        write_timeline(measured, out)?;
    }
    if let Some(cause) = &measured.not_measured {
        let heading = paint(style::of_level(Level::Error), "Not measured:");
        writeln!(out, "\n{heading} {}.", paint(PLAIN, cause))?;
        if !measured.output.is_empty() {
            writeln!(out, "\nIts last output:")?;
        }
        for line in &measured.output {
            writeln!(out, "  {}", paint(FAINT, &line.replace('\t', "    ")))?;
        }
    }
    for client in &measured.clients {
        writeln!(out)?;
        write_client(client, out)?;
    }
    for group in measured.effects.chunk_by(|a, b| a.after == b.after) {
        writeln!(out)?;
        write_effects(group, out)?;
    }
    let sentences = closing(measured);
    if !sentences.is_empty() {
        writeln!(out)?;
    }
    sentences.iter().try_for_each(|(style, text)| writeln!(out, "{}", paint(*style, text)))
}

fn write_headline(measured: &Measurement, out: &mut impl Write) -> io::Result<()> {
    let is_unsure = measured.effects.iter().any(|it| it.verdict == Verdict::Unknown);
    let (result, level) = match (measured.attempts, measured.duplicates) {
        _ if measured.not_measured.is_some() => ("not measured".to_owned(), Level::Error),
        (None, Some(1..)) => ("not safe to replay".to_owned(), Level::Warning),
        (None, _) if is_unsure => ("may not be safe to replay".to_owned(), Level::Warning),
        (None, _) => ("safe to replay".to_owned(), Level::Note),
        (Some(attempts), _) => {
            let least = if measured.stopped.is_some() { "at least " } else { "" };
            let assumed = if measured.assumed { " (assumed)" } else { "" };
            let result = match measured.predicted {
                Some(predicted) => {
                    let attempts = counted(attempts as usize, "attempt");
                    format!("{least}{attempts} measured, {predicted} predicted{assumed}")
                }
                None => {
                    let requests = measured.requests.unwrap_or_default() as usize;
                    format!("{least}{} measured", counted(requests, "request"))
                }
            };
            (result, Level::Note)
        }
    };
    let level = if measured.failures.is_empty() { level } else { Level::Error };
    let addresses = Addresses::among([]);
    let subject = shortened(&addresses.shorten(&measured.subject), LONGEST_SUBJECT);
    let route = measured.route.iter().map(|link| addresses.shorten(link));
    headline::write([subject].into_iter().chain(route), &result, level, out)?;
    if !measured.target.is_empty() {
        let fault = format!("  fault: {}, on {}", measured.fault, measured.target);
        writeln!(out, "{}", paint(FAINT, &fault))?;
    }
    Ok(())
}

/// Lines of prose stand between the rows, and take no part in the columns' widths.
fn write_timeline(measured: &Measurement, out: &mut impl Write) -> io::Result<()> {
    let runs = &measured.timeline;
    let is_shown = |index: usize| index + 1 < RUNS_SHOWN || index + 1 == runs.len();
    let shown = || runs.iter().enumerate().filter(|(index, _)| is_shown(*index));
    let mut rows = vec![Row::new(FAINT, ["at", "call", "attempts", "gaps", "answer"])];
    rows.extend(shown().flat_map(|(_, run)| run.steps.iter().take(STEPS_SHOWN)).map(step_row));
    let mut table = Vec::new();
    table::write(&rows, [8, 0, 0, 0, 0], 2, &mut table)?;
    let mut lines = table.split_inclusive(|&byte| byte == b'\n');
    let mut copy_rows = |count: usize, out: &mut dyn Write| {
        lines.by_ref().take(count).try_for_each(|line| out.write_all(&[b"  ", line].concat()))
    };
    copy_rows(1, out)?;
    for (index, run) in shown() {
        if index > 0 && !is_shown(index - 1) {
            let hidden = counted(runs.len() - RUNS_SHOWN, "more run");
            writeln!(out, "{}", paint(FAINT, &format!("  ... {hidden}")))?;
        }
        if runs.len() > 1 {
            let number = paint(STRONG, &format!("run {}", index + 1));
            writeln!(out, "  {number}{}", paint(FAINT, &opening(run, index)))?;
        }
        copy_rows(run.steps.len().min(STEPS_SHOWN), out)?;
        let hidden = run.steps.iter().skip(STEPS_SHOWN).map(|step| step.calls).sum::<u64>();
        if let more @ 1.. = hidden + run.calls_omitted {
            let more = format!("{:14}and {}", "", counted(more as usize, "more call"));
            writeln!(out, "{}", paint(FAINT, &more))?;
        }
        writeln!(out, "    {:8}  {}", time(run.duration), paint(PLAIN, &ending(run)))?;
    }
    Ok(())
}

fn opening(run: &Run, index: usize) -> String {
    let cause = match (&run.started_by, run.skipped_wait) {
        (Some(layer), Some(Seconds(wait))) if wait >= Duration::from_millis(1) => {
            // A visibility timeout runs from the start of the run before, which leaves odd fractions.
            let rounded = Duration::from_secs(wait.as_secs_f64().round() as u64);
            let wait = if wait.as_secs() < 10 { wait } else { rounded };
            format!(": {layer}, after {} (skipped)", Spoken(wait))
        }
        (Some(cause), _) => format!(": {cause}"),
        (None, _) => String::new(),
    };
    let is_restarted = run.cold && index > 0 && run.skipped_wait.is_some();
    if is_restarted { cause + ", in a new process" } else { cause }
}

fn step_row(step: &Step) -> Row<5> {
    let mut gaps: Vec<_> = step.gaps.iter().take(GAPS_SHOWN).map(|&gap| time(gap)).collect();
    gaps.extend((step.gaps.len() > GAPS_SHOWN).then(|| "...".to_owned()));
    let attempts = match step.calls {
        1 => step.attempts.to_string(),
        calls => format!("{} x {}", counted(calls as usize, "call"), step.attempts),
    };
    let call = call_name(Some(&step.service), Some(&step.operation));
    let cells = [time(step.at), call, attempts, gaps.join(", "), step.answer.clone()];
    Row::new(if step.targeted { PLAIN } else { FAINT }, cells)
}

fn ending(run: &Run) -> String {
    let detail = shortened(run.detail.as_deref().unwrap_or_default(), LONGEST_ENDING);
    match run.ending {
        "raised" => format!("raised {detail}"),
        "exited" => format!("exited with {detail}"),
        "reported-items" => "reported failed items".to_owned(),
        other => other.replace('-', " "),
    }
}

fn write_client(client: &Client, out: &mut impl Write) -> io::Result<()> {
    let name = [Some(&client.sdk), client.version.as_ref()].into_iter().flatten();
    let name = name.cloned().collect::<Vec<_>>().join(" ");
    let mode = client.retry_mode.map(|mode| format!(", {mode} mode")).unwrap_or_default();
    let call = call_name(Some(&client.service), Some(&client.operation));
    writeln!(out, "  {}", paint(STRONG, &format!("{name}{mode}: {call}")))?;
    let limit = client.stated_max_attempts.map(|most| format!(", of {most} that it allows"));
    let attempts = spread(client.attempts_per_call, "attempt");
    let mut lines = vec![format!("{attempts} a call{}", limit.unwrap_or_default())];
    if !client.marks_calls {
        lines.push("it marks no calls, so equal requests in a row count as one".to_owned());
    }
    let range = |gap: &ninefold_probe::Gap| match [time(gap.least), time(gap.most)] {
        [least, most] if least == most => least,
        [least, most] => format!("{least} to {most}"),
    };
    if client.calls > 1 && !client.gaps.is_empty() {
        let gaps: Vec<_> = client.gaps.iter().map(range).collect();
        lines.push(format!("gaps of {}", gaps.join(", then ")));
    }
    lines.extend(client.quota.as_ref().map(|cut| {
        format!("its retry quota cut in at call {}, after {} retries", cut.call, cut.retries)
    }));
    lines.iter().try_for_each(|line| writeln!(out, "    {line}"))
}

fn write_effects(group: &[Effects], out: &mut impl Write) -> io::Result<()> {
    let heading = group[0].after.map_or("write".to_owned(), |run| format!("after a {run} run"));
    let mut rows = vec![Row::new(FAINT, [&*heading, "accepted", "effects", "why"])];
    rows.extend(group.iter().map(|it| {
        let (style, most) = match it.verdict {
            Verdict::Safe => (GOOD, ""),
            Verdict::Unknown => (PLAIN, "up to "),
            Verdict::Duplicated => (style::of_level(Level::Warning), ""),
        };
        let effects = format!("{most}{} for {}", it.effects, it.intended);
        let call = call_name(Some(&it.service), Some(&it.operation));
        Row::new(style, [call, it.accepted.to_string(), effects, it.reason.clone()])
    }));
    table::write(&rows, [20, 0, 0, 0], 1, out)
}

fn closing(measured: &Measurement) -> Vec<(Style, String)> {
    let mut sentences = Vec::new();
    if let (Some(calls), Some(attempts), Some(requests)) =
        (measured.calls_per_run, measured.attempts_per_call, measured.requests)
    {
        let factors =
            [counted(measured.runs, "run"), spread(calls, "call"), spread(attempts, "attempt")];
        let requests = counted(requests as usize, "request");
        sentences.push((STRONG, format!("{} = {requests}", factors.join(" x "))));
    }
    if let Some(count @ 1..) = measured.duplicates {
        let duplicates = counted(count as usize, "duplicate");
        sentences
            .push((style::of_level(Level::Warning), format!("The repeats made {duplicates}.")));
    }
    let mut note = |text: String| sentences.push((PLAIN, text));
    if measured.not_measured.is_none() {
        measured.stopped.iter().for_each(|why| note(format!("The probe was stopped {why}.")));
        measured
            .blocked
            .iter()
            .for_each(|call| note(format!("Blocked, and not measured: {call}.")));
    }
    measured.notes.iter().cloned().for_each(&mut note);
    if !measured.isolated && measured.runs > 0 {
        note("The network was not isolated.".to_owned());
    }
    sentences
        .extend(measured.failures.iter().map(|it| (style::of_level(Level::Error), it.clone())));
    sentences
}

fn spread(Spread { least, most }: Spread, noun: &str) -> String {
    let to = counted(most as usize, noun);
    if least == most { to } else { format!("{} to {to}", Count::Finite(least)) }
}

/// To the millisecond, which is as much as a loopback measurement can be trusted.
fn time(Seconds(time): Seconds) -> String {
    Spoken(Duration::from_millis(time.as_millis() as u64)).to_string()
}

fn shortened(text: &str, longest: usize) -> String {
    match text.char_indices().nth(longest) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
