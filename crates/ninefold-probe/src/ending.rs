//! How a run ends.

use ninefold_model::Outcome;

const LONGEST_DETAIL: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Returned,
    /// It returned, naming items in `batchItemFailures`.
    ReportedItems,
    Raised {
        name: String,
        message: String,
        /// The process can take no further event.
        is_fatal: bool,
    },
    TimedOut,
    /// With its status, unless a signal ended it.
    Exited(Option<i32>),
    /// The probe ended it.
    Stopped,
}

impl Ending {
    /// As the layers outside a function see it.
    pub(crate) fn outcome(&self) -> Outcome {
        match self {
            Self::Returned => Outcome::Succeeded,
            Self::ReportedItems => Outcome::ReportedItem,
            Self::Raised { name, .. } => Outcome::Raised(Some(name.as_str().into())),
            Self::TimedOut => Outcome::TimedOut,
            Self::Exited(_) | Self::Stopped => Outcome::Raised(Some("Runtime.ExitError".into())),
        }
    }

    /// Whether its process can take another event.
    pub(crate) fn leaves_it_warm(&self) -> bool {
        matches!(self, Self::Returned | Self::ReportedItems | Self::Raised { is_fatal: false, .. })
    }

    /// Its name in the JSON, and its error or status.
    pub(crate) fn words(&self) -> (&'static str, Option<String>) {
        match self {
            Self::Returned => ("returned", None),
            Self::ReportedItems => ("reported-items", None),
            Self::Raised { name, message, .. } => {
                let detail =
                    if message.is_empty() { name.clone() } else { format!("{name}: {message}") };
                // A line that ends in a colon leaves the cause to the next.
                let detail = detail.replacen(":\n", ": ", 1);
                let first_line = detail.lines().next().unwrap_or_default();
                ("raised", Some(first_line.chars().take(LONGEST_DETAIL).collect()))
            }
            Self::TimedOut => ("timed-out", None),
            Self::Exited(Some(status)) => ("exited", Some(format!("status {status}"))),
            Self::Exited(None) => ("exited", Some("a signal".to_owned())),
            Self::Stopped => ("stopped", None),
        }
    }
}
