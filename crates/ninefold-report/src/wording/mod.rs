//! Sentences that several formats share.

mod chains;

use std::cmp::Reverse;

use ninefold_model::{Coverage, Finding, Level, Problem, Report, counted, fold};

pub(crate) use self::chains::{amount, call_name, outline, product, route, safety};

/// A longer line is generated, and may hold a whole template. It is named and not quoted.
pub(crate) const LONGEST_QUOTED_LINE: usize = 400;
pub(crate) const QUOTAS_UNCHECKED: &str =
    "Quotas were not checked, except for schedules; --rate FUNCTION=N states a peak rate.";

/// The findings that are shown, where notes are only on request.
pub(crate) fn shown(report: &Report, notes: bool) -> impl Iterator<Item = &Finding> {
    report.findings.iter().filter(move |finding| notes || finding.level > Level::Note)
}

/// Groups the findings that differ only in the resource.
pub(crate) fn alike<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<Vec<&'a Finding>> {
    fold(findings, |it| (it.rule, it.level, &it.message, &it.help, it.was))
}

/// Each with the number of chains that rest on it, commonest first.
pub(crate) fn assumptions(report: &Report) -> Vec<String> {
    let mut all = fold(report.chains.iter().flat_map(|chain| &chain.assumptions), |it| *it);
    all.sort_by_key(|same| Reverse(same.len()));
    all.iter().map(|same| format!("{} ({})", same[0], counted(same.len(), "chain"))).collect()
}

/// How many findings there are of each level, and how many were set aside.
pub(crate) fn verdict(
    report: &Report,
    notes: bool,
    paint: impl Fn(Level, &str) -> String,
) -> String {
    let of_level = |level: Level| {
        let count = report.findings.iter().filter(|finding| finding.level == level).count();
        let hint = if level == Level::Note && !notes { " (--notes shows them)" } else { "" };
        (count > 0).then(|| paint(level, &counted(count, level.name())) + hint)
    };
    let counts: Vec<_> =
        [Level::Error, Level::Warning, Level::Note].into_iter().filter_map(of_level).collect();
    let mut sentences = vec![match (counts.is_empty(), &report.baseline) {
        _ if report.coverage.templates == 0 => "No template was read.".to_owned(),
        (true, None) => "No findings.".to_owned(),
        (true, Some(_)) => "No new or worse findings.".to_owned(),
        (false, None) => format!("{}.", counts.join(", ")),
        (false, Some(_)) => format!("New or worse: {}.", counts.join(", ")),
    }];
    if !report.suppressed.is_empty() {
        sentences.push(format!("{} suppressed.", report.suppressed.len()));
    }
    if let Some(comparison) = &report.baseline {
        let known = counted(comparison.known.len(), "finding");
        sentences.push(match (comparison.updated, comparison.gone) {
            (true, _) => format!("Wrote {known} to the baseline."),
            (false, 0) => format!("{known} in the baseline."),
            (false, gone) => format!("{known} in the baseline, and {gone} gone from it."),
        });
    }
    sentences.join(" ")
}

/// What follows a finding's headline and labels, each part under its name.
pub(crate) fn remarks(finding: &Finding) -> impl Iterator<Item = (&'static str, String)> {
    let worse = finding.worsening().map(|change| ("worse", change));
    let assumed = finding.assumptions.iter().map(|assumption| ("assumed", assumption.clone()));
    let minor = finding.minor.map(|reason| ("minor", reason.to_owned()));
    worse
        .into_iter()
        .chain(assumed)
        .chain(minor)
        .chain(finding.help.clone().map(|help| ("help", help)))
}

pub(crate) fn unreadable(problem: &Problem) -> String {
    format!("cannot read {}: {}", problem.file, problem.message)
}

pub(crate) fn read(coverage: Coverage, chains: usize) -> String {
    let kinds = [
        (coverage.templates - coverage.terraform_files, "template"),
        (coverage.terraform_files, "Terraform file"),
        (coverage.workflows, "workflow"),
    ];
    let present = kinds.into_iter().filter(|&(count, _)| count > 0);
    let mut parts: Vec<_> = present.map(|(count, noun)| counted(count, noun)).collect();
    parts.extend(parts.is_empty().then(|| counted(0, "template")));
    let functions = counted(coverage.functions, "function");
    let code = match coverage.functions_read {
        read if read == coverage.functions => functions,
        read => format!("the code of {read} of {functions}"),
    };
    format!("Read {} and {code}: {}.", parts.join(", "), counted(chains, "chain"))
}
