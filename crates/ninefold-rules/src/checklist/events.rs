//! The two points about events that are kept while they are retried.

use ninefold_model::{Evidence, Level, Spoken, Status};

use super::{Judge, evidence};
use crate::destinations::{Reading, Safeguard};

impl Judge<'_> {
    pub(super) fn event_ages(&self) -> Vec<Evidence> {
        let entries = self.context.analysis.entries(self.id).iter();
        let judge = |entry: &ninefold_model::Entry| {
            let (link, at) = (&entry.link, Some(&entry.link.span));
            Some(match self.safeguards.max_event_age(self.id, entry) {
                Safeguard::NotNeeded => return None,
                Safeguard::Present((age, span)) => {
                    evidence(Status::Met, format!("from {link}: {}", Spoken(age)), Some(span))
                }
                Safeguard::Missing => {
                    evidence(Status::NotMet, format!("from {link}: the default applies"), at)
                }
                Safeguard::Unknown => {
                    evidence(Status::Unknown, format!("from {link}: the age can't be told"), at)
                }
            })
        };
        entries.filter_map(judge).collect()
    }

    pub(super) fn destinations(&self) -> Vec<Evidence> {
        let entries = self.context.analysis.entries(self.id).iter();
        let judge = |entry: &ninefold_model::Entry| {
            let (status, text, span) = match self.safeguards.destination(self.id, entry) {
                Safeguard::NotNeeded => return None,
                Safeguard::Missing => {
                    (Status::NotMet, "exhausted events are dropped".to_owned(), &entry.link.span)
                }
                Safeguard::Unknown => (
                    Status::Unknown,
                    "where failures go can't be told".to_owned(),
                    &entry.link.span,
                ),
                Safeguard::Present(destination) => {
                    match self.readers.of_destination(destination, &self.function.identity) {
                        Reading::By(reader) => (
                            Status::Met,
                            format!("{} watches the destination", reader.label()),
                            &destination.span,
                        ),
                        Reading::Nobody => (
                            Status::NotMet,
                            "nobody reads the destination".to_owned(),
                            &destination.span,
                        ),
                        Reading::Unknown => (
                            Status::Unknown,
                            "who reads the destination can't be told".to_owned(),
                            &destination.span,
                        ),
                    }
                }
            };
            Some(evidence(status, format!("from {}: {text}", entry.link), Some(span)))
        };
        entries
            .filter_map(judge)
            .chain(self.found(&["unusable-failure-destination"], Level::Warning))
            .collect()
    }
}
