//! The rules' explanations, as `ninefold explain`, SARIF and `docs/rules.md` give them.

use ninefold_model::Explanation;

const INTRODUCTION: &str = "# Rules

<!-- Generated from the rules' explanations: NINEFOLD_UPDATE=1 cargo test -p ninefold -->

There is one finding for each cause: not one for each call, nor for each function that inherits a setting. A finding that
holds only under an [assumption](counting.md#assumptions) is a note. So is a *minor* one, where little is at stake, and it
says why. A warning is also minor if the resource's folder is named for tests, stubs or mocks, or its `Condition` for a stage
other than production, unless you have set the rule's level. `ninefold explain RULE` prints a section of this page.
[Configuration](configuration.md) sets a rule's level, and suppresses a finding.

| Rule | Usual level | Fires when |
|---|---|---|
";

/// One rule, in Markdown.
pub fn rule_page(rule: &Explanation) -> String {
    let Explanation { id, level, summary, what, why, example, fix, sources } = rule;
    let level = level.name();
    let mut page = format!(
        "## `{id}`\n\n{summary}. Usual level: {level}.\n\n**What.** {what}\n\n**Why.** {why}\n\n\
         **Example.**\n\n{example}\n\n**Fix.** {fix}\n"
    );
    if !sources.is_empty() {
        page += "\n**Sources.**\n\n";
        page.extend(sources.iter().map(|source| format!("- {source}\n")));
    }
    page
}

/// One line a rule, for a terminal.
pub fn rule_list(rules: &[&Explanation]) -> String {
    let width = rules.iter().map(|rule| rule.id.len()).max().unwrap_or_default();
    let line = |rule: &&Explanation| {
        format!("{:width$}  {:7}  {}\n", rule.id, rule.level.name(), rule.summary)
    };
    rules.iter().map(line).collect()
}

/// The manual's page of rules.
pub fn rules_manual(rules: &[&Explanation]) -> String {
    let rows = rules.iter().map(|Explanation { id, level, summary, .. }| {
        format!("| [`{id}`](#{id}) | {} | {summary} |\n", level.name())
    });
    let sections = rules.iter().map(|rule| format!("\n{}", rule_page(rule)));
    std::iter::once(INTRODUCTION.to_owned()).chain(rows).chain(sections).collect()
}
