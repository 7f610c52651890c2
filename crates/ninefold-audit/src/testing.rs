//! Resources that serve only tests or development, going by their names.

use foldhash::HashSet;
use heck::ToSnakeCase;
use ninefold_model::{App, Finding, Identity, Level};

use crate::config::Config;
use crate::scope::Scope;

const FOLDERS: [&str; 4] = ["test", "test-harness", "tests", "__tests__"];
const FOLDER_WORDS: [&str; 4] = ["mock", "mocks", "stub", "stubs"];
const STAGES: [&str; 6] = ["dev", "development", "local", "sandbox", "test", "testing"];
const FILLERS: [&str; 10] =
    ["create", "deploy", "env", "environment", "in", "is", "like", "or", "resources", "stage"];

/// Makes minor the warnings that concern no other resource. A name may mislead, so errors stay,
/// as do the findings of a rule whose level the user has set.
pub(crate) fn spare(
    findings: Vec<Finding>,
    app: &App,
    scope: &Scope,
    config: &Config,
) -> Vec<Finding> {
    let conditional = app.conditions.iter().filter(|(_, name)| rules_out_production(name));
    let conditional: HashSet<_> = conditional.map(|(resource, _)| resource).collect();
    let spare = |finding: Finding| {
        if finding.level != Level::Warning || config.sets_level_of(finding.rule) {
            return finding;
        }
        let all = |holds: &dyn Fn(&Identity) -> bool| finding.subjects.iter().all(holds);
        let reason = if all(&|it| conditional.contains(&it.span)) {
            Some("its condition is named for a stage other than production")
        } else {
            all(&|it| is_in_a_folder_of_tests(it, scope))
                .then_some("its folder is named for tests, stubs or mocks")
        };
        finding.minor_if(reason)
    };
    findings.into_iter().map(spare).collect()
}

/// Only folders below an audited path count, so a stub that is audited by name is judged in full.
fn is_in_a_folder_of_tests(resource: &Identity, scope: &Scope) -> bool {
    let Some(folder) = resource.span.source().path().parent() else { return false };
    let below = scope.paths.iter().filter_map(|audited| folder.strip_prefix(audited).ok());
    let is_for_tests = |name: &str| {
        let mut words = name.split(['-', '_', '.']);
        FOLDERS.iter().any(|it| it.eq_ignore_ascii_case(name))
            || words.any(|word| FOLDER_WORDS.iter().any(|it| it.eq_ignore_ascii_case(word)))
    };
    below.min_by_key(|it| it.as_str().len()).is_some_and(|it| it.iter().any(is_for_tests))
}

fn rules_out_production(condition: &str) -> bool {
    let name = condition.to_snake_case();
    let words: Vec<_> = name.split('_').filter(|word| !FILLERS.contains(word)).collect();
    match words[..] {
        [] => false,
        ["non" | "not", "prod" | "production"] => true,
        _ => words.iter().all(|word| STAGES.contains(word)),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_condition_rules_out_production_only_if_its_name_says_so() {
        for (name, expected) in [
            ("IsDevelopment", true),
            ("IsNotProdLikeEnvironment", true),
            ("CreateTestResources", true),
            ("IsProduction", false),
            ("IsDevOrProd", false),
            ("IsNotDevelopmentOrDemo", false),
            ("HasDevices", false),
            ("IsProdAndNotDR", false),
            ("IsLiveOrDev", false),
            ("DisableTestMode", false),
            ("UseLocalZone", false),
        ] {
            assert_eq!(super::rules_out_production(name), expected, "{name}");
        }
    }
}
