//! One page to pass round, which needs no network. The templates in `page/` escape all that they are given.

mod chains;
mod findings;
mod graph;
mod plots;

use std::io::{self, Write};

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use ninefold_model::{Chain, Count, Finding, Level, Report};
use ninefold_sim::{Simulation, Version};
use serde_json::{Value, json};

use self::chains::Levels;
use crate::inert::printable;
use crate::outage::{self, Grade};
use crate::wording::{self, QUOTAS_UNCHECKED, read};

const TEMPLATES: [(&str, &str); 6] = [
    ("base.html", include_str!("page/base.html")),
    ("parts.html", include_str!("page/parts.html")),
    ("audit.html", include_str!("page/audit.html")),
    ("simulation.html", include_str!("page/simulation.html")),
    ("style.css", include_str!("page/style.css")),
    ("script.js", include_str!("page/script.js")),
];

/// `name` is the application's. Notes are in the page either way, and `notes` shows them from the start.
pub fn write_html(
    report: &Report,
    name: &str,
    notes: bool,
    out: &mut impl Write,
) -> io::Result<()> {
    let levels = Levels::of(report);
    let chains: Vec<_> = report.chains.iter().collect();
    let count = |level| report.findings.iter().filter(|finding| finding.level == level).count();
    let page = json!({
        "name": name,
        "headline": headline(report.chains.first()),
        "summary": read(report.coverage, chains.len()),
        "verdict": wording::verdict(report, true, |_, text| text.to_owned()),
        "quotas": (!report.has_rates).then_some(QUOTAS_UNCHECKED),
        "worst": chains.first().map(|chain| chains::row(chain, &levels)),
        "errors": count(Level::Error),
        "warnings": count(Level::Warning),
        "notes": count(Level::Note),
        "shows_notes": notes,
        "problems": Vec::from_iter(report.problems.iter().map(wording::unreadable)),
        "trees": graph::trees(&chains, &levels),
        "chains": Vec::from_iter(chains.iter().map(|chain| chains::row(chain, &levels))),
        "findings": findings::cards(report.findings.iter()),
        "assumptions": wording::assumptions(report),
        "gaps": Vec::from_iter(report.gaps.iter().map(|it| [it.heading(), it.explanation()])),
    });
    render("audit.html", &page, out)
}

fn headline(worst: Option<&Chain>) -> String {
    match worst.map(|chain| chain.tally.worst()) {
        None => "No outgoing call was found".to_owned(),
        Some(Count::Unbounded) => "One failed call can be attempted without limit".to_owned(),
        Some(Count::ONE) => "No failed call is attempted again".to_owned(),
        Some(count) => format!("One failed call can be attempted {count} times"),
    }
}

/// `reports` has the audit of each of the simulation's versions.
pub fn write_simulation_html(
    simulation: &Simulation,
    reports: &[&Report],
    out: &mut impl Write,
) -> io::Result<()> {
    let version = |(version, report): (&Version, &&Report)| {
        let chains: Vec<_> = version.chains.iter().map(|loaded| &loaded.chain).collect();
        json!({
            "label": version.label,
            "traffic": outage::traffic(simulation, &Vec::from_iter(&version.chains)),
            "verdict": outage::verdict(simulation, version),
            "grade": match outage::grade(&version.runs[0]) {
                Grade::Good => "good",
                Grade::Harmed => "warning",
                Grade::Down => "error",
            },
            "trees": graph::trees(&chains, &Levels::of(report)),
        })
    };
    let (own, levels) = (&simulation.versions[0].chains, Levels::of(reports[0]));
    let concerns = |finding: &&Finding| {
        own.iter().any(|loaded| finding.subjects.contains(&loaded.chain.call.caller))
    };
    let measure = |it: &outage::Measure| json!({"name": it.name, "large": it.is_headline, "figures": it.figures});
    let findings = reports[0].findings.iter().filter(concerns);
    let page = json!({
        "name": simulation.versions[0].label,
        "headline": outage::trouble(simulation),
        "summary": outage::circumstances(simulation).join(" "),
        "versions": Vec::from_iter(simulation.versions.iter().zip(reports).map(version)),
        "measures": Vec::from_iter(outage::measures(simulation).iter().map(measure)),
        "seeds": outage::seeds(&simulation.versions[0].runs),
        "plots": plots::of(simulation),
        "chains": Vec::from_iter(own.iter().map(|loaded| chains::row(&loaded.chain, &levels))),
        "notes": findings.clone().filter(|finding| finding.level == Level::Note).count(),
        "shows_notes": false,
        "findings": findings::cards(findings),
        "assumptions": simulation.assumptions,
        "hints": simulation.notes,
    });
    render("simulation.html", &page, out)
}

fn render(name: &str, page: &Value, out: &mut impl Write) -> io::Result<()> {
    let rendered = || {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        let mut syntax = minijinja::syntax::SyntaxConfig::builder();
        environment.set_syntax(syntax.trim_blocks(true).lstrip_blocks(true).build()?);
        // Escaping leaves characters that reverse the text round them.
        environment.set_formatter(|out, state, value| match value.as_str() {
            Some(text) if !value.is_safe() => {
                minijinja::escape_formatter(out, state, &printable(text).as_ref().into())
            }
            _ => minijinja::escape_formatter(out, state, value),
        });
        for (name, source) in TEMPLATES {
            environment.add_template(name, source)?;
        }
        environment.get_template(name)?.render(Serde(page))
    };
    writeln!(out, "{}", rendered().map_err(io::Error::other)?)
}
