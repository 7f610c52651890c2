//! The events of functions and state machines, and those of them that a service pushes.

use foldhash::HashMap;

use super::function_ids::Function;
use super::roles::{Grant, allow};
use super::{Compiler, Generated};
use crate::serverless::naming::{alphanumeric, normalized};
use crate::serverless::setting::Setting;

/// What an event starts.
pub(super) struct Owner<'o> {
    pub(super) key: &'o str,
    pub(super) config: &'o Setting,
    /// How the logical ids of its events begin.
    pub(super) stem: &'o str,
    /// What a reference names to get the ARN that is invoked.
    pub(super) target: String,
    pub(super) condition: Option<&'o Setting>,
    /// `None` for a state machine.
    pub(super) function: Option<&'o Function>,
}

impl<'o> Owner<'o> {
    pub(super) fn function(function: &'o Function, condition: &'o Setting) -> Self {
        let Function { key, config, stem, .. } = function;
        let (condition, target) = (Some(condition), function.target());
        Self { key, config, stem, target, condition, function: Some(function) }
    }
}

pub(super) struct Event<'e> {
    pub(super) owner: &'e Owner<'e>,
    pub(super) config: Setting,
    /// Such as `orders.sqs`, and for a second of that type `orders.sqs.2`.
    pub(super) label: String,
    /// Among its owner's events of this type, from 1.
    pub(super) number: usize,
    /// Among all its owner's events, from 1.
    position: usize,
}

impl Event<'_> {
    pub(super) fn resource<'g>(&'g self, id: &'g str, kind: &'g str) -> Generated<'g> {
        let condition = self.owner.condition;
        Generated { id, kind, label: &self.label, from: &self.config, condition }
    }

    /// The id of one of its resources, where the framework numbers them.
    fn numbered(&self, word: &str) -> String {
        format!("{}{word}{}", self.owner.stem, self.number)
    }

    pub(super) fn target(&self) -> Setting {
        self.config.heading().reference(&self.owner.target)
    }

    /// The framework's custom resources, for what exists already, pass over any alias.
    fn target_unless_existing(&self) -> Setting {
        match self.owner.function.filter(|_| self.config.get("existing").is("true")) {
            Some(function) => self.config.heading().reference(&function.unqualified()),
            None => self.target(),
        }
    }

    /// `value`, if it is off in every stage. One that a variable turns off is on in some other.
    pub(super) fn if_disabled(&self, value: &str) -> Setting {
        let enabled = self.config.get("enabled");
        let is_off = enabled.is("false") && !enabled.is_traced();
        if is_off { enabled.scalar(value) } else { enabled.heading() }
    }

    /// The step-functions plugin has longer names for two of these.
    fn rule_target(&self) -> Setting {
        let (config, policy) = (&self.config, self.config.get("retryPolicy"));
        let age = policy.get("maximumEventAge").or(policy.get("maximumEventAgeInSeconds"));
        let retries = policy.get("maximumRetryAttempts");
        let policy =
            policy.map([("MaximumRetryAttempts", retries), ("MaximumEventAgeInSeconds", age)]);
        let dead_letters = config.get("deadLetterQueueArn").or(config.get("deadLetterConfig"));
        config.heading().map([
            ("Arn", self.target()),
            ("RetryPolicy", policy),
            ("DeadLetterConfig", dead_letters.under("Arn")),
        ])
    }
}

impl Compiler<'_, '_> {
    pub(super) fn add_events(&mut self, owner: &Owner<'_>) -> Vec<Grant> {
        let mut grants = Vec::new();
        let mut numbers: HashMap<String, usize> = HashMap::default();
        for (at, item) in owner.config.get("events").items().iter().enumerate() {
            self.is_read(item, owner.key, "some of its events are");
            let bare = item.is("alexaSkill").then(|| ("alexaSkill", item.clone()));
            for (kind, config) in item.members().chain(bare) {
                let number = *numbers.entry(kind.to_owned()).and_modify(|it| *it += 1).or_insert(1);
                let suffix = if number == 1 { String::new() } else { format!(".{number}") };
                let label = format!("{}.{kind}{suffix}", owner.key);
                let event = Event { owner, config, label, number, position: at + 1 };
                grants.extend(self.add_event(kind, &event));
            }
        }
        grants
    }

    fn add_event(&mut self, kind: &str, event: &Event<'_>) -> Option<Grant> {
        match kind {
            "stream" => return self.add_stream(event),
            "sqs" => self.add_queue_mapping(event),
            "kafka" | "msk" | "activemq" | "rabbitmq" => self.add_broker_mapping(kind, event),
            "http" => self.add_rest_route(event),
            "httpApi" => self.add_http_api_route(event),
            "websocket" => self.add_web_socket_route(event),
            "schedule" => self.add_schedule(event),
            "eventBridge" | "cloudwatchEvent" => self.add_rule(kind, event),
            "sns" => self.add_subscription(event),
            "s3" => self.add_bucket_notification(event),
            _ => self.add_plain_event(kind, event),
        }
        None
    }

    /// Events with no setting that bears on retries.
    fn add_plain_event(&mut self, kind: &str, event: &Event<'_>) {
        let (config, at, target) = (&event.config, event.config.heading(), event.target());
        let (word, resource, properties) = match kind {
            "alb" => {
                let targets = ("Targets", target.under("Id").in_list());
                ("AlbTargetGroup", "ElasticLoadBalancingV2::TargetGroup", vec![targets])
            }
            "alexaSkill" | "alexaSmartHome" => {
                let principal = ("Principal", at.scalar("alexa-appkit.amazon.com"));
                let properties = vec![("FunctionName", target), principal];
                ("LambdaPermissionAlexaSkill", "Lambda::Permission", properties)
            }
            "cloudFront" => {
                let functions = target.under("LambdaFunctionARN").in_list();
                let behaviour = functions.under("LambdaFunctionAssociations");
                let settings = ("DistributionConfig", behaviour.under("DefaultCacheBehavior"));
                ("CloudFrontDistribution", "CloudFront::Distribution", vec![settings])
            }
            "cloudwatchLog" => {
                let group = ("LogGroupName", config.get_or_itself("logGroup"));
                let properties = vec![("DestinationArn", target), group];
                ("LogsSubscriptionFilterCloudWatchLog", "Logs::SubscriptionFilter", properties)
            }
            "cognitoUserPool" => {
                let (trigger, target) = (config.get("trigger"), event.target_unless_existing());
                let trigger = trigger.text().unwrap_or("Trigger");
                let hook =
                    if trigger.ends_with("Sender") { target.under("LambdaArn") } else { target };
                (
                    "CognitoUserPool",
                    "Cognito::UserPool",
                    vec![("LambdaConfig", hook.under(trigger))],
                )
            }
            "iot" => {
                let actions = target.under("FunctionArn").under("Lambda").in_list();
                let rule = [("Actions", actions), ("RuleDisabled", event.if_disabled("true"))];
                ("IotTopicRule", "IoT::TopicRule", vec![("TopicRulePayload", at.map(rule))])
            }
            _ => return self.remark(&event.label, "its type of event is not modelled", &at.key),
        };
        self.add(&event.resource(&event.numbered(word), resource), properties);
    }

    fn add_schedule(&mut self, event: &Event<'_>) {
        let target = event.rule_target();
        let (word, kind, target) = match event.config.get("method").is("scheduler") {
            true => ("SchedulerSchedule", "Scheduler::Schedule", ("Target", target)),
            false => ("EventsRuleSchedule", "Events::Rule", ("Targets", target.in_list())),
        };
        for rate in event.config.get_or_itself("rate").items() {
            // Each rate is a rule of its own, and the rules are what is numbered.
            let count = self.uses.entry(format!("{} schedules", event.owner.stem)).or_default();
            *count += 1;
            let id = format!("{}{word}{count}", event.owner.stem);
            let state = ("State", event.if_disabled("DISABLED"));
            self.add(
                &event.resource(&id, kind),
                [("ScheduleExpression", rate), state, target.clone()],
            );
        }
    }

    fn add_rule(&mut self, kind: &str, event: &Event<'_>) {
        let config = &event.config;
        let id = match event.owner.function.filter(|_| kind == "eventBridge") {
            Some(function) => {
                let name = self.deployed_name(function);
                let name = alphanumeric(name.text().unwrap_or(&function.key));
                format!("{name}rule{}EventBridgeRule", event.position)
            }
            None => event.numbered("EventsRuleCloudWatchEvent"),
        };
        let bus = config.get("eventBus");
        if let Some(name) = bus.text().filter(|&it| it != "default" && !it.starts_with("arn")) {
            let id = format!("{}EventBridgeEventBus", normalized(name));
            self.add_once(&id, "Events::EventBus", name, &bus, [("Name", bus.clone())]);
        }
        self.add(
            &event.resource(&id, "Events::Rule"),
            [
                ("EventBusName", bus.or(config.get("eventBusName"))),
                ("EventPattern", config.get("pattern").or(config.get("event"))),
                (
                    "ScheduleExpression",
                    if config.is_unread() { config.heading() } else { config.get("schedule") },
                ),
                ("State", event.if_disabled("DISABLED")),
                ("Targets", event.rule_target().in_list()),
            ],
        );
    }

    /// What several events may share, such as a topic or a bucket.
    pub(super) fn add_once<'k>(
        &mut self,
        id: &str,
        kind: &str,
        label: &str,
        from: &Setting,
        properties: impl IntoIterator<Item = (&'k str, Setting)>,
    ) {
        if !self.has(id) {
            let is_known = self.resolver.doubt(label).is_none();
            let label = if is_known { label } else { kind.rsplit(':').next().unwrap_or(kind) };
            self.add(&Generated { id, kind, label, from, condition: None }, properties);
        }
    }

    fn add_subscription(&mut self, event: &Event<'_>) {
        let config = &event.config;
        let is_name =
            config.text().is_some_and(|it| !it.starts_with("arn:") && !it.starts_with(['$', '{']));
        let (arn, name) = match is_name {
            true => (config.heading(), config.clone()),
            false => (config.get_or_itself("arn"), config.get("topicName")),
        };
        let topic = name.text().or_else(|| arn.text()?.rsplit(':').next()).unwrap_or_default();
        let token = alphanumeric(topic);
        let topic_id = format!("SNSTopic{token}");
        if !arn.is_set() {
            let key = ("KmsMasterKeyId", config.get("kmsMasterKeyId"));
            self.add_once(
                &topic_id,
                "SNS::Topic",
                topic,
                &name,
                [("TopicName", name.clone()), key],
            );
        }

        let redrive = config.get("redrivePolicy");
        let declared = redrive.get("deadLetterTargetRef");
        let declared = declared.text().map(|id| declared.reference(&format!("{id}.Arn")));
        let imported = redrive.get("deadLetterTargetImport").get("arn").under("Fn::ImportValue");
        let dead_letters = redrive.get("deadLetterTargetArn").or(declared.unwrap_or(imported));
        if dead_letters.is_set() {
            let grant = allow("sqs:SendMessage", &dead_letters);
            let principal = ("Principal", grant.scalar("sns.amazonaws.com").under("Service"));
            let statement = grant.map(grant.members().chain([principal]));
            let id = format!("{token}To{}DLQPolicy", event.owner.stem);
            self.add(
                &event.resource(&id, "SQS::QueuePolicy"),
                [
                    ("Queues", dead_letters.in_list()),
                    ("PolicyDocument", statement.in_list().under("Statement")),
                ],
            );
        }
        let id = format!("{}SnsSubscription{token}", event.owner.stem);
        self.add(
            &event.resource(&id, "SNS::Subscription"),
            [
                ("TopicArn", arn.clone().or(name.reference(&topic_id))),
                ("Protocol", config.heading().scalar("lambda")),
                ("Endpoint", event.target()),
                ("FilterPolicy", config.get("filterPolicy")),
                ("FilterPolicyScope", config.get("filterPolicyScope")),
                ("RedrivePolicy", dead_letters.under("deadLetterTargetArn")),
            ],
        );
    }

    /// Each event gets a resource of its own, in the CDK's form, so that it keeps its own place.
    fn add_bucket_notification(&mut self, event: &Event<'_>) {
        let (config, at) = (&event.config, event.config.heading());
        let mut bucket = config.get_or_itself("bucket");
        let made = bucket.text().filter(|_| !config.get("existing").is_truthy()).map(str::to_owned);
        if let Some(key) = made {
            let declared = self.provider.get("s3").get(&key);
            bucket = declared.get("name").or(declared.get("bucketName")).or(bucket);
            let id = format!("S3Bucket{}", alphanumeric(&key));
            self.add_once(&id, "S3::Bucket", &key, &bucket, [("BucketName", bucket.clone())]);
            // `resources` may give the bucket another name.
            bucket = bucket.reference(&id);
        }
        let rule = |rule: &Setting| match rule.members().next() {
            Some((name, value)) => rule.map([("Name", rule.scalar(name)), ("Value", value)]),
            None => rule.clone(),
        };
        let rules = at.list(config.get("rules").items().iter().map(rule));
        let notification = at.map([
            ("LambdaFunctionArn", event.target_unless_existing()),
            ("Events", config.get("event").or(at.scalar("s3:ObjectCreated:*"))),
            ("Filter", rules.under("FilterRules").under("Key")),
        ]);
        let notifications = notification.in_list().under("LambdaFunctionConfigurations");
        self.add(
            &event.resource(&event.numbered("CustomS3"), "Custom::S3BucketNotifications"),
            [("BucketName", bucket), ("NotificationConfiguration", notifications)],
        );
    }
}
