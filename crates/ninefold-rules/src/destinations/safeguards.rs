//! Whether one way in to a function needs a failure destination and an age limit, and has them.

use std::time::Duration;

use foldhash::HashMap;
use ninefold_model::{
    Destination, Entry, Function, FunctionId, Given, Identity, Invocation, Poller, Queue, Sender,
    Service, StartedBy, Stream, StreamKind, Target, Trigger, TriggerId,
};
use ninefold_syntax::Span;

use crate::Context;
use crate::flows::{Flows, Place, spread};

pub(crate) enum Safeguard<T> {
    NotNeeded,
    /// For an age limit, the default applies.
    Missing,
    Present(T),
    Unknown,
}

pub(crate) struct Safeguards<'a> {
    context: Context<'a>,
    /// The destinations, and all that they pass their events on to.
    failure_paths: HashMap<Place, ()>,
}

/// What holds an event while it is retried.
enum Holder<'a> {
    /// The caller, which is told of the failure.
    Caller,
    Lambda,
    Queue(&'a Queue),
    Stream(&'a Stream),
    Unknown,
}

impl<'a> Safeguards<'a> {
    pub(crate) fn of(context: Context<'a>) -> Self {
        let routes = context.app.failure_routes.iter();
        let destinations =
            routes.filter_map(|it| Some((Place::new(it.destination.address()?, &it.owner), ())));
        let flows = Flows::of(context.app);
        let failure_paths = spread(destinations, |place| flows.failures_onward(place).collect());
        Self { context, failure_paths }
    }

    /// Where the events of this entry go once their retries have run out.
    pub(crate) fn destination(&self, id: FunctionId, entry: &Entry) -> Safeguard<&'a Destination> {
        let function = &self.context.app.functions[id.0];
        let (set, if_unset) = match self.holder(function, entry) {
            Holder::Caller => return Safeguard::NotNeeded,
            Holder::Unknown => return Safeguard::Unknown,
            Holder::Lambda => {
                let settings = function.async_settings_for(entry.qualifier.as_deref());
                let set = settings.and_then(|settings| settings.on_failure.as_ref());
                (set.or(function.dead_letter.as_ref()), self.lack_in(function))
            }
            Holder::Queue(queue) => (
                queue.redrive.as_ref().and_then(|redrive| redrive.destination.as_ref()),
                if queue.holds_failures { Safeguard::NotNeeded } else { Safeguard::Missing },
            ),
            Holder::Stream(stream) => (stream.on_failure.as_deref(), Safeguard::Missing),
        };
        set.map_or(if_unset, Safeguard::Present)
    }

    /// How old the events of this entry may get, and where that is set.
    pub(crate) fn max_event_age(
        &self,
        id: FunctionId,
        entry: &Entry,
    ) -> Safeguard<(Duration, &'a Span)> {
        let function = &self.context.app.functions[id.0];
        let set = |age: &'a Given<Duration>, if_unset| match age {
            Given::Set(age, span) => Safeguard::Present((*age, span)),
            Given::Unknown(..) => Safeguard::Unknown,
            Given::Unset => if_unset,
        };
        match self.holder(function, entry) {
            Holder::Caller => Safeguard::NotNeeded,
            Holder::Unknown => Safeguard::Unknown,
            Holder::Lambda => match function.async_settings_for(entry.qualifier.as_deref()) {
                Some(settings) => set(&settings.max_event_age, self.lack_in(function)),
                None => self.lack_in(function),
            },
            // A throttled receive counts too, so a redrive policy ends every kind of retry.
            Holder::Queue(queue) if queue.redrive.is_some() || queue.holds_failures => {
                set(&queue.retention, Safeguard::NotNeeded)
            }
            Holder::Queue(queue) => set(&queue.retention, Safeguard::Missing),
            Holder::Stream(stream) => match &stream.max_record_age {
                Given::Set(Some(age), span) => Safeguard::Present((*age, span)),
                Given::Unknown(..) => Safeguard::Unknown,
                _ => Safeguard::Missing,
            },
        }
    }

    /// The asynchronous entries of every Lambda function.
    pub(crate) fn asynchronous(
        &self,
    ) -> impl Iterator<Item = (FunctionId, &'a Function, &'a Entry)> {
        let context = self.context;
        let all = context.functions().flat_map(move |(id, function)| {
            context.analysis.entries(id).iter().map(move |entry| (id, function, entry))
        });
        all.filter(|(_, function, entry)| matches!(self.holder(function, entry), Holder::Lambda))
    }

    /// The streams whose retries end, with their readers. The rest are for `unbounded-retries`.
    pub(crate) fn limited_streams(
        &self,
    ) -> impl Iterator<Item = (TriggerId, &'a Stream, &'a Identity)> {
        let app = self.context.app;
        app.triggers.iter().enumerate().filter_map(move |(at, trigger)| {
            let Sender::Stream(stream) = &trigger.sender else { return None };
            let is_limited = matches!(stream.retries, Given::Set(Some(_), _))
                || matches!(stream.max_record_age, Given::Set(Some(_), _));
            let reader = match trigger.target {
                Target::Function { id, .. } if stream.polling.poller == Poller::Mapping => {
                    &app.functions[id.0].identity
                }
                _ => &trigger.identity,
            };
            (is_limited && takes_failure_settings(stream)).then_some((
                TriggerId(at),
                stream,
                reader,
            ))
        })
    }

    pub(crate) fn trigger(&self, entry: &Entry) -> Option<&'a Trigger> {
        match entry.by {
            StartedBy::Trigger(id) => Some(&self.context.app.triggers[id.0]),
            _ => None,
        }
    }

    /// Why the entry may not be asynchronous after all.
    pub(crate) fn doubt(&self, entry: &Entry) -> Option<String> {
        if self.trigger(entry).is_some_and(|trigger| trigger.is_inferred) {
            return Some("the service that is permitted to invoke it does so".to_owned());
        }
        match (&entry.by, self.trigger(entry).map(|it| (&it.sender, &it.invocation))) {
            (StartedBy::Settings(_), _) => {
                Some("no trigger is known, and its settings are for asynchronous ones".to_owned())
            }
            (_, Some((_, Given::Unknown(reason, _)))) => Some(reason.clone()),
            (_, Some((Sender::Subscriber { .. }, Given::Unset))) => {
                Some("the subscriber is taken to use EVENT".to_owned())
            }
            _ => None,
        }
    }

    /// What handles failures is not asked to pass its own on.
    fn lack_in<T>(&self, function: &Function) -> Safeguard<T> {
        match self.failure_paths.contains_key(&Place::of_function(function)) {
            true => Safeguard::NotNeeded,
            false => Safeguard::Missing,
        }
    }

    fn holder(&self, function: &Function, entry: &Entry) -> Holder<'a> {
        match self.trigger(entry).map(|trigger| &trigger.sender) {
            Some(Sender::Queue { queue: Some(id), .. }) => {
                Holder::Queue(&self.context.app.queues[id.0])
            }
            Some(Sender::Stream(stream)) if takes_failure_settings(stream) => {
                Holder::Stream(stream)
            }
            Some(Sender::Queue { .. } | Sender::Stream(_) | Sender::Broker(_)) => Holder::Unknown,
            // These wait for a callback, and fail where someone sees it if none comes.
            Some(Sender::Service(Service::CustomResource | Service::CodePipeline)) => {
                Holder::Caller
            }
            _ if entry.invocation == Invocation::Asynchronous && function.host.is_lambda() => {
                Holder::Lambda
            }
            _ => Holder::Caller,
        }
    }
}

fn takes_failure_settings(stream: &Stream) -> bool {
    match stream.kind {
        StreamKind::Kinesis | StreamKind::DynamoDb => true,
        StreamKind::Kafka => stream.polling.poller == Poller::Mapping,
        StreamKind::KafkaQueue | StreamKind::DocumentDb => false,
    }
}

/// Where an entry's async settings are, or would go. Functions that inherit them share the place.
pub(crate) fn settings_span<'a>(function: &'a Function, entry: &Entry) -> &'a Span {
    let settings = function.async_settings_for(entry.qualifier.as_deref());
    settings.map_or(&function.identity.span, |settings| &settings.span)
}

/// The same place in words.
pub(crate) fn settings_place(entry: &Entry) -> String {
    match &entry.qualifier {
        Some(_) => "in the EventInvokeConfig of the alias or version that is invoked".to_owned(),
        None => "in the function's EventInvokeConfig".to_owned(),
    }
}

/// Where a stream's settings go, in words.
pub(crate) fn stream_place(stream: &Stream) -> &'static str {
    match stream.polling.poller {
        Poller::Mapping => "on the mapping",
        _ => "in the pipe's SourceParameters",
    }
}
