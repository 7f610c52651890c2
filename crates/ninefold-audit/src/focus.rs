//! Narrows an audit to one function or workflow.

use std::collections::BTreeSet;

use ninefold_model::{App, Identity, Report};

use crate::Error;

const SUGGESTIONS: usize = 8;

/// Keeps what concerns the resources with this logical id, construct path or deployed name.
pub(crate) fn narrow(name: &str, app: &App, report: &mut Report) -> Result<(), Error> {
    let functions =
        app.functions.iter().map(|function| (&function.identity, &function.deployed_name));
    let all = functions
        .chain(app.workflows.iter().map(|workflow| (&workflow.identity, &workflow.deployed_name)));
    let is_named = |(identity, deployed): &(&Identity, &String)| {
        let ends_path = identity
            .label()
            .strip_suffix(name)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
        ends_path || identity.name == name || *deployed == name
    };
    let chosen: BTreeSet<&Identity> =
        all.clone().filter(is_named).map(|(identity, _)| identity).collect();
    if chosen.is_empty() {
        let labels: BTreeSet<_> = all.map(|(identity, _)| identity.label()).collect();
        let wanted = name.to_lowercase();
        let alike: Vec<_> =
            labels.iter().filter(|label| label.to_lowercase().contains(&wanted)).collect();
        let offered = if alike.is_empty() { labels.iter().collect() } else { alike };
        let similar =
            offered.into_iter().take(SUGGESTIONS).map(|&label| label.to_owned()).collect();
        return Err(Error::UnknownFunction { name: name.to_owned(), similar });
    }
    report.chains.retain(|chain| chosen.contains(&chain.call.caller));
    let is_chosen = |subject: &Identity| {
        chosen.iter().any(|it| it.span == subject.span && it.label() == subject.label())
    };
    report.findings.retain(|finding| finding.subjects.iter().any(is_chosen));
    report.gaps.retain(|gap| chosen.iter().any(|identity| identity.label() == gap.subject));
    Ok(())
}

pub(crate) fn suggest(similar: &[String]) -> String {
    if similar.is_empty() { String::new() } else { format!("; try {}", similar.join(", ")) }
}
