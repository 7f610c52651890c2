//! Sentences that several formats share.

use ninefold_model::{Finding, Level, Problem, Report, counted};

pub(crate) const QUOTAS_UNCHECKED: &str =
    "Quotas were not checked, except for schedules; --rate FUNCTION=N states a peak rate.";

/// The findings that are shown, where notes are only on request.
pub(crate) fn shown(report: &Report, notes: bool) -> impl Iterator<Item = &Finding> {
    report.findings.iter().filter(move |finding| notes || finding.level > Level::Note)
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
