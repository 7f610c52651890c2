//! What each link listens to and through which filter, including the links that run no code.

use ninefold_model::{
    Address, AddressKind, Feed, FieldMatch, FieldTest, Filter, Identity, Subscription,
};

use super::Linker;
use crate::evaluate::{Property, Resource};

/// Where CloudFormation, and the CDK's custom resource, list a bucket's notifications and name their receivers.
const NOTIFICATIONS: [(&str, &str, &str); 3] = [
    ("LambdaConfigurations", "LambdaFunctionConfigurations", "Function LambdaFunctionArn"),
    ("QueueConfigurations", "QueueConfigurations", "Queue QueueArn"),
    ("TopicConfigurations", "TopicConfigurations", "Topic TopicArn"),
];

pub(super) fn feed(kind: AddressKind, source: &Property<'_>, filter: Filter) -> Option<Feed> {
    Some(Feed { source: Address::new(kind, &source.text()?), filter, span: source.span().clone() })
}

/// `rule` has the properties of a rule or of a SAM event.
pub(super) fn bus_feed(rule: &Property<'_>) -> Option<Feed> {
    let pattern = rule.get("EventPattern").or(|| rule.get("Pattern"));
    let bus = rule.get("EventBusName").text();
    pattern.may_be_set().then(|| Feed {
        source: bus.map_or_else(Address::default_bus, |bus| Address::new(AddressKind::Bus, &bus)),
        filter: patterns(std::slice::from_ref(&pattern)),
        span: pattern.span().clone(),
    })
}

/// The filter of a subscription or of a SAM event.
pub(super) fn topic_filter(subscription: &Property<'_>) -> Filter {
    let policy = subscription.get("FilterPolicy");
    match policy.may_be_set() {
        false => Filter::Everything,
        true if subscription.get("FilterPolicyScope").is("MessageBody") => Filter::Unknown,
        true => patterns(&[policy]),
    }
}

/// A mapping's or a pipe's `FilterCriteria`.
pub(super) fn record_filter(criteria: &Property<'_>) -> Filter {
    match criteria.may_be_set() {
        true => patterns(&criteria.select("Filters.*.Pattern")),
        false => Filter::Everything,
    }
}

/// The filter of a bucket's notification or of a SAM event.
pub(super) fn object_filter(notification: &Property<'_>) -> Filter {
    let filter = notification.get("Filter");
    let rules = filter.get("S3Key").get("Rules").or(|| filter.get("Key").get("FilterRules"));
    let (mut prefix, mut suffix) = (String::new(), String::new());
    for rule in rules.items() {
        let (name, value) = (rule.get("Name"), rule.get("Value").string().unwrap_or_default());
        match (name.is("prefix"), name.is("suffix")) {
            (true, _) => prefix = value,
            (_, true) => suffix = value,
            _ => return Filter::Unknown,
        }
    }
    let events = notification.get("Events").or(|| notification.get("Event")).items();
    Filter::Objects { events: events.iter().filter_map(Property::string).collect(), prefix, suffix }
}

fn patterns(written: &[Property<'_>]) -> Filter {
    let tests = |pattern: Property<'_>| {
        let mut tests = Vec::new();
        add_tests(&mut tests, "", &pattern);
        tests
    };
    let readable = written.iter().map(Property::json).filter(|it| it.doubt().is_none());
    Filter::Patterns(readable.filter(Property::is_map).map(tests).collect())
}

fn add_tests(tests: &mut Vec<FieldTest>, prefix: &str, pattern: &Property<'_>) {
    for field in pattern.members() {
        let path = format!("{prefix}{}", field.key);
        pattern.scope.stack().budget.spend(path.len());
        if field.value.is_map() {
            add_tests(tests, &format!("{path}."), &field.value);
        } else {
            let any_of = field.value.items().iter().filter_map(comparison).collect();
            tests.push(FieldTest { path, any_of });
        }
    }
}

fn comparison(item: &Property<'_>) -> Option<FieldMatch> {
    if !item.is_map() {
        return item.string().map(FieldMatch::Equals);
    }
    let operator = item.members().into_iter().next().filter(|it| !it.value.is_map())?;
    let mut operands: Vec<_> = operator.value.items().iter().filter_map(Property::string).collect();
    match &*operator.key {
        "prefix" => operands.pop().map(FieldMatch::Prefix),
        "suffix" => operands.pop().map(FieldMatch::Suffix),
        "anything-but" => Some(FieldMatch::AnythingBut(operands)),
        _ => None,
    }
}

impl<'a> Linker<'a> {
    pub(super) fn pass_on(
        &mut self,
        identity: &Identity,
        feed: Option<Feed>,
        receiver: Option<Address>,
    ) {
        let subscription = |feed| Subscription { identity: identity.clone(), feed, receiver };
        self.app.subscriptions.extend(feed.map(subscription));
    }

    pub(super) fn bucket_notifications(&mut self, resource: Resource<'a>) {
        let configuration = resource.get("NotificationConfiguration");
        if !configuration.may_be_set() {
            return;
        }
        let is_bucket = resource.kind == "AWS::S3::Bucket";
        let bucket = match is_bucket {
            true => resource.deployed_name(),
            false => resource.get("BucketName").text().unwrap_or_default(),
        };
        let identity = resource.identity();
        let feed = |filter, setting: &Property<'_>| {
            let source = Address::new(AddressKind::Bucket, &bucket);
            Some(Feed { source, filter, span: setting.span().clone() })
        };
        for (own_key, custom_key, receivers) in NOTIFICATIONS {
            for item in configuration.get(if is_bucket { own_key } else { custom_key }).items() {
                let arn = receivers.split(' ').find_map(|key| item.get(key).text());
                let receiver = arn.and_then(|arn| Address::of_arn(&arn));
                self.pass_on(&identity, feed(object_filter(&item), &item), receiver);
            }
        }
        let bridge = configuration.get("EventBridgeConfiguration");
        if bridge.is_map() && !bridge.get("EventBridgeEnabled").is("false") {
            self.pass_on(
                &identity,
                feed(Filter::Everything, &bridge),
                Some(Address::default_bus()),
            );
        }
    }
}
