//! Sets aside the findings that a comment or a resource's metadata accepts, with its reason.

mod comments;
mod unused_suppression;

use std::collections::BTreeSet;

use foldhash::HashMap;
use ninefold_model::{App, Finding, Identity, Suppressed, Suppression};
use ninefold_syntax::Span;

pub(crate) use self::unused_suppression::EXPLANATION;
use crate::config::Config;
use crate::scope::Scope;
use crate::shares::{declaration, holds, share};

/// One run may state rates that another, such as a commit hook's, does not.
const RULES_OF_RATES: [&str; 2] = ["quota-exceeded", "missing-quota-alarm"];

/// The suppression of one rule at one place.
struct Directive {
    /// As written. Empty if the directive can't be parsed.
    rule: String,
    reason: Option<String>,
    /// The text in which it accepts findings.
    covers: Span,
    /// The resource whose metadata it is, or the comment itself.
    owner: Identity,
    span: Span,
}

impl Directive {
    fn reason(&self) -> Option<&str> {
        self.reason.as_deref().map(str::trim).filter(|reason| !reason.is_empty())
    }

    /// The subjects for which it accepts a finding of its rule.
    fn accepts<'a>(&self, finding: &'a Finding) -> Vec<&'a Identity> {
        let subjects = || finding.subjects.iter();
        let named: Vec<_> = subjects().filter(|it| holds(&self.covers, &it.span)).collect();
        let mut labels = std::iter::once(&finding.primary).chain(&finding.related);
        let label = labels.find(|label| holds(&self.covers, &label.span));
        let Some(label) = label.filter(|_| named.is_empty()) else { return named };
        // A line inside one subject speaks for that one. A line that they share speaks for all.
        let around: Vec<_> = subjects().filter(|it| holds(&declaration(it), &label.span)).collect();
        if around.is_empty() { subjects().collect() } else { around }
    }
}

impl From<&Suppression> for Directive {
    fn from(entry: &Suppression) -> Self {
        Self {
            rule: entry.rule.clone(),
            reason: entry.reason.clone(),
            covers: entry.resource.span.through(&entry.extent),
            owner: entry.resource.clone(),
            span: entry.span.clone(),
        }
    }
}

/// Takes the suppressed findings out of `findings`, and adds one for each directive with no effect.
pub(crate) fn apply(
    findings: &mut Vec<Finding>,
    app: &App,
    scope: &Scope,
    config: &Config,
    has_rates: bool,
) -> Vec<Suppressed> {
    let mut sources = scope.files.marked();
    sources.push(config.source().clone());
    let in_metadata = app.suppressions.iter().map(Directive::from);
    let mut directives: Vec<_> =
        sources.iter().flat_map(comments::find).chain(in_metadata).collect();
    // Each instance of a template repeats its metadata.
    let mut seen = BTreeSet::new();
    directives.retain(|it| seen.insert((it.span.clone(), it.covers.clone(), it.rule.clone())));

    let mut complaints = Vec::new();
    let mut by_rule: HashMap<&str, Vec<usize>> = HashMap::default();
    let mut unused = BTreeSet::new();
    for (index, directive) in directives.iter().enumerate() {
        if let Some(flaw) = unused_suppression::flaw(directive) {
            complaints.push(flaw);
            continue;
        }
        by_rule.entry(&directive.rule).or_default().push(index);
        let lacks_rate = !has_rates && RULES_OF_RATES.contains(&directive.rule.as_str());
        let was_checked = !config.is_off(&directive.rule) && !lacks_rate;
        // Shared code outside the audited paths may need it for a function that was not read.
        if was_checked && scope.covers(directive.span.source().path()) {
            unused.insert(index);
        }
    }
    let mut suppressed = Vec::new();
    findings.retain_mut(|finding| {
        let Some(candidates) = by_rule.get(finding.rule) else { return true };
        let mut left = finding.subjects.clone();
        for &index in candidates {
            let directive = &directives[index];
            let accepted = directive.accepts(finding);
            if accepted.is_empty() {
                continue;
            }
            unused.remove(&index);
            let taken: Vec<_> = left.extract_if(.., |it| accepted.contains(&&*it)).collect();
            suppressed.extend((!taken.is_empty()).then(|| Suppressed {
                finding: share(finding, taken),
                reason: directive.reason().unwrap_or_default().to_owned(),
                span: directive.span.clone(),
            }));
        }
        *finding = share(finding, left);
        !finding.subjects.is_empty()
    });
    complaints.extend(unused.iter().map(|&index| unused_suppression::unused(&directives[index])));
    config.set_levels(&mut complaints);
    findings.append(&mut complaints);
    suppressed
}
