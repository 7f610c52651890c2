//! What `fix` prints: a diff, the counts and the reasons, then what it leaves.

use std::io::{self, Write};

use foldhash::{HashMap, HashSet};
use ninefold_model::{Fix, Identity, Left, Recount, Repair, counted, fold};

use super::addresses::{Addresses, names_in};
use super::style::{self, BAD, FAINT, GOOD, PLAIN, STRONG, paint};
use crate::diff;
use crate::inert::printable;
use crate::wording::{call_name, route};

const OTHERS_SHOWN: usize = 5;

/// `git apply` and `patch -p1` take the whole of it.
pub fn write_repair(repair: &Repair, is_written: bool, out: &mut impl Write) -> io::Result<()> {
    for rewrite in &repair.rewrites {
        write_diff(&diff::unified(rewrite), out)?;
    }
    if !repair.rewrites.is_empty() {
        writeln!(out)?;
    }
    let subjects =
        repair.fixes.iter().map(|it| &it.subject).chain(repair.left.iter().map(|it| &it.subject));
    let routes = repair.recounts.iter().flat_map(|it| names_in(&it.chain));
    let addresses = Addresses::among(subjects.map(Identity::label).chain(routes));
    // Nothing here is in columns, so the lines can be shortened once they are written.
    let mut account = Vec::new();
    write_fixes(repair, &mut account)?;
    write_left(&repair.left, &mut account)?;
    out.write_all(addresses.shorten(&String::from_utf8_lossy(&account)).as_bytes())?;
    if repair.silent_alarms > 0 {
        let alarms = counted(repair.silent_alarms, "new alarm");
        writeln!(out, "Add an action to the {alarms}, or nobody will be told of a failure.")?;
    }
    let (files, findings) =
        (counted(repair.rewrites.len(), "file"), counted(repair.findings, "finding"));
    match (repair.rewrites.is_empty(), is_written) {
        (true, _) if repair.findings == 0 => writeln!(out, "Nothing to fix."),
        (true, _) => writeln!(out, "Nothing to change: {findings} left."),
        (false, true) => {
            writeln!(out, "Mended {} of {findings}, and wrote {files}.", repair.mended)
        }
        (false, false) => {
            writeln!(out, "Would mend {} of {findings}; --write changes {files}.", repair.mended)
        }
    }
}

fn write_diff(diff: &str, out: &mut impl Write) -> io::Result<()> {
    for (number, line) in diff.split_inclusive('\n').enumerate() {
        let style = match line.as_bytes()[0] {
            _ if number < 2 => STRONG,
            b'+' => GOOD,
            b'-' => BAD,
            b'@' => FAINT,
            _ => PLAIN,
        };
        // Tabs and the line's own end must stay for the diff to apply.
        let content = line.strip_suffix("\r\n").unwrap_or(line.trim_end_matches('\n'));
        let safe: Vec<_> = content.split('\t').map(printable).collect();
        write!(out, "{style}{}{style:#}{}", safe.join("\t"), &line[content.len()..])?;
    }
    Ok(())
}

fn key(subject: &Identity) -> (&str, &str) {
    (subject.span.source().shown_as(), subject.label())
}

/// A chain stands under the resource that is fixed: its caller, or one on the way to it.
fn write_fixes(repair: &Repair, out: &mut impl Write) -> io::Result<()> {
    let groups = fold(&repair.fixes, |&fix| key(&fix.subject));
    let mut recounts: HashMap<_, Vec<&Recount>> =
        groups.iter().map(|fixes| (key(&fixes[0].subject), Vec::new())).collect();
    let mut others = Vec::new();
    for recount in &repair.recounts {
        let chain = &recount.chain;
        let links =
            chain.route.iter().map(|link| (link.span.source().shown_as(), link.name.as_str()));
        let mut owners = [key(&chain.call.caller)].into_iter().chain(links);
        match owners.find(|owner| recounts.contains_key(owner)) {
            Some(owner) => recounts.entry(owner).or_default().push(recount),
            None => others.push(recount),
        }
    }
    // The instances of one Terraform block get the same edits.
    let account = |fixes: &&Vec<&Fix>| {
        let subject = &fixes[0].subject;
        let counts = recounts[&key(subject)].iter().map(|it| (it.before, it.after()));
        (
            subject.span.clone(),
            Vec::from_iter(fixes.iter().map(|it| it.rule)),
            Vec::from_iter(counts),
        )
    };
    for instances in fold(&groups, account) {
        let (fixes, subject) = (instances[0], key(&instances[0][0].subject));
        let twins = match instances.len() - 1 {
            0 => String::new(),
            more => format!(", and {}", counted(more, "more instance")),
        };
        writeln!(
            out,
            "{} {}",
            paint(STRONG, subject.1),
            paint(FAINT, &format!("in {}{twins}", subject.0))
        )?;
        write_recounts(&recounts[&subject], out)?;
        write_steps(fixes, out)?;
        writeln!(out)?;
    }
    if !others.is_empty() {
        writeln!(out, "{}", paint(STRONG, "Through a setting that they share with those above"))?;
        write_recounts(&others, out)?;
        writeln!(out)?;
    }
    Ok(())
}

fn write_recounts(recounts: &[&Recount], out: &mut impl Write) -> io::Result<()> {
    for alike in fold(recounts, |it| (route(&it.chain), it.before, it.after())) {
        let first = alike[0];
        let counts = paint(STRONG, &format!("{} -> {}", first.before, first.after()));
        let more =
            if alike.len() > 1 { format!(" and {} more", alike.len() - 1) } else { String::new() };
        let is_assumed = first.chain.is_assumed() && first.chain.call.span.is_some();
        let assumed = if is_assumed { ", assumed" } else { "" };
        let (route, call) = (route(&first.chain).join(" <- "), call_name(&first.chain.call));
        writeln!(out, "  {counts}  {}", printable(&format!("{route}: {call}{more}{assumed}")))?;
    }
    Ok(())
}

fn write_steps(fixes: &[&Fix], out: &mut impl Write) -> io::Result<()> {
    let mut said = HashSet::default();
    for fix in fixes {
        let steps: Vec<_> = fix.steps.iter().filter(|&step| said.insert(step)).collect();
        if !steps.is_empty() {
            writeln!(out, "  {}: {}", fix.rule, printable(&fix.reason))?;
        }
        for step in steps {
            writeln!(out, "    {}", paint(GOOD, step))?;
        }
    }
    Ok(())
}

fn write_left(left: &[Left], out: &mut impl Write) -> io::Result<()> {
    let place = |it: &Left| format!("{} at {}", it.subject.label(), it.span);
    let steps = |it: &Left| it.why.steps.join("\n").replace(it.subject.label(), "");
    for alike in fold(left, |it| (it.rule, it.level, &it.why.reason, steps(it))) {
        let (first, others) = (alike[0], &alike[1..]);
        let title =
            paint(style::of_level(first.level), &format!("{}[{}]", first.level.name(), first.rule));
        writeln!(out, "left {title}: {}", printable(&place(first)))?;
        writeln!(out, "  why: {}", printable(&first.why.reason))?;
        for (number, step) in first.why.steps.iter().enumerate() {
            let name = if number == 0 { "by hand:" } else { "" };
            writeln!(out, "  {name:8} {}", printable(step))?;
        }
        if !others.is_empty() {
            let mut places: Vec<_> = others
                .iter()
                .take(OTHERS_SHOWN)
                .map(|it| printable(&place(it)).into_owned())
                .collect();
            places.extend(
                others
                    .get(OTHERS_SHOWN)
                    .map(|_| format!("and {} more", others.len() - OTHERS_SHOWN)),
            );
            writeln!(out, "  likewise: {}", places.join("\n            "))?;
        }
        writeln!(out)?;
    }
    Ok(())
}
