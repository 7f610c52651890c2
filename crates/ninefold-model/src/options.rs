//! What a team tells the audit that its files can't.

use std::collections::BTreeMap;

use crate::{FunctionId, Owner};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The most attempts that layers may multiply to.
    pub max_attempts: Option<u64>,
    /// The same behind a queue. Without it, `max_attempts` holds there too.
    pub max_attempts_behind_queue: Option<u64>,
    /// Set by a fix that is to leave strictly one layer retrying.
    pub owner: Option<Owner>,
    /// The rules that are turned off, whose settings another rule's fix must not bring along.
    pub rules_off: Vec<&'static str>,
    /// No note will be shown or fixed, so costly advice for one may be left out.
    pub hides_notes: bool,
    /// Peak events a second.
    pub rates: BTreeMap<FunctionId, f64>,
    /// An account's applied values, by quota code.
    pub quotas: BTreeMap<String, f64>,
}
