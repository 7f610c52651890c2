//! What keeps a failed event from getting to its destination.

use foldhash::HashSet;
use ninefold_model::{
    AccessRequest, AddressKind, App, DeclaredDestination, Depositor, FailureRoute, Given,
    IamPolicy, Key, LONGEST_RETENTION, Label, Queue, QueueId, Refusal, Spoken, may_match,
    name_in_arn,
};

const KEY_ACTIONS: [&str; 2] = ["kms:GenerateDataKey", "kms:Decrypt"];

/// One reason why a destination does not work.
pub(crate) struct Obstacle {
    pub(crate) topic: &'static str,
    pub(crate) message: String,
    /// The first is where the change goes.
    pub(crate) labels: Vec<Label>,
    pub(crate) help: String,
    pub(crate) assumption: Option<&'static str>,
    pub(crate) mended_by: Option<Cure>,
}

#[derive(Clone, Copy)]
pub(crate) enum Cure {
    Permission(QueueId),
    Retention(QueueId),
}

impl Obstacle {
    fn new(
        topic: &'static str,
        message: impl Into<String>,
        at: Label,
        help: impl Into<String>,
    ) -> Self {
        Self {
            topic,
            message: message.into(),
            labels: vec![at],
            help: help.into(),
            assumption: None,
            mended_by: None,
        }
    }

    fn labelled(mut self, labels: impl IntoIterator<Item = Label>) -> Self {
        self.labels.extend(labels);
        self
    }
}

/// Whether something keeps an event from getting to its destination.
pub(crate) fn is_defeated(app: &App, route: &FailureRoute) -> bool {
    obstacles(app, route, &HashSet::default()).iter().any(Option::is_some)
}

pub(crate) fn obstacles(
    app: &App,
    route: &FailureRoute,
    polled: &HashSet<QueueId>,
) -> [Option<Obstacle>; 2] {
    match (wrong_kind(route), route.depositor, &route.declared) {
        (Some(obstacle), ..) => [Some(obstacle), None],
        (None, Depositor::Redrive(id), declared) => [
            declared.as_ref().and_then(|it| refused_source(app, &app.queues[id.0], it)),
            early_expiry(app, id, declared.as_ref(), polled.contains(&id)),
        ],
        (None, _, Some(declared)) => [refused_write(route, declared), refused_key(route, declared)],
        (None, _, None) => [None, None],
    }
}

fn wrong_kind(route: &FailureRoute) -> Option<Obstacle> {
    let here = |text| Label::new(&route.destination.span, text);
    if route.destination.arn.starts_with("https://sqs.") {
        let message = "its failure destination is given as a queue's URL, where an ARN is needed";
        return Some(Obstacle::new(
            "kind",
            message,
            here("a URL"),
            "give the queue's `Arn` attribute",
        ));
    }
    let address = route.destination.address()?;
    let noun = address.kind.noun();
    if !route.depositor.accepts().contains(&address.kind) {
        let message =
            format!("its failure destination is a {noun}, which this setting does not take");
        return Some(Obstacle::new(
            "kind",
            message,
            here("not supported"),
            "use a standard SQS queue",
        ));
    }
    let fifo = route.declared.as_ref().and_then(|declared| declared.fifo.as_ref());
    let is_fifo =
        fifo.is_some() || address.name.ends_with(".fifo") && address.kind != AddressKind::Bucket;
    (is_fifo && route.depositor.refuses_fifo()).then(|| {
        let message =
            format!("its failure destination is a FIFO {noun}, and only a standard one will do");
        Obstacle::new("kind", message, here("not supported"), format!("use a standard {noun}"))
            .labelled(fifo.map(|span| Label::new(span, "FIFO")))
    })
}

fn refused_source(app: &App, source: &Queue, declared: &DeclaredDestination) -> Option<Obstacle> {
    let target = &app.queues[declared.queue?.0];
    if let (Some(is_fifo), Some(other)) =
        (source.inbox.fifo_if_known(), target.inbox.fifo_if_known())
        && is_fifo != other
    {
        let name = |is_fifo| if is_fifo { "FIFO" } else { "standard" };
        let at = |queue: &Queue, is_fifo| {
            Label::new(queue.inbox.is_fifo.span().unwrap_or(&queue.identity.span), name(is_fifo))
        };
        let message = format!(
            "it is a {} queue, and its dead-letter queue is a {} one",
            name(is_fifo),
            name(other)
        );
        let help = format!("use a {} queue for its dead letters", name(is_fifo));
        return Some(
            Obstacle::new("kind", message, at(target, other), help).labelled([at(source, is_fifo)]),
        );
    }
    let (allowed, span) = declared.redrive_sources.as_ref()?;
    let is_allowed =
        allowed.iter().any(|arn| may_match(name_in_arn(arn), &source.inbox.deployed_name));
    (!is_allowed).then(|| {
        let help =
            "set `redrivePermission` to `byQueue`, and add the queue's ARN to `sourceQueueArns`";
        let at = Label::new(span, "leaves the queue out");
        Obstacle::new("redrive", "its dead-letter queue does not accept it as a source", at, help)
    })
}

/// A message moves on the receive after its last, and a standard one keeps its age when it does.
fn early_expiry(
    app: &App,
    source_id: QueueId,
    declared: Option<&DeclaredDestination>,
    is_polled: bool,
) -> Option<Obstacle> {
    let source = &app.queues[source_id.0];
    let Given::Set(receives, count_at) = &source.redrive.as_ref()?.max_receive_count else {
        return None;
    };
    let hidden = source.visibility_or_default();
    let needed = hidden.value.saturating_mul(u32::try_from(*receives).ok()?);
    let is_too_short = |id: &QueueId| {
        let kept = app.queues[id.0].retention_or_default();
        kept.origin.assumption().or(hidden.origin.assumption()).is_none() && kept.value <= needed
    };
    let target = declared.and_then(|declared| declared.queue);
    let target = target.filter(|_| source.inbox.fifo_if_known() == Some(false));
    let (id, when) = match Some(source_id).filter(is_too_short) {
        Some(source) => (source, "before it is moved to the dead-letter queue"),
        None => (target.filter(is_too_short)?, "as it arrives in the dead-letter queue"),
    };
    let queue = &app.queues[id.0];
    let kept = queue.retention_or_default();
    let at = Label::new(
        kept.origin.span().unwrap_or(&queue.identity.span),
        format!("deletes a message {} after it was first sent", Spoken(kept.value)),
    );
    let help = match needed < LONGEST_RETENTION {
        true => format!("set `MessageRetentionPeriod` to {}", LONGEST_RETENTION.as_secs()),
        false => "set `maxReceiveCount` to 5".to_owned(),
    };
    let message = format!(
        "a failing message takes {} to use up its receives, and expires {when}",
        Spoken(needed)
    );
    let hidden_at =
        hidden.origin.span().map(|span| Label::new(span, format!("{} each", Spoken(hidden.value))));
    let obstacle = Obstacle::new("retention", message, at, help)
        .labelled([Label::new(count_at, format!("{receives} receives"))])
        .labelled(hidden_at);
    let assumption = (!is_polled).then_some("its consumer keeps the queue's visibility timeout");
    // A source queue's short retention may be how its stale messages are meant to go.
    let mended_by = (needed < LONGEST_RETENTION && id != source_id).then_some(Cure::Retention(id));
    Some(Obstacle { assumption, mended_by, ..obstacle })
}

/// Those of the actions that the route's sender is sure to be refused, and a statement that denies one.
fn refused<'a>(
    route: &'a FailureRoute,
    requests: impl IntoIterator<Item = (&'a str, &'a str)>,
    policy: &'a IamPolicy,
) -> Option<(String, Option<Label>)> {
    let (role, service) = (route.role.as_ref(), route.depositor.service_principal());
    let (mut actions, mut denial) = (Vec::new(), None);
    for (action, resource) in requests.into_iter().filter(|_| role.is_some() || service.is_some()) {
        let Some(refusal) = AccessRequest { role, service, action, resource }.refusal(policy)
        else {
            continue;
        };
        actions.push(format!("`{action}`"));
        if let Refusal::Denied(span) = refusal {
            denial = Some(Label::new(span, format!("denies {action}")));
        }
    }
    (!actions.is_empty()).then(|| (actions.join(" and "), denial))
}

fn refused_write(route: &FailureRoute, declared: &DeclaredDestination) -> Option<Obstacle> {
    let (kind, arn) = (route.destination.address()?.kind, route.destination.arn.as_str());
    let objects = format!("{arn}/${{key}}");
    let requests = match kind {
        AddressKind::Queue => vec![("sqs:SendMessage", arn)],
        AddressKind::Topic => vec![("sns:Publish", arn)],
        AddressKind::Function => vec![("lambda:InvokeFunction", arn)],
        AddressKind::Bus => vec![("events:PutEvents", arn)],
        AddressKind::Bucket => vec![("s3:PutObject", &*objects), ("s3:ListBucket", arn)],
        AddressKind::Stream | AddressKind::Table | AddressKind::Workflow => return None,
    };
    let (actions, denial) = refused(route, requests, &declared.policy)?;
    let name = declared.identity.label();
    let (message, at, help) = match (route.depositor.service_principal(), &route.role) {
        (Some(service), _) => (
            format!(
                "the dead-letter queue for failed deliveries does not let {service} send to it"
            ),
            Label::new(&declared.identity.span, format!("no queue policy allows {service}")),
            format!("allow {actions} to the service `{service}` in a queue policy on {name}"),
        ),
        (None, role) => (
            "its role may not write to its failure destination".to_owned(),
            Label::new(&role.as_ref()?.span, format!("the role lacks {actions}")),
            format!("allow the role {actions} on {name}"),
        ),
    };
    Some(match denial {
        Some(denial) => {
            Obstacle::new("permission", message, denial, format!("leave {name} out of the denial"))
        }
        None => Obstacle {
            mended_by: declared.queue.map(Cure::Permission),
            ..Obstacle::new("permission", message, at, help)
        },
    })
}

fn refused_key(route: &FailureRoute, declared: &DeclaredDestination) -> Option<Obstacle> {
    let (key, span) = declared.key.as_ref()?;
    let service = route.depositor.service_principal();
    let sender = service.unwrap_or("its role");
    let message =
        format!("its failure destination is encrypted with a key that {sender} may not use");
    let Key::Customer { identity, arn, policy } = key else {
        let at = Label::new(span, "an AWS managed key, whose policy admits no service");
        let help = "set `SqsManagedSseEnabled` to true in place of `KmsMasterKeyId`";
        return (service.is_some() && route.role.is_none())
            .then(|| Obstacle::new("key", message, at, help));
    };
    let (actions, denial) =
        refused(route, KEY_ACTIONS.map(|action| (action, arn.as_str())), policy)?;
    let name = identity.label();
    let (at, help) = match (service, &route.role) {
        (None, Some(role)) => (
            Label::new(&role.span, format!("the role lacks {actions}")),
            format!("allow the role {actions} on {name}"),
        ),
        _ => (
            Label::new(&identity.span, format!("its policy does not allow {sender}")),
            format!("allow {actions} to the service `{sender}` in the policy of {name}"),
        ),
    };
    let (at, help) =
        denial.map_or((at, help), |denial| (denial, format!("leave {name} out of the denial")));
    // SQS's guide lists both actions, but its history for July 2024 says that sending needs only the first.
    let may_generate = refused(route, [(KEY_ACTIONS[0], arn.as_str())], policy).is_none();
    let assumption = (declared.queue.is_some() && may_generate).then_some(
        "SQS still needs `kms:Decrypt` to send, on which AWS's guide disagrees with itself",
    );
    let obstacle = Obstacle::new("key", message, at, help)
        .labelled([Label::new(span, "encrypts the destination")]);
    Some(Obstacle { assumption, ..obstacle })
}
