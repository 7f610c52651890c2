//! Follows events from resource to resource.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use ninefold_model::{
    Address, AddressKind, App, Function, Identity, Subscription, is_generated_name,
};

/// An address that unrelated applications can't share, though both may have a `default` bus.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub(crate) address: Address,
    /// `None` if the name is unique as it is.
    deployment: Option<usize>,
}

impl Place {
    /// What `from` means by the address.
    pub(crate) fn new(address: Address, from: &Identity) -> Self {
        let deployment = (!is_generated_name(&address.name)).then_some(from.deployment);
        Self { address, deployment }
    }

    pub(crate) fn named(kind: AddressKind, reference: &str, from: &Identity) -> Self {
        Self::new(Address::new(kind, reference), from)
    }

    pub(crate) fn of_function(function: &Function) -> Self {
        Self::named(AddressKind::Function, &function.deployed_name, &function.identity)
    }

    pub(crate) fn receiver_of(subscription: &Subscription) -> Option<Self> {
        Some(Self::new(subscription.receiver.clone()?, &subscription.identity))
    }
}

/// The subscriptions to each place.
pub(crate) struct Flows<'a>(HashMap<Place, Vec<&'a Subscription>>);

impl<'a> Flows<'a> {
    pub(crate) fn of(app: &'a App) -> Self {
        let mut by_source: HashMap<_, Vec<_>> = HashMap::default();
        for subscription in &app.subscriptions {
            let source = Place::new(subscription.feed.source.clone(), &subscription.identity);
            by_source.entry(source).or_default().push(subscription);
        }
        Self(by_source)
    }

    pub(crate) fn subscriptions(&self, source: &Place) -> &[&'a Subscription] {
        self.0.get(source).map_or(&[], Vec::as_slice)
    }

    /// Where events sent to a place go next. A bus carries all sorts, so only rules for Lambda's failure records count.
    pub(crate) fn failures_onward(&self, source: &Place) -> impl Iterator<Item = Place> {
        const FAILURE: &str = "Lambda Function Invocation Result - Failure";
        let is_bus = source.address.kind == AddressKind::Bus;
        let passes = move |it: &&&Subscription| {
            let filter = &it.feed.filter;
            !is_bus
                || filter.asks_for("detail-type", FAILURE)
                || filter.asks_for("detail.requestContext.condition", "RetriesExhausted")
                || filter.reads("detail.responsePayload.error")
        };
        self.subscriptions(source).iter().filter(passes).filter_map(|it| Place::receiver_of(it))
    }
}

/// Every place that the starts lead to, themselves included, each with the first start that does.
pub(crate) fn spread<Start: Clone>(
    starts: impl IntoIterator<Item = (Place, Start)>,
    onward: impl Fn(&Place) -> Vec<Place>,
) -> HashMap<Place, Start> {
    let mut reached = HashMap::default();
    for (start, origin) in starts {
        let mut pending = vec![start];
        while let Some(place) = pending.pop() {
            if let Entry::Vacant(entry) = reached.entry(place) {
                pending.extend(onward(entry.key()));
                entry.insert(origin.clone());
            }
        }
    }
    reached
}
