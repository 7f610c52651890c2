//! Tries the rules' remedies on an overlay, audits the result, and keeps those that only do good.

mod counts;
mod harm;
mod manual;
mod round;
mod suggest;

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use foldhash::{HashMap, HashSet};
use ninefold_model::{Finding, Fingerprint, Identity, Left, Level, Repair, Unwritten};
use ninefold_syntax::{Edit, Rewrite};

use self::round::{Applied, Round};
pub use self::suggest::Suggester;
use crate::{Error, Examined, Request, explanation, in_pool, run};

/// One remedy seldom uncovers another, so more rounds than this mean that they are getting nowhere.
const MOST_ROUNDS: usize = 5;

/// Which findings to mend, besides [`Request::function`].
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Empty for all.
    pub rules: Vec<String>,
    /// Line numbers are then those of the new text.
    pub will_be_written: bool,
}

/// An application, and what it would be once fixed.
#[derive(Debug)]
pub struct Fixed {
    pub before: Examined,
    /// `None` if nothing changes.
    pub after: Option<Examined>,
    pub repair: Repair,
}

/// Works out the edits, and writes nothing.
pub fn fix(request: &Request, selection: &Selection) -> Result<Fixed, Error> {
    selection.rules.iter().try_for_each(|rule| explanation(rule).map(drop))?;
    // A fix for one function can harm another, so every audit sees them all.
    let whole = Request { function: None, ..request.clone() };
    in_pool(|| {
        let before = run(&whole, &[])?;
        let name = request.function.as_deref().filter(|_| before.report.coverage.templates > 0);
        let chosen = name.map(|name| before.callers(name)).transpose()?;
        let mut fixer = Fixer {
            request: &whole,
            selection,
            chosen: chosen.map(|all| all.iter().map(Resource::of).collect()),
            known: shares(&before).map(|(key, ..)| key).collect(),
            dropped: HashMap::default(),
        };
        loop {
            let attempt = fixer.attempt(&before)?;
            let harmful = harm::to_drop(&before, &attempt);
            if harmful.is_empty() {
                let repair = fixer.repair(&before, &attempt);
                return Ok(Fixed { before, after: attempt.after, repair });
            }
            fixer.dropped.extend(harmful);
        }
    })
}

/// A resource, in terms that survive an edit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Resource {
    file: Utf8PathBuf,
    label: String,
}

impl Resource {
    fn of(identity: &Identity) -> Self {
        Self { file: identity.span.source().path().to_owned(), label: identity.label().to_owned() }
    }
}

/// Each finding once for each of its subjects.
fn shares(examined: &Examined) -> impl Iterator<Item = (Fingerprint, &Finding, &Identity)> {
    let report = &examined.report;
    report.findings.iter().flat_map(move |finding| {
        finding.subjects.iter().map(move |it| (finding.fingerprint(it, &report.root), finding, it))
    })
}

struct Fixer<'a> {
    request: &'a Request,
    selection: &'a Selection,
    chosen: Option<HashSet<Resource>>,
    /// The findings before any edit.
    known: HashSet<Fingerprint>,
    /// The findings whose fix did harm, and what harm.
    dropped: HashMap<Fingerprint, Unwritten>,
}

/// All the fixes that have not been dropped, made until none is left to make.
#[derive(Default)]
struct Attempt {
    applied: Vec<Applied>,
    rewrites: Vec<Rewrite>,
    after: Option<Examined>,
    left_at_first: HashMap<Fingerprint, Left>,
    left: Vec<(Fingerprint, Left)>,
    /// There were still fixes to make after the last round.
    unsettled: Vec<Applied>,
}

impl Fixer<'_> {
    fn is_selected(&self, finding: &Finding, subject: &Identity) -> bool {
        let rules = &self.selection.rules;
        (rules.is_empty() || rules.iter().any(|rule| rule == finding.rule))
            && self.chosen.as_ref().is_none_or(|all| all.contains(&Resource::of(subject)))
    }

    /// A warning that a selected fix brings to light must be mended with it.
    fn is_wanted(&self, key: &Fingerprint, finding: &Finding, subject: &Identity) -> bool {
        self.is_selected(finding, subject)
            || finding.level > Level::Note && !self.known.contains(key)
    }

    fn attempt(&self, before: &Examined) -> Result<Attempt, Error> {
        let mut attempt = Attempt::default();
        let mut rewrites: BTreeMap<Utf8PathBuf, Rewrite> = BTreeMap::new();
        for number in 0..=MOST_ROUNDS {
            let Round { applied, edits, left } =
                self.round(attempt.after.as_ref().unwrap_or(before));
            if number == 0 {
                attempt.left_at_first = left.iter().cloned().collect();
            }
            attempt.left = left;
            if applied.is_empty() || number == MOST_ROUNDS {
                attempt.unsettled = applied;
                break;
            }
            for edits in Edit::by_file(&edits) {
                let source = edits[0].span.source();
                let first = || Rewrite { source: source.clone(), text: String::new() };
                let text = Edit::apply(source, edits).unwrap_or_else(|| source.text().to_owned());
                rewrites.entry(source.path().to_owned()).or_insert_with(first).text = text;
            }
            attempt.applied.extend(applied);
            attempt.rewrites = rewrites.values().cloned().collect();
            attempt.after = Some(run(self.request, &attempt.rewrites)?);
        }
        Ok(attempt)
    }

    fn repair(&self, before: &Examined, attempt: &Attempt) -> Repair {
        let staying: HashSet<_> = attempt.left.iter().map(|(key, _)| key).collect();
        let (mut findings, mut mended) = (0, 0);
        for (key, ..) in shares(before).filter(|(_, it, subject)| self.is_selected(it, subject)) {
            findings += 1;
            mended += usize::from(!staying.contains(&key));
        }
        let mut shown = HashSet::default();
        let as_on_disk = |(key, left): &(Fingerprint, Left)| {
            let first = attempt.left_at_first.get(key).filter(|it| it.message == left.message);
            let is_moved = !self.selection.will_be_written && shown.insert(key.clone());
            let span = first.filter(|_| is_moved).unwrap_or(left).span.clone();
            Left { span, ..left.clone() }
        };
        let silent = |it: &Examined| {
            let alarms = it.app.alarms.iter().filter(|it| it.notifies.is_empty());
            HashSet::from_iter(alarms.map(|it| &it.identity.span)).len()
        };
        Repair {
            fixes: attempt.applied.iter().map(|it| it.fix.clone()).collect(),
            recounts: attempt
                .after
                .iter()
                .flat_map(|after| counts::changed(before, after))
                .collect(),
            left: attempt.left.iter().map(as_on_disk).collect(),
            rewrites: attempt.rewrites.clone(),
            findings,
            mended,
            silent_alarms: attempt.after.as_ref().map_or(0, silent).saturating_sub(silent(before)),
        }
    }
}
