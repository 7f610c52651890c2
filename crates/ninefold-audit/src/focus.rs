//! Narrows an audit to one function or workflow.

use std::collections::BTreeSet;

use ninefold_model::{App, Finding, Identity, Report};

use crate::{Error, names};

const SUGGESTIONS: usize = 8;

/// The functions and workflows with this logical id, construct path or deployed name. Never empty.
pub(crate) fn named<'a>(name: &str, app: &'a App) -> Result<BTreeSet<&'a Identity>, Error> {
    let all = || names::functions(app).map(|it| it.1).chain(names::workflows(app).map(|it| it.1));
    let mut chosen: BTreeSet<&Identity> =
        all().filter(|it| it.answers_to(name)).map(|it| it.identity).collect();
    if chosen.is_empty() {
        chosen.extend(all().filter(|it| it.is_within(name)).map(|it| it.identity));
    }
    if chosen.is_empty() {
        let labels: BTreeSet<_> = all().map(|it| it.identity.label()).collect();
        let wanted = name.to_lowercase();
        let alike: Vec<_> =
            labels.iter().filter(|label| label.to_lowercase().contains(&wanted)).collect();
        let offered = if alike.is_empty() { labels.iter().collect() } else { alike };
        let similar =
            offered.into_iter().take(SUGGESTIONS).map(|&label| label.to_owned()).collect();
        return Err(Error::UnknownFunction { name: name.to_owned(), similar });
    }
    Ok(chosen)
}

/// Keeps what concerns the resources of this name.
pub(crate) fn narrow(name: &str, app: &App, report: &mut Report) -> Result<(), Error> {
    let chosen = named(name, app)?;
    report.chains.retain(|chain| chosen.contains(&chain.call.caller));
    let is_chosen = |subject: &Identity| {
        chosen.iter().any(|it| it.span == subject.span && it.label() == subject.label())
    };
    let concerns = |finding: &Finding| finding.subjects.iter().any(is_chosen);
    report.findings.retain(concerns);
    report.suppressed.retain(|suppressed| concerns(&suppressed.finding));
    if let Some(comparison) = &mut report.baseline {
        comparison.known.retain(concerns);
        comparison.gone = 0;
    }
    if let Some(checklists) = &mut report.checklists {
        checklists.retain(|checklist| chosen.contains(&checklist.function));
    }
    if let Some(upgrade) = &mut report.sdk_upgrade {
        upgrade.clients.retain(|client| chosen.contains(&client.function));
        upgrade.not_compared.retain(|function| chosen.contains(function));
    }
    report.gaps.retain(|gap| chosen.iter().any(|identity| identity.label() == gap.subject));
    Ok(())
}
