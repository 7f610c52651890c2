//! The findings that a team has recorded, so that only new or worse ones fail.

mod file;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_model::{Comparison, Finding, Fingerprint, Gravity, Report, fold};
use ninefold_syntax::normalize;

use self::file::Entries;
use crate::Error;
use crate::scope::{Scope, canonical, repository, resolve};
use crate::shares::share;

pub(crate) struct Baseline {
    path: Utf8PathBuf,
    /// What the entries' paths are relative to.
    folder: Utf8PathBuf,
    entries: Entries,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Standing {
    New,
    Known,
    WorseThan(Gravity),
}

impl Baseline {
    pub(crate) fn open(written: &Utf8Path, may_be_new: bool, scope: &Scope) -> Result<Self, Error> {
        let here = &scope.working_directory;
        if may_be_new && here.join(written).exists() {
            resolve(here, written)?;
        }
        let (path, entries) = if here.join(written).try_exists().unwrap_or(true) {
            let source = scope.read_argument(written)?;
            (source.path().to_owned(), file::parse(&source)?)
        } else if let (true, Some(folder), Some(name)) =
            (may_be_new, written.parent(), written.file_name())
        {
            (canonical(here, folder)?.join(name), Entries::new())
        } else {
            return Err(Error::MissingBaseline(written.to_owned()));
        };
        // A file that is kept outside the repository must fit a checkout at any path.
        let checkout = repository(&scope.root).filter(|root| !path.starts_with(root));
        let is_pipe = path.exists() && !path.is_file();
        let folder =
            checkout.or(path.parent().filter(|_| !is_pipe)).unwrap_or(&scope.root).to_owned();
        Ok(Self { path, folder, entries })
    }

    /// Records the report's findings in place of the entries for the files that it audited.
    pub(crate) fn update(
        &mut self,
        report: &Report,
        was_audited: &dyn Fn(&Utf8Path) -> bool,
    ) -> Result<(), Error> {
        if let Some(problem) = report.problems.first() {
            let why = format!("cannot read {}: {}", problem.file, problem.message);
            return Err(Error::BaselineNotUpdated(why));
        }
        let mut entries = Entries::new();
        for (fingerprint, gravity, _) in self.occurrences(&report.findings) {
            *entries.entry(fingerprint).or_default().entry(gravity).or_default() += 1;
        }
        for (fingerprint, alike) in std::mem::take(&mut self.entries) {
            if !was_audited(&self.file_of(&fingerprint)) {
                entries.entry(fingerprint).or_insert(alike);
            }
        }
        self.entries = entries;
        file::write(&self.path, &self.entries).map_err(|cause| {
            Error::BaselineNotUpdated(format!("cannot write {}: {cause}", self.path))
        })
    }

    /// Takes the findings that it holds out of `findings`, and marks those that have grown worse.
    pub(crate) fn compare(
        mut self,
        findings: &mut Vec<Finding>,
        was_audited: &dyn Fn(&Utf8Path) -> bool,
    ) -> Comparison {
        let standings = self.take_matches(findings);
        let mut comparison = Comparison::default();
        for (index, finding) in std::mem::take(findings).into_iter().enumerate() {
            let standing =
                |at: usize| standings.get(&(index, at)).copied().unwrap_or(Standing::New);
            for alike in fold(0..finding.subjects.len(), |&at| standing(at)) {
                let subjects = alike.iter().map(|&at| finding.subjects[at].clone()).collect();
                let share = share(&finding, subjects);
                match standing(alike[0]) {
                    Standing::New => findings.push(share),
                    Standing::Known => comparison.known.push(share),
                    Standing::WorseThan(was) => findings.push(Finding { was: Some(was), ..share }),
                }
            }
        }
        let left = self.entries.iter().filter(|(key, _)| was_audited(&self.file_of(key)));
        comparison.gone = left.flat_map(|(_, alike)| alike.values()).sum();
        comparison
    }

    /// Uses up one entry for each occurrence that has one, by finding and subject.
    fn take_matches(&mut self, findings: &[Finding]) -> BTreeMap<(usize, usize), Standing> {
        let mut occurrences = self.occurrences(findings);
        occurrences.sort_by_key(|(_, gravity, _)| Reverse(*gravity));
        let mut standings = BTreeMap::new();
        // Among equal fingerprints the unchanged go first, so that none takes another's entry.
        let fits: [fn(Gravity, Gravity) -> bool; 3] =
            [|now, was| now == was, |now, was| !now.is_worse_than(was), |_, _| true];
        for fits in fits {
            occurrences.retain(|(fingerprint, now, place)| {
                let mut alike = self.entries.get_mut(fingerprint).into_iter().flatten();
                let Some((&was, left)) = alike.find(|(was, left)| **left > 0 && fits(*now, **was))
                else {
                    return true;
                };
                *left -= 1;
                let is_worse = now.is_worse_than(was);
                standings.insert(
                    *place,
                    if is_worse { Standing::WorseThan(was) } else { Standing::Known },
                );
                false
            });
        }
        standings
    }

    /// Each subject of each finding, with the indexes of the two.
    fn occurrences(&self, findings: &[Finding]) -> Vec<(Fingerprint, Gravity, (usize, usize))> {
        let mut all = Vec::new();
        for (index, finding) in findings.iter().enumerate() {
            all.extend(finding.subjects.iter().enumerate().map(|(at, subject)| {
                (finding.fingerprint(subject, &self.folder), finding.gravity(), (index, at))
            }));
        }
        all
    }

    fn file_of(&self, fingerprint: &Fingerprint) -> Utf8PathBuf {
        normalize(&self.folder.join(&fingerprint.file))
    }
}
