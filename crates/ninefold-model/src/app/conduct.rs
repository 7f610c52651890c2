//! What a call sends, and what the code round it does besides retrying.

use std::collections::BTreeMap;

use ninefold_syntax::Span;

/// A call's parameters under the API's own names.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parameters {
    /// Flattened with dots, and with `*` for any item of a list: `ClientToken`, `Item.id`,
    /// `Entries.*.Source`. An object or list also stands under its own name, with the least stable
    /// provenance of its parts. An HTTP call's headers are `headers.<name in lower case>`.
    pub given: BTreeMap<String, Parameter>,
    /// There are no others. `false` if some are passed in a way that can't be read.
    pub complete: bool,
}

impl Parameters {
    /// The parameter of this name. Typed SDKs spell the API's names in a case of their own.
    pub fn get(&self, name: &str) -> Option<&Parameter> {
        let alike = || self.given.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        self.given.get(name).or_else(|| Some(alike()?.1))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// A scalar's text, with markers as in [`Text`](crate::Text), and [`RUN_TIME_MARKER`] for each
    /// part that is known only at run time.
    pub text: Option<String>,
    pub provenance: Provenance,
    pub span: Span,
}

/// Stands in a [`Parameter`]'s text for a part that is known only at run time.
pub const RUN_TIME_MARKER: &str = "${?}";

/// Where a value comes from. One made of several parts has the last of theirs in this order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Provenance {
    /// A literal, or the function's environment.
    Constant,
    /// The event or the execution's input, and so the same on each delivery of it.
    Event,
    /// Lambda's request id, which asynchronous retries share and redeliveries do not.
    RequestId,
    Unknown,
    /// A random value or the time.
    Fresh {
        /// How many of the call's wrappers, from the innermost, repeat the call without making it again.
        reused_by: usize,
        made_at: Span,
    },
}

/// What the code does round one call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conduct {
    /// Where its SDK client is built.
    pub client_built: Option<Span>,
    /// The same, if that happens on each run and not once as the module loads.
    pub client_built_each_run: Option<Span>,
    /// It is a waiter's poll.
    pub is_waiter: bool,
    pub reply: Reply,
    /// The handler returns the reply, for whoever gets its result to read.
    pub returns_reply: bool,
    /// A swallowed failure is only logged: no further call follows from it, and nothing of it
    /// is returned, such as an error status.
    pub only_logs_failure: bool,
    /// No further call follows from a swallowed failure, though the handler's result may tell of it.
    pub at_most_returns_failure: bool,
    /// Its bucket is the one that the S3 event names as its sender.
    pub uses_event_bucket: bool,
    /// Whether it is made depends on the event or on an earlier reply. A loop over items is no condition.
    pub is_conditional: bool,
    /// Later runs may go without it: it is made as the module loads, or its reply is kept or cached.
    pub is_cached: bool,
    pub is_made_at_load: bool,
    /// It is made once in a run, and no call follows it unless something has failed.
    pub is_last: bool,
    /// A loop that makes it again with no pause, for as long as its reply says so.
    pub repeated_at_once_by: Option<Span>,
    pub duplicate_guard: Option<DuplicateGuard>,
    /// Earlier calls of this run whose reply it uses, or whose resource it names, with no waiter,
    /// polling or sleep in between.
    pub follows: Vec<EarlierCall>,
}

/// What becomes of a successful call's reply.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Reply {
    /// Only these top-level fields are read. Logging the reply reads none.
    Read(Vec<String>),
    /// It goes where it can't be followed.
    #[default]
    Escapes,
}

/// Something that tries to keep an event from being handled twice.
#[derive(Clone, Debug, PartialEq)]
pub enum DuplicateGuard {
    Powertools(Span),
    /// An earlier conditional write or look-up, keyed by the event, that can keep the call from being made.
    Check(Span),
}

#[derive(Clone, Debug, PartialEq)]
pub struct EarlierCall {
    pub service: String,
    pub operation: String,
    pub span: Span,
}

/// A handler's list of the items of a batch that failed.
#[derive(Clone, Debug, PartialEq)]
pub struct BatchReply {
    pub span: Span,
    /// Why Lambda would reject or overlook it, as a clause: "its items have no `itemIdentifier`".
    pub flaw: Option<String>,
}
