//! Each rule against the applications in `fixtures/rules/<rule>.txt`, whose format `fixtures/README.md` gives.

use std::fs;

use crate::project::{Project, fixture, plain};

struct Case<'a> {
    title: &'a str,
    /// The levels of the rule's findings, gravest first.
    levels: Vec<&'a str>,
    arguments: Vec<&'a str>,
    /// Text that the findings must hold.
    says: Vec<&'a str>,
    project: Project,
}

impl<'a> Case<'a> {
    fn parse(text: &'a str) -> Self {
        let mut sections = text.split("\n--- ");
        let mut head = sections.next().unwrap_or_default().lines();
        let (levels, title) =
            head.next().and_then(|line| line.split_once(": ")).expect("`LEVELS: title`");
        let field = |name| head.clone().filter_map(move |line| line.strip_prefix(name));
        let mut files =
            sections.map(|section| section.split_once('\n').unwrap_or((section, ""))).peekable();
        let resources =
            files.next_if(|(name, _)| *name == "resources").map_or("", |(_, resources)| resources);
        let indented: String = resources.lines().flat_map(|line| ["\n  ", line]).collect();
        Self {
            title,
            levels: levels.split(' ').filter(|&level| level != "quiet").collect(),
            arguments: field("arguments: ").flat_map(|line| line.split(' ')).collect(),
            says: field("says: ").collect(),
            project: files.fold(Project::sam(&indented), |project, (name, text)| {
                project.with(name, format!("{text}\n"))
            }),
        }
    }

    fn check(&self, rule: &str) -> Result<(), String> {
        let run = self.project.audit(&[&["--format", "json"], &self.arguments[..]].concat());
        let report = run.json();
        let found: Vec<_> =
            report.list("findings").iter().filter(|finding| finding["rule"] == rule).collect();
        let levels: Vec<_> = found.iter().map(|finding| plain(&finding["level"])).collect();
        let text = found.iter().map(ToString::to_string).collect::<String>();
        let has_advice =
            found.iter().all(|finding| finding["help"].is_string() || finding["level"] == "note");
        if run.status != Some(2)
            && levels == self.levels
            && has_advice
            && self.says.iter().all(|words| text.contains(words))
        {
            return Ok(());
        }
        Err(format!(
            "{rule}, {}: wanted {:?} saying {:?}, found {levels:?} {text} {}",
            self.title, self.levels, self.says, run.stderr
        ))
    }

    /// The rule's findings as a user sees them.
    fn shown(&self, rule: &str) -> String {
        let report = self.project.audit(&[&["--notes"], &self.arguments[..]].concat()).stdout;
        let is_ours = |block: &&str| {
            block.lines().next().is_some_and(|line| line.contains(&format!("[{rule}]: ")))
        };
        report.split("\n\n").filter(is_ours).collect::<Vec<_>>().join("\n\n")
    }
}

#[test]
fn every_rule_fires_and_spares_its_near_misses() {
    let mut faults = Vec::new();
    let only = std::env::var("NINEFOLD_RULE").ok();
    for rule in ninefold_audit::explanations()
        .map(|rule| rule.id)
        .filter(|rule| only.as_ref().is_none_or(|only| only == rule))
    {
        let text = fs::read_to_string(fixture(&format!("rules/{rule}.txt"))).expect(rule);
        let text = format!("\n{text}");
        let cases: Vec<_> = text.split("\n=== ").skip(1).map(Case::parse).collect();
        assert!(cases.iter().any(|case| case.levels.is_empty()), "{rule} has no near miss");
        faults.extend(cases.iter().filter_map(|case| case.check(rule).err()));
        let firing = cases.iter().find(|case| !case.levels.is_empty()).expect(rule);
        insta::assert_snapshot!(rule, firing.shown(rule));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
