//! The rules. Each is one file under `rules/`, and a pure function of the model.

mod calls;
mod causes;
mod checklist;
mod destinations;
mod flows;
mod idiom;
mod remedies;
mod rules;
mod stakes;
mod variables;

use foldhash::HashSet;
use ninefold_model::{Analysis, App, Explanation, Finding, Function, FunctionId, Options};

pub use self::checklist::checklists;

/// All that a rule may look at.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub app: &'a App,
    pub analysis: &'a Analysis,
    pub options: &'a Options,
}

impl<'a> Context<'a> {
    fn functions(self) -> impl Iterator<Item = (FunctionId, &'a Function)> {
        self.app.functions.iter().enumerate().map(|(index, function)| (FunctionId(index), function))
    }
}

struct Rule {
    explanation: Explanation,
    check: fn(Context<'_>) -> Vec<Finding>,
}

/// Every rule's findings, gravest first. Within a level they keep the order of the rules.
///
/// A framework's own functions are counted, but get no advice that nobody could follow.
pub fn check(context: Context<'_>) -> Vec<Finding> {
    let mut findings: Vec<_> = rules::all().flat_map(|rule| (rule.check)(context)).collect();
    let frameworks_own: HashSet<_> = context
        .functions()
        .filter(|(_, it)| it.is_frameworks_own)
        .map(|(_, it)| &it.identity)
        .collect();
    findings
        .retain(|finding| !finding.subjects.iter().all(|subject| frameworks_own.contains(subject)));
    variables::name_variables(context.app, &mut findings);
    findings.iter_mut().for_each(Finding::reword);
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.level));
    findings
}

/// Every rule, in the manual's order.
pub fn explanations() -> impl Iterator<Item = &'static Explanation> {
    rules::all().map(|rule| &rule.explanation)
}
