//! The changes of setting that mend a finding, free of any input format.

use std::borrow::Cow;
use std::time::Duration;

use ninefold_syntax::Span;

use crate::{
    App, Depositor, FunctionId, Identity, QueueId, Sender, Spoken, Target, TriggerId, WorkflowId,
    fold,
};

/// How long a new failure queue keeps an event: the most that SQS allows.
pub const LONGEST_RETENTION: Duration = Duration::from_hours(14 * 24);

/// The one layer that is to retry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// The outermost that retries now.
    Platform,
    /// The innermost that retries now.
    Sdk,
}

/// What mends a finding for one of its subjects. Its changes are made together or not at all.
#[derive(Clone, Debug)]
pub struct Remedy {
    pub subject: Identity,
    /// Or why it takes a person, with what to do.
    pub changes: Result<Vec<Change>, String>,
    /// Why these changes and no others.
    pub reason: Cow<'static, str>,
}

/// What holds an event between the platform's attempts, and has the settings for them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Holder {
    /// Lambda's own queue for one alias or version. `$LATEST` is `None`.
    Async(FunctionId, Option<String>),
    Queue(QueueId),
    /// A mapping or a pipe.
    Stream(TriggerId),
    /// A rule, for its API destinations.
    Rule(TriggerId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// Limits the attempts, the first included.
    Attempts(Holder, u64),
    Age(Holder, Duration),
    /// Adds a queue for the events that run out, with its permission and an alarm.
    KeepFailures(Holder),
    Variable {
        function: FunctionId,
        name: String,
        value: u64,
    },
    /// A number that is written in code. `name` is what it sets.
    Literal {
        at: Span,
        name: String,
        value: u64,
    },
    /// `at` is the retrier, and `count` its `MaxAttempts` if it has one.
    Retrier {
        workflow: WorkflowId,
        state: String,
        at: Span,
        count: Option<Span>,
        retries: u64,
    },
    Visibility(QueueId, Duration),
    /// Gives a queue the longest retention.
    Retention(QueueId),
    ReportItemFailures(TriggerId),
    /// Moves the async settings at a span to another alias.
    Qualifier {
        function: FunctionId,
        settings: Span,
        to: Option<String>,
    },
    /// Makes the module that declares a function pass on the async settings that it is given.
    SwitchOn(FunctionId),
    Alarm(QueueId),
    /// Lets the sender of one of [`App::failure_routes`] write to its queue.
    Permit(usize, QueueId),
}

impl Remedy {
    pub fn new(subject: &Identity, reason: &'static str, changes: Vec<Change>) -> Self {
        Self { subject: subject.clone(), changes: Ok(changes), reason: reason.into() }
    }
}

impl Holder {
    pub fn identity<'a>(&self, app: &'a App) -> &'a Identity {
        match self {
            Self::Async(id, _) => &app.functions[id.0].identity,
            Self::Queue(id) => &app.queues[id.0].identity,
            Self::Stream(id) | Self::Rule(id) => &app.triggers[id.0].identity,
        }
    }

    /// The queue that a function names in its async settings though only streams invoke it.
    /// Lambda ignores it there, but it is where the author meant a stream's failures to go.
    pub fn intended_queue(&self, app: &App) -> Option<QueueId> {
        let Self::Stream(trigger) = self else { return None };
        let Target::Function { id, .. } = app.triggers[trigger.0].target else { return None };
        app.functions[id.0].async_settings.iter().find(|it| it.on_failure.is_some())?;
        let is_its =
            |target: &Target| matches!(target, Target::Function { id: to, .. } if *to == id);
        let mut own = app.triggers.iter().filter(|it| is_its(&it.target));
        let route =
            app.failure_routes.iter().find(|it| it.depositor == Depositor::AsyncDestination(id));
        let queue = route?.declared.as_ref()?.queue?;
        let is_standard = app.queues[queue.0].inbox.fifo_if_known() == Some(false);
        (is_standard && own.all(|it| matches!(it.sender, Sender::Stream(_)))).then_some(queue)
    }
}

impl Change {
    /// The resource that it changes. `None` for code.
    pub fn resource<'a>(&self, app: &'a App) -> Option<&'a Identity> {
        Some(match self {
            Self::Attempts(holder, _) | Self::Age(holder, _) | Self::KeepFailures(holder) => {
                holder.identity(app)
            }
            Self::Variable { function, .. }
            | Self::Qualifier { function, .. }
            | Self::SwitchOn(function) => &app.functions[function.0].identity,
            Self::Retrier { workflow, .. } => &app.workflows[workflow.0].identity,
            Self::Visibility(id, _) | Self::Retention(id) | Self::Alarm(id) => {
                &app.queues[id.0].identity
            }
            Self::ReportItemFailures(id) => &app.triggers[id.0].identity,
            Self::Permit(route, _) => &app.failure_routes[*route].owner,
            Self::Literal { .. } => return None,
        })
    }

    /// One change for each setting: the lowest count or age asked for, and the longest visibility.
    pub fn merged<'a>(changes: impl IntoIterator<Item = &'a Self>) -> Vec<Self> {
        let settings = fold(changes, |change| change.split().0);
        let strictest =
            |alike: Vec<&Self>| alike.into_iter().min_by_key(|it| it.split().1).cloned();
        settings.into_iter().filter_map(strictest).collect()
    }

    /// The setting without its value, and a rank for the value.
    fn split(&self) -> (Self, u64) {
        let mut setting = self.clone();
        let rank = match &mut setting {
            Self::Attempts(_, value)
            | Self::Variable { value, .. }
            | Self::Retrier { retries: value, .. } => std::mem::take(value),
            Self::Literal { name, value, .. } => {
                name.clear();
                std::mem::take(value)
            }
            Self::Age(_, age) => std::mem::take(age).as_secs(),
            Self::Visibility(_, time) => u64::MAX - std::mem::take(time).as_secs(),
            _ => 0,
        };
        (setting, rank)
    }

    /// As an order, in the words of its resource's format.
    pub fn describe(&self, app: &App) -> String {
        let resource = self.resource(app);
        let on = resource.map(Identity::label).unwrap_or_default();
        let set = |name: &str, value: u64| format!("set `{name}` to {value} on {on}");
        let mut text = match self {
            Self::Attempts(Holder::Queue(_), attempts) => set("maxReceiveCount", *attempts),
            Self::Attempts(_, attempts) => set("MaximumRetryAttempts", attempts - 1),
            Self::Age(Holder::Stream(_), age) => set("MaximumRecordAgeInSeconds", age.as_secs()),
            Self::Age(_, age) => set("MaximumEventAgeInSeconds", age.as_secs()),
            Self::KeepFailures(holder) => {
                let what = match holder {
                    Holder::Stream(_) => "the positions of the records that",
                    _ => "what",
                };
                let place = match holder.intended_queue(app) {
                    Some(queue) => app.queues[queue.0].identity.label().to_owned(),
                    None => {
                        format!("a new queue, for {}, with an alarm", Spoken(LONGEST_RETENTION))
                    }
                };
                format!("keep {what} {on} gives up on in {place}")
            }
            Self::Variable { name, value, .. } => set(name, *value),
            Self::Literal { at, name, value } => format!("set {name} to {value} at {at}"),
            Self::Retrier { state, retries, .. } => {
                format!("set `MaxAttempts` to {retries} in the state \"{state}\" of {on}")
            }
            Self::Visibility(_, time) => set("VisibilityTimeout", time.as_secs()),
            Self::Retention(_) => set("MessageRetentionPeriod", LONGEST_RETENTION.as_secs()),
            Self::ReportItemFailures(_) => format!("turn `ReportBatchItemFailures` on for {on}"),
            Self::Qualifier { to, .. } => {
                format!("move the async settings of {on} to {}", to.as_deref().unwrap_or("$LATEST"))
            }
            Self::SwitchOn(_) => format!("set `create_async_event_config` to true for {on}"),
            Self::Alarm(_) => format!("add an alarm on the messages in {on}"),
            Self::Permit(_, queue) => {
                format!("let {on} send to {}", app.queues[queue.0].identity.label())
            }
        };
        resource.iter().for_each(|it| it.format.reword(&mut text));
        text
    }
}
