//! The edits for one audit's findings, and why each of the others gets none.

use foldhash::{HashMap, HashSet};
use ninefold_infra::Writer;
use ninefold_model::{Change, Finding, Fingerprint, Fix, Identity, Left, Remedy, Unwritten, fold};
use ninefold_syntax::Edit;

use super::manual::takes_a_person;
use super::{Fixer, Resource};
use crate::Examined;

pub(super) struct Round {
    pub(super) applied: Vec<Applied>,
    /// Sorted.
    pub(super) edits: Vec<Edit>,
    pub(super) left: Vec<(Fingerprint, Left)>,
}

pub(super) struct Applied {
    pub(super) key: Fingerprint,
    pub(super) fix: Fix,
    /// Its subject, and the resources that it changes.
    pub(super) touches: Vec<Resource>,
    pub(super) edits_code: bool,
    pub(super) retries_items: bool,
}

struct Candidate<'a> {
    key: Fingerprint,
    finding: &'a Finding,
    remedy: &'a Remedy,
    changes: &'a [Change],
    /// Another instance of its Terraform block makes the same edits.
    follows: bool,
}

/// A remedy that can be written only if the other instances of its block need the same edits.
struct Pending<'a> {
    candidate: Candidate<'a>,
    edits: Vec<Edit>,
    why: Unwritten,
}

impl Fixer<'_> {
    pub(super) fn round(&self, examined: &Examined) -> Round {
        let (app, report) = (&examined.app, &examined.report);
        let writer = Writer::new(app, &examined.files, &examined.trees, &report.root);
        let (mut candidates, mut pending, mut left) = (Vec::new(), Vec::new(), Vec::new());
        for finding in &report.findings {
            let mut remedies: HashMap<_, Vec<_>> = HashMap::default();
            for remedy in &finding.remedies {
                remedies
                    .entry((&remedy.subject.span, remedy.subject.label()))
                    .or_default()
                    .push(remedy);
            }
            for subject in &finding.subjects {
                let key = finding.fingerprint(subject, &report.root);
                if !self.is_wanted(&key, finding, subject) {
                    continue;
                }
                let own = remedies.remove(&(&subject.span, subject.label())).unwrap_or_default();
                let mut why = own.is_empty().then(|| takes_a_person(finding));
                for remedy in own {
                    let changes = match self.changes(&key, finding, remedy) {
                        Ok(changes) => changes,
                        Err(unwritten) => {
                            why = Some(unwritten);
                            continue;
                        }
                    };
                    let candidate =
                        Candidate { key: key.clone(), finding, remedy, changes, follows: false };
                    match writer
                        .edits(changes)
                        .map_err(|alone| (alone, writer.edits_for_all(changes)))
                    {
                        Ok(_) => candidates.push(candidate),
                        Err((why, Ok(edits))) => pending.push(Pending { candidate, edits, why }),
                        Err((_, Err(unwritten))) => why = Some(unwritten),
                    }
                }
                left.extend(why.map(|why| (key, leave(finding, subject, why))));
            }
        }
        candidates.extend(agreed(&writer, pending, &mut left));
        // Settings that come into force may be all that the function's other findings need.
        let moves = |it: &Candidate<'_>| {
            it.changes.iter().any(|it| matches!(it, Change::Qualifier { .. } | Change::SwitchOn(_)))
        };
        let moving: HashSet<_> =
            candidates.iter().filter(|it| moves(it)).map(|it| &it.remedy.subject).collect();
        candidates.retain(|it| moves(it) || !moving.contains(&it.remedy.subject));

        let together = |some: &[Candidate<'_>]| {
            writer.edits_for_all(some.iter().filter(|it| !it.follows).flat_map(|it| it.changes))
        };
        let edits = loop {
            match together(&candidates) {
                Ok(edits) => break edits,
                Err(why) => {
                    let counts = Vec::from_iter(1..=candidates.len());
                    let first =
                        counts.partition_point(|&count| together(&candidates[..count]).is_ok());
                    let Candidate { key, finding, remedy, .. } = candidates.remove(first);
                    left.push((
                        key,
                        leave(finding, &remedy.subject, Unwritten::because(why.reason)),
                    ));
                }
            }
        };
        let applied = |Candidate { key, finding, remedy, changes, .. }: Candidate<'_>| {
            let resources = changes.iter().filter_map(|change| change.resource(app));
            Applied {
                key,
                fix: Fix {
                    rule: finding.rule,
                    subject: remedy.subject.clone(),
                    steps: changes.iter().map(|change| change.describe(app)).collect(),
                    reason: remedy.reason.to_string(),
                },
                touches: resources.chain([&remedy.subject]).map(Resource::of).collect(),
                edits_code: changes.iter().any(|it| it.resource(app).is_none()),
                retries_items: changes.iter().any(|it| matches!(it, Change::ReportItemFailures(_))),
            }
        };
        Round { applied: candidates.into_iter().map(applied).collect(), edits, left }
    }

    fn changes<'r>(
        &self,
        key: &Fingerprint,
        finding: &Finding,
        remedy: &'r Remedy,
    ) -> Result<&'r [Change], Unwritten> {
        let advice = || Vec::from_iter(finding.help.clone());
        if let Some(harm) = self.dropped.get(key) {
            return Err(Unwritten { steps: advice(), ..harm.clone() });
        }
        remedy.changes.as_deref().map_err(|reason| {
            let mut reason = reason.clone();
            remedy.subject.format.reword(&mut reason);
            Unwritten { reason, steps: advice() }
        })
    }
}

/// Those on which all the instances of a block agree. The same instance leads for every rule.
fn agreed<'a>(
    writer: &Writer<'_>,
    pending: Vec<Pending<'a>>,
    left: &mut Vec<(Fingerprint, Left)>,
) -> Vec<Candidate<'a>> {
    let mut agreed = Vec::new();
    let edits = |it: &Pending<'a>| {
        let each = it.edits.iter().map(|edit| (edit.span.clone(), edit.text.clone()));
        (it.candidate.finding.rule, Vec::from_iter(each))
    };
    for mut alike in fold(pending, edits) {
        let is_agreed = writer.covers(alike.iter().flat_map(|it| it.candidate.changes));
        alike.sort_by_key(|it| &it.candidate.remedy.subject);
        for (at, Pending { candidate, why, .. }) in alike.into_iter().enumerate() {
            let Candidate { key, finding, remedy, .. } = &candidate;
            if is_agreed {
                agreed.push(Candidate { follows: at > 0, ..candidate });
            } else if left.last().is_none_or(|(last, _)| last != key) {
                left.push((key.clone(), leave(finding, &remedy.subject, why)));
            }
        }
    }
    agreed
}

fn leave(finding: &Finding, subject: &Identity, why: Unwritten) -> Left {
    let span = if finding.subjects[0] == *subject { &finding.primary.span } else { &subject.span };
    let (rule, level, message) = (finding.rule, finding.level, finding.message.clone());
    Left { rule, level, subject: subject.clone(), message, span: span.clone(), why }
}
