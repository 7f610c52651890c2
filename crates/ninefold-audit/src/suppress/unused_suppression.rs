//! `unused-suppression`: a suppression has no effect.

use ninefold_model::{Explanation, Finding, Label, Level};

use super::Directive;
use crate::names;

pub(crate) static EXPLANATION: Explanation = Explanation {
    id: "unused-suppression",
    level: Level::Warning,
    summary: "A suppression matches no finding, names no rule or gives no reason",
    what: "A `ninefold: ignore` comment, or an entry under a resource's `Metadata.ninefold.ignore`, suppresses \
        nothing. One with no reason, or with a misspelt rule, never does. It stays silent for a rule that is off, for \
        the quota rules when no rate is given, and for a comment in shared code outside the audited paths.",
    why: "A suppression that has outlived its finding hides the next one, and one that never worked misleads its readers.",
    example: "```yaml\nJobs:   # ninefold: ignore unbounded-retries\n  Type: AWS::SQS::Queue\n```",
    fix: "Remove it, or write it as `# ninefold: ignore RULE -- reason` on a line that the finding labels, or on the \
        line above.",
    sources: &[],
};

const FORM: &str = "write `ninefold: ignore RULE[, RULE] -- reason`";

/// What keeps a directive from ever suppressing anything.
pub(super) fn flaw(directive: &Directive) -> Option<Finding> {
    let is_comment = directive.owner.span == directive.span;
    let rule = &directive.rule;
    let (message, help) = if rule.is_empty() {
        let help = if is_comment { FORM } else { "give the entry a `rule` and a `reason`" };
        ("this suppression is not understood".to_owned(), help)
    } else if let Err(message) = names::rule(rule) {
        (message, "`ninefold explain` lists the rules")
    } else if directive.reason().is_none() {
        let help =
            if is_comment { "add ` -- ` and the reason" } else { "give the entry a `reason`" };
        (format!("the suppression of `{rule}` gives no reason"), help)
    } else {
        return None;
    };
    Some(finding(directive, message).advising(help))
}

pub(super) fn unused(directive: &Directive) -> Finding {
    finding(directive, format!("there is no `{}` finding here to suppress", directive.rule))
        .advising("remove the suppression, or move it to a line that the finding labels")
}

fn finding(directive: &Directive, message: String) -> Finding {
    let primary = Label::new(&directive.span, "suppresses nothing");
    Finding::new(&EXPLANATION, &directive.owner, message, primary).about(&directive.rule)
}
