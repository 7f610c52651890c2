//! A queue for what runs out of retries, with its permission and its alarm.

use std::rc::Rc;

use ninefold_model::{Depositor, FailureRoute, Holder, LONGEST_RETENTION, TriggerId, Unwritten};
use ninefold_syntax::{Fragment, Place};

use super::{Resource, Settings, Template};
use crate::write::{ALARM_DESCRIPTION, Draft, Written};

pub(crate) fn declaration(kind: &str, condition: Option<&str>, properties: Fragment) -> Fragment {
    match condition {
        Some(condition) => Fragment::map([
            ("Type", kind.into()),
            ("Condition", condition.into()),
            ("Properties", properties),
        ]),
        None => Fragment::map([("Type", kind.into()), ("Properties", properties)]),
    }
}

pub(crate) fn failure_queue(is_fifo: bool) -> Fragment {
    let retention = ("MessageRetentionPeriod", LONGEST_RETENTION.as_secs().into());
    match is_fifo {
        true => Fragment::map([("FifoQueue", Fragment::True), retention]),
        false => Fragment::map([retention]),
    }
}

pub(crate) fn alarm(template: &Rc<Template>, queue: &str) -> Fragment {
    let queue_name = template.attribute(queue, "QueueName");
    let dimension = Fragment::map([("Name", "QueueName".into()), ("Value", queue_name)]);
    let mut properties = Fragment::map([
        ("AlarmDescription", ALARM_DESCRIPTION.into()),
        ("Namespace", "AWS/SQS".into()),
        ("MetricName", "ApproximateNumberOfMessagesVisible".into()),
        ("Dimensions", Fragment::List(vec![dimension])),
        ("Statistic", "Maximum".into()),
        ("Period", 300.into()),
        ("EvaluationPeriods", 1.into()),
        ("Threshold", 1.into()),
        ("ComparisonOperator", "GreaterThanOrEqualToThreshold".into()),
        ("TreatMissingData", "notBreaching".into()),
    ]);
    if let Some(topic) = template.alarm_topic() {
        let actions = Fragment::List(vec![template.reference(topic)]);
        properties.merge(Fragment::map([("AlarmActions", actions)]));
    }
    properties
}

impl Draft<'_, '_> {
    pub(super) fn keep_failures(&mut self, holder: &Holder) -> Written {
        let app = self.writer.app;
        let (sender, name, arn_at) = match holder {
            Holder::Rule(id) => return self.keep_deliveries(*id),
            Holder::Queue(id) => {
                let is_fifo = crate::write::is_fifo(&app.queues[id.0])?;
                let Settings { slot, on, .. } = self.settings(holder)?;
                let queue = self.add_queue(
                    &on,
                    &format!("{}DeadLetters", on.name),
                    on.condition(),
                    is_fifo,
                )?;
                return Ok(self
                    .patch
                    .set(&slot.at("deadLetterTargetArn"), on.template.attribute(&queue, "Arn"))?);
            }
            Holder::Async(id, _) => {
                let function = self.function(*id)?;
                let name = function.name.to_string();
                (function, name, "DestinationConfig.OnFailure.Destination")
            }
            Holder::Stream(id) => match self.mapping(*id)? {
                pipe if pipe.resource.kind() == "AWS::Pipes::Pipe" => {
                    let name = pipe.name();
                    (pipe.resource, name, "DeadLetterConfig.Arn")
                }
                mapping => {
                    (self.consumer(*id)?, mapping.name(), "DestinationConfig.OnFailure.Destination")
                }
            },
        };
        let Settings { slot, on, is_sams } = self.settings(holder)?;
        on.check_beside(&sender)?;
        let role = role_of(&sender)?;
        // The queue must be there whenever something that names it is.
        let condition = on.condition().filter(|&own| role.condition() == Some(own));
        let queue = match holder.intended_queue(app).map(|id| self.queue(id)).transpose()? {
            Some(queue) if queue.condition().is_some_and(|its| Some(its) != condition) => {
                return Err(under_a_condition(&queue));
            }
            Some(queue) => on.check_beside(&queue).map(|()| queue.name.to_string())?,
            None => self.add_queue(&on, &format!("{name}Failures"), condition, false)?,
        };
        let sam_grants = is_sams && role.is_sam_function();
        if sam_grants || is_sams && matches!(holder, Holder::Async(..)) {
            self.patch.set(&slot.at("DestinationConfig.OnFailure.Type"), "SQS")?;
        }
        self.patch.set(&slot.at(arn_at), on.template.attribute(&queue, "Arn"))?;
        if sam_grants { Ok(()) } else { self.grant(&role, &queue) }
    }

    /// For those of a rule's API destinations that have no dead-letter queue.
    pub(super) fn keep_deliveries(&mut self, id: TriggerId) -> Written {
        let (rule, mut targets) = self.api_targets(id)?;
        targets.retain(|target| target.get("DeadLetterConfig").is_none());
        if targets.is_empty() {
            return Ok(());
        }
        let queue =
            self.add_queue(&rule, &format!("{}Failures", rule.name), rule.condition(), false)?;
        for target in targets {
            self.patch.set(
                &target.slot("DeadLetterConfig.Arn"),
                rule.template.attribute(&queue, "Arn"),
            )?;
        }
        self.admit(&rule, &queue, &rule.name)
    }

    pub(super) fn watch(&mut self, queue: &Resource) -> Written {
        self.add_alarm(queue, &queue.name, queue.condition())
    }

    pub(super) fn permit(&mut self, route: &FailureRoute, queue: &Resource) -> Written {
        let sender = match (route.depositor, &route.role) {
            (Depositor::Rule, _) => self.declared(&route.set_on)?,
            (_, Some(role)) => self.declared(&role.span)?,
            (_, None) => return Err(Unwritten::because("the queue's policy must name the topic")),
        };
        sender.resource.check_beside(queue)?;
        let conditions = (sender.resource.condition(), queue.condition());
        match route.depositor {
            Depositor::Rule if conditions.0.is_none() || conditions.0 == conditions.1 => {
                // A queue has one policy, so a second would replace the first.
                if let Some(policy) = policy_of(queue) {
                    return Err(Unwritten::because(format!(
                        "the statement belongs in {}",
                        policy.name
                    )));
                }
                if let Some(other) =
                    route.declared.iter().find_map(|it| it.policy.statements.first())
                {
                    return Err(Unwritten::because(format!(
                        "the statement belongs beside {}",
                        other.span
                    )));
                }
                self.admit(queue, &queue.name, &sender.name())
            }
            Depositor::Rule => Err(under_a_condition(&sender.resource)),
            _ if conditions.1.is_none() || conditions.0 == conditions.1 => {
                self.grant(&sender.resource, &queue.name)
            }
            _ => Err(under_a_condition(queue)),
        }
    }

    fn add_queue(
        &mut self,
        after: &Resource,
        wanted: &str,
        condition: Option<&str>,
        is_fifo: bool,
    ) -> Written<String> {
        let (name, slot) = after.beside(wanted)?;
        self.patch.set(&slot, declaration("AWS::SQS::Queue", condition, failure_queue(is_fifo)))?;
        self.add_alarm(after, &name, condition)?;
        Ok(name)
    }

    fn add_alarm(&mut self, after: &Resource, queue: &str, condition: Option<&str>) -> Written {
        let (_, slot) = after.beside(&format!("{queue}Alarm"))?;
        let properties = alarm(&after.template, queue);
        Ok(self.patch.set(&slot, declaration("AWS::CloudWatch::Alarm", condition, properties))?)
    }

    /// `role` is an IAM role, or a SAM function that has one made for it.
    pub(crate) fn grant(&mut self, role: &Resource, queue: &str) -> Written {
        let template = &role.template;
        let policy = match role.is_sam_function() {
            true => {
                let name = Fragment::map([("QueueName", template.attribute(queue, "QueueName"))]);
                Fragment::map([("SQSSendMessagePolicy", name)])
            }
            false => Fragment::map([
                ("PolicyName", Fragment::Text(format!("SendTo{queue}"))),
                ("PolicyDocument", document(allowing(template, queue))),
            ]),
        };
        Ok(self.patch.push(&role.properties().at("Policies"), policy)?)
    }

    /// Lets a rule write to a queue, in a new policy that follows a resource and has its condition.
    fn admit(&mut self, after: &Resource, queue: &str, rule: &str) -> Written {
        let (template, (_, slot)) = (&after.template, after.beside(&format!("{queue}Policy"))?);
        let mut statement = allowing(template, queue);
        let source = Fragment::map([("aws:SourceArn", template.attribute(rule, "Arn"))]);
        statement.insert(
            1,
            ("Principal".to_owned(), Fragment::map([("Service", "events.amazonaws.com".into())])),
        );
        statement.push(("Condition".to_owned(), Fragment::map([("ArnEquals", source)])));
        let queues = Fragment::List(vec![template.reference(queue)]);
        let properties =
            Fragment::map([("Queues", queues), ("PolicyDocument", document(statement))]);
        Ok(self
            .patch
            .set(&slot, declaration("AWS::SQS::QueuePolicy", after.condition(), properties))?)
    }
}

pub(crate) fn allowing(template: &Template, queue: &str) -> Vec<(String, Fragment)> {
    let arn = template.attribute(queue, "Arn");
    let entries =
        [("Effect", "Allow".into()), ("Action", "sqs:SendMessage".into()), ("Resource", arn)];
    entries.map(|(key, value)| (key.to_owned(), value)).into()
}

fn document(statement: Vec<(String, Fragment)>) -> Fragment {
    let statements = Fragment::List(vec![Fragment::Map(statement)]);
    Fragment::map([("Version", "2012-10-17".into()), ("Statement", statements)])
}

/// The role of a function or a pipe, or the SAM function itself if SAM makes its role.
fn role_of(sender: &Resource) -> Written<Resource> {
    let role = match sender.get("Role").or_else(|| sender.get("RoleArn")) {
        None => Some(sender.clone()).filter(Resource::is_sam_function),
        Some(arn) => sender.template.referred_to(&arn).filter(|it| it.kind() == "AWS::IAM::Role"),
    };
    role.ok_or_else(|| Unwritten::because(crate::write::role_is_elsewhere(&sender.name)))
}

fn policy_of(queue: &Resource) -> Option<Resource> {
    let template = &queue.template;
    let is_queue =
        |place: &Place| template.referred_to(place).is_none_or(|it| it.name == queue.name);
    let kinds = [("AWS::SQS::QueuePolicy", "Queues"), ("AWS::SQS::QueueInlinePolicy", "Queue")];
    kinds.into_iter().find_map(|(kind, key)| {
        template.of_kind(kind).find(|policy| match policy.get(key) {
            Some(all) if !all.is_computed() && key == "Queues" => {
                all.items().any(|it| is_queue(&it))
            }
            named => named.is_none_or(|it| is_queue(&it)),
        })
    })
}

fn under_a_condition(resource: &Resource) -> Unwritten {
    Unwritten::because(format!("{} is deployed only under a condition of its own", resource.name))
}
