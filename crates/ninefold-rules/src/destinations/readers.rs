//! Who would learn of an event in a failure destination.

use foldhash::{HashMap, HashSet};
use ninefold_model::{Address, AddressKind, Destination, Identity, Sender};

use crate::Context;

pub(crate) enum Reading<'a> {
    /// A consumer, a subscription or an alarm.
    By(&'a Identity),
    Nobody,
    /// It is declared elsewhere, or is named where the audit can't follow.
    Unknown,
}

/// A name, and the deployment that means its own resource by it. `None` for any that has none.
type Meant<Name> = (Name, Option<usize>);

pub(crate) struct Readers<'a> {
    consumers: HashMap<Meant<Address>, &'a Identity>,
    /// By a dimension's value, or a word of an expression.
    alarms: HashMap<Meant<&'a str>, &'a Identity>,
    /// Alarms that give a queue's ARN or URL for its name, and so never fire. By that name.
    blind_alarms: HashMap<Meant<&'a str>, &'a Identity>,
    /// By the deployment that sends to each.
    declared: HashMap<(Address, usize), &'a Identity>,
    /// The queues that code which may poll is told of.
    mentioned: HashSet<Meant<Address>>,
}

impl<'a> Readers<'a> {
    pub(crate) fn of(context: Context<'a>) -> Self {
        let app = context.app;
        let declared = app.failure_routes.iter().filter_map(|route| {
            let sent_to = (route.destination.address()?, route.owner.deployment);
            Some((sent_to, &route.declared.as_ref()?.identity))
        });
        let declared: HashMap<_, _> = declared.collect();
        // Stages often use one name in different accounts, and each reads only its own.
        let inboxes = (app.queues.iter().map(|it| (&it.inbox, &it.identity)))
            .chain(app.topics.iter().map(|it| (&it.inbox, &it.identity)));
        let owned: HashSet<_> =
            inboxes.map(|(inbox, it)| (&*inbox.deployed_name, it.deployment)).collect();
        let owner = |name: &str, by: &Identity| {
            Some(by.deployment).filter(|&it| owned.contains(&(name, it)))
        };
        let meant = |address: Address, by: &Identity| {
            let owner = owner(&address.name, by);
            (address, owner)
        };

        let subscriptions = app.subscriptions.iter();
        let mut consumers: HashMap<_, _> = subscriptions
            .map(|it| (meant(it.feed.source.clone(), &it.identity), &it.identity))
            .collect();
        // A worker outside Lambda has a trigger and no subscription.
        for trigger in &app.triggers {
            if let Sender::Queue { queue: Some(id), .. } = trigger.sender {
                let queue = &app.queues[id.0];
                let address = Address::new(AddressKind::Queue, &queue.inbox.deployed_name);
                consumers.entry(meant(address, &queue.identity)).or_insert(&trigger.identity);
            }
        }
        let mut mentioned = HashSet::default();
        for function in &app.functions {
            let queue =
                |name: &str| meant(Address::new(AddressKind::Queue, name), &function.identity);
            let mut may_poll = function.calls.is_none();
            for call in function.calls.iter().flatten() {
                if matches!(
                    call.operation.as_deref(),
                    Some("ReceiveMessage" | "StartMessageMoveTask")
                ) {
                    may_poll = true;
                    consumers
                        .extend(call.resource.iter().map(|it| (queue(it), &function.identity)));
                }
            }
            let values = function.program.environment.values().filter(|_| may_poll);
            mentioned.extend(values.map(|value| queue(&value.text)));
        }
        let (mut alarms, mut blind_alarms) = (HashMap::default(), HashMap::default());
        for alarm in &app.alarms {
            let entry = |name| ((name, owner(name, &alarm.identity)), &alarm.identity);
            let dimensions = alarm.metrics.iter().flat_map(|metric| &metric.dimensions);
            let queues = dimensions.clone().filter(|(key, _)| key == "QueueName");
            let names = queues.filter_map(|(_, value)| Some(value.rsplit_once([':', '/'])?.1));
            blind_alarms.extend(names.map(entry));
            let words = alarm.expressions.iter().flat_map(|text| text.split(['\'', '"']));
            let names = dimensions.map(|(_, value)| value.as_str()).chain(words);
            alarms.extend(names.map(entry));
        }
        Self { consumers, alarms, blind_alarms, declared, mentioned }
    }

    pub(crate) fn blind_alarm(&self, queue: &Address, declared: &Identity) -> Option<&'a Identity> {
        let mut owners = [Some(declared.deployment), None].into_iter();
        owners.find_map(|owner| self.blind_alarms.get(&(queue.name.as_str(), owner)).copied())
    }

    pub(crate) fn of_destination(
        &self,
        destination: &Destination,
        sender: &Identity,
    ) -> Reading<'a> {
        let Some(address) = destination.address() else { return Reading::Unknown };
        let declared = self.declared.get(&(address.clone(), sender.deployment));
        let itself = declared.filter(|_| address.kind == AddressKind::Function);
        let meanings =
            [declared.map(|it| it.deployment), None].map(|owner| (address.clone(), owner));
        let reader = meanings.iter().find_map(|meant @ (address, owner)| {
            self.consumers.get(meant).or(self.alarms.get(&(address.name.as_str(), *owner))).copied()
        });
        match itself.copied().or(reader) {
            Some(reader) => Reading::By(reader),
            None if declared.is_none() || meanings.iter().any(|it| self.mentioned.contains(it)) => {
                Reading::Unknown
            }
            None => Reading::Nobody,
        }
    }
}
