//! What an application is made of, what AWS does by default, and how attempts are counted.
//!
//! Readers fill in an [`App`] and decide nothing. What a setting means is decided here, once:
//! [`Analysis::of`] turns the app into [`Chain`]s of [`Layer`]s, and a [`Tally`] counts each.

mod app;
mod backoff;
mod chains;
mod checklist;
mod count;
mod counting;
mod explanation;
mod finding;
mod format;
mod gap;
mod grouping;
mod layer;
mod level;
mod machinery;
mod names;
mod options;
mod outcome;
mod plane;
mod quota;
mod remedy;
mod repair;
mod report;
mod safety;
mod sdk;
mod sorted_text;
mod states_error;
mod upgrade;
mod value;
mod words;

pub use app::*;
pub use backoff::{Backoff, Delay, Jitter, Schedule};
pub use chains::{
    Analysis, CallSite, CallerKind, Chain, Effect, Entry, Factor, Hop, Link, Maker,
    PLATFORM_DEFAULTS, PlatformDefault, Route, StartedBy,
};
pub use checklist::{Checklist, Evidence, Point, Status};
pub use count::Count;
pub use counting::{Part, Tally};
pub use explanation::Explanation;
pub use finding::{Finding, Fingerprint, Gravity, Label};
pub use format::Format;
pub use gap::{Gap, GapKind, Problem};
pub use grouping::fold;
pub use layer::{Behaviour, Doubt, Knob, Layer, Matcher, Policy, Role, TimeLimit};
pub use level::Level;
pub use machinery::{Brakes, Environment, Machinery, Polled, RetryCosts};
pub use names::{Arn, FunctionName, IN_STACK, is_generated_name, name_in_arn};
pub use options::Options;
pub use outcome::{ByFault, Fault, Outcome};
pub use plane::{changes_resources, control_plane_region};
pub use quota::{
    Adjustable, Allowance, Amount, Circumstance, LAMBDA_CONCURRENCY, QUOTAS, Quota, Scope, UsedBy,
};
pub use remedy::{Change, Holder, LONGEST_RETENTION, Owner, Remedy};
pub use repair::{Fix, Left, Recount, Repair, Suggestion, Unwritten};
pub use report::{Comparison, Coverage, Report, Suppressed};
pub use safety::{
    Cause, Hazard, Observed, Repeater, Safety, Sameness, is_write, lags_behind, only_observes,
    only_pushes, partial_failure_fields, token_parameter,
};
pub use sdk::upgrade::Move;
pub use sdk::{
    ClientReview, ClientSetting, Ignored, Obeys, RetryQuota, Rules, SDK_DEFAULTS, SdkDefaults,
};
pub use sorted_text::SortedText;
pub use upgrade::{ClientRetries, ClientUpgrade, Overrun, Retrying, SdkUpgrade, Sleeps};
pub use value::{Given, Origin, Text, Valued};
pub use words::{Spoken, call_name, counted, service_name};
