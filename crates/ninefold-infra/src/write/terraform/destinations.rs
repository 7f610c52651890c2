//! A queue for what runs out of retries, with its permission and its alarm.

use ninefold_model::{Depositor, Holder, LONGEST_RETENTION, QueueId, Target, Unwritten};

use super::content::{Content, Nest, quoted};
use super::declared::Declared;
use super::{PIPE, queue_attribute, redrive_policy};
use crate::write::{ALARM_DESCRIPTION, Draft, Written, is_fifo, role_is_elsewhere};

/// With the suffix that Terraform adds, a queue's name stays within 80 characters and a policy's 128.
const LONGEST_PREFIX: usize = 44;

impl Draft<'_, '_> {
    pub(super) fn keep_in_module(&mut self, holder: &Holder, own: Declared) -> Written {
        let app = self.writer.app;
        let (sender, suffix) = match holder {
            Holder::Queue(id) => return self.add_dead_letters(&own, is_fifo(&app.queues[id.0])?),
            Holder::Rule(_) => return self.keep_target_failures(&own),
            Holder::Async(..) => (own.clone(), "failures"),
            Holder::Stream(id) => match app.triggers[id.0].target {
                Target::Function { id, .. } if own.kind() != PIPE => {
                    (self.block_of(&app.functions[id.0].identity)?, "stream_failures")
                }
                _ => (own.clone(), "stream_failures"),
            },
        };
        let on = self.holding(holder, own)?;
        on.check_beside(&sender)?;
        let settings = self.settings_in(&on, holder)?;
        let (name, arn) = match holder.intended_queue(app).map(|id| &app.queues[id.0].identity) {
            Some(identity) => {
                let queue = self.block_of(identity)?;
                on.check_beside(&queue)?;
                (format!("{}_{suffix}", on.name()), queue_attribute(&queue, identity, "arn"))
            }
            None => {
                let (name, queue) = self.add_failure_queue(&on, suffix, false)?;
                (name, format!("{queue}.arn"))
            }
        };
        let is_async = matches!(holder, Holder::Async(..));
        let (at, key) = match (on.is_call(), is_async) {
            (true, true) => (settings.clone(), "destination_on_failure"),
            (true, false) => (settings.clone(), "destination_arn_on_failure"),
            (false, true) => (settings.block("destination_config.on_failure")?, "destination"),
            (false, false) if on.kind() == PIPE => (settings.block("dead_letter_config")?, "arn"),
            (false, false) => (settings.block("destination_config.on_failure")?, "destination_arn"),
        };
        self.hcl.set(&at, key, &arn)?;
        if on.is_call() && is_async && on.get("lambda_role").is_none() {
            return Ok(self.hcl.set(&settings, "attach_async_event_policy", true)?);
        }
        let policy = self.add_role_policy(&on, &name, &role_of(&sender)?, &arn)?;
        // Lambda checks the permission when it is given the destination. The provider retries that
        // check, which must do for a module, as the policy waits for the module's own role.
        if on.is_call() {
            Ok(())
        } else {
            Ok(self.hcl.push(&settings_block(&on, settings), "depends_on", &policy)?)
        }
    }

    fn add_dead_letters(&mut self, own: &Declared, is_fifo: bool) -> Written {
        if !own.is_call() {
            let (_, queue) = self.add_failure_queue(own, "dead_letters", is_fifo)?;
            return Ok(self.hcl.set(
                &redrive_policy(own)?,
                "deadLetterTargetArn",
                format!("{queue}.arn"),
            )?);
        }
        self.hcl.set(&own.cursor(), "create_dlq", true)?;
        self.hcl.set(
            &own.cursor(),
            "dlq_message_retention_seconds",
            LONGEST_RETENTION.as_secs(),
        )?;
        let (name, queue) = (
            format!("{}_dead_letters", own.name()),
            format!("{}.dead_letter_queue_name", own.reference()),
        );
        self.add_queue_alarm(own, &name, &queue)
    }

    fn keep_target_failures(&mut self, target: &Declared) -> Written {
        let (name, queue) = self.add_failure_queue(target, "delivery_failures", false)?;
        self.hcl.set(
            &super::target(target)?.block("dead_letter_config")?,
            "arn",
            format!("{queue}.arn"),
        )?;
        self.add_queue_policy(target, &name, [format!("{queue}.arn"), format!("{queue}.url")])
    }

    pub(super) fn permit_in_module(&mut self, own: Declared, route: usize, id: QueueId) -> Written {
        let app = self.writer.app;
        let (route, identity) = (&app.failure_routes[route], &app.queues[id.0].identity);
        let queue = self.block_of(identity)?;
        let (arn, name) = (
            queue_attribute(&queue, identity, "arn"),
            format!("{}_to_{}", own.name(), queue.name()),
        );
        own.check_beside(&queue)?;
        match (route.depositor, route.declared.iter().find_map(|it| it.policy.statements.first())) {
            (Depositor::Rule | Depositor::Topic, Some(other)) => {
                Err(Unwritten::because(format!("the statement belongs beside {}", other.span)))
            }
            (Depositor::Rule, None) => {
                // A queue has one policy, so of several rules' the last would replace the others.
                let mut routes = app.failure_routes.iter();
                if routes.any(|it| {
                    it.declared.as_ref().is_some_and(|it| it.queue == Some(id))
                        && !std::ptr::eq(it, route)
                }) {
                    return Err(Unwritten::because(
                        "several senders share the queue, and so its one policy",
                    ));
                }
                self.add_queue_policy(&own, &name, [arn, queue_attribute(&queue, identity, "url")])
            }
            (Depositor::AsyncDestination(id) | Depositor::DeadLetter(id), _) => {
                let function = self.block_of(&app.functions[id.0].identity)?;
                own.check_beside(&function)?;
                self.add_role_policy(&own, &name, &role_of(&function)?, &arn).map(drop)
            }
            (Depositor::Mapping | Depositor::Pipe, _) => {
                let function =
                    own.referred_to("function_name", "aws_lambda_function").map(|it| it.0);
                let sender = function.unwrap_or(own.clone());
                own.check_beside(&sender)?;
                self.add_role_policy(&own, &name, &role_of(&sender)?, &arn).map(drop)
            }
            _ => Err(Unwritten::because(
                "the policy must name this sender, which fix does not write",
            )),
        }
    }

    /// Gives its name, and the reference to it.
    fn add_failure_queue(
        &mut self,
        after: &Declared,
        suffix: &str,
        is_fifo: bool,
    ) -> Written<(String, String)> {
        let mut queue = after.beside("aws_sqs_queue", &format!("{}_{suffix}", after.name()))?;
        let retention = LONGEST_RETENTION.as_secs().to_string();
        queue.arguments.merge(Content::of([
            ("name_prefix", &prefix(&with_module(after, &queue.name))),
            ("message_retention_seconds", &retention),
        ]));
        if is_fifo {
            queue.arguments.merge(Content::of([("fifo_queue", "true")]));
        }
        self.hcl.add(&queue.at, queue.arguments);
        self.add_queue_alarm(after, &queue.name, &format!("{}.name", queue.reference))?;
        Ok((queue.name, queue.reference))
    }

    /// `queue` is the expression for the queue's name.
    pub(super) fn add_queue_alarm(&mut self, after: &Declared, name: &str, queue: &str) -> Written {
        let mut alarm = after.beside("aws_cloudwatch_metric_alarm", name)?;
        alarm.arguments.merge(Content::of([
            ("alarm_name", &quoted(&format!("${{{queue}}}-not-empty"))),
            ("alarm_description", &quoted(ALARM_DESCRIPTION)),
            ("namespace", &quoted("AWS/SQS")),
            ("metric_name", &quoted("ApproximateNumberOfMessagesVisible")),
            ("dimensions", &format!("{{ QueueName = {queue} }}")),
            ("statistic", &quoted("Maximum")),
            ("period", "300"),
            ("evaluation_periods", "1"),
            ("threshold", "1"),
            ("comparison_operator", &quoted("GreaterThanOrEqualToThreshold")),
            ("treat_missing_data", &quoted("notBreaching")),
        ]));
        self.hcl.add(&alarm.at, alarm.arguments);
        Ok(())
    }

    /// Gives its address.
    fn add_role_policy(
        &mut self,
        after: &Declared,
        name: &str,
        role: &str,
        arn: &str,
    ) -> Written<String> {
        let mut policy = after.beside("aws_iam_role_policy", name)?;
        // IAM has no Regions.
        policy.arguments.0.retain(|(name, _)| name != "region");
        policy
            .arguments
            .merge(Content::of([("name_prefix", &prefix(&policy.name)), ("role", role)]));
        self.hcl
            .add(&policy.at, policy.arguments.with("policy", Nest::Json, document(allowing(arn))));
        Ok(policy.address)
    }

    /// Lets a target's rule send to the queue with this ARN and URL.
    fn add_queue_policy(
        &mut self,
        target: &Declared,
        name: &str,
        [arn, url]: [String; 2],
    ) -> Written {
        let rule = target.referred_to("rule", "aws_cloudwatch_event_rule");
        let (_, rule) =
            rule.ok_or_else(|| Unwritten::because("its rule is not declared beside it"))?;
        let mut statement = allowing(&arn);
        statement.merge(Content::of([
            ("Principal", "{ Service = \"events.amazonaws.com\" }"),
            ("Condition", &format!("{{ ArnEquals = {{ \"aws:SourceArn\" = {rule}.arn }} }}")),
        ]));
        let mut policy = target.beside("aws_sqs_queue_policy", name)?;
        policy.arguments.merge(("queue_url", url).into());
        self.hcl.add(&policy.at, policy.arguments.with("policy", Nest::Json, document(statement)));
        Ok(())
    }
}

/// A pipe's settings are nested, and `depends_on` goes at its top.
fn settings_block<'b>(on: &'b Declared, settings: super::Cursor<'b>) -> super::Cursor<'b> {
    if on.kind() == PIPE { on.cursor() } else { settings }
}

/// The expression for the name of a function's or a pipe's role.
fn role_of(sender: &Declared) -> Written<String> {
    if sender.is_call() && sender.get("lambda_role").is_none() {
        return Ok(format!("{}.lambda_role_name", sender.reference()));
    }
    let role = ["role", "role_arn", "lambda_role"]
        .iter()
        .find_map(|it| sender.referred_to(it, "aws_iam_role"));
    let (role, reference) =
        role.ok_or_else(|| Unwritten::because(role_is_elsewhere(&sender.block.address())))?;
    let is_ours = |list: Declared| {
        list.referred_to("role_name", "aws_iam_role")
            .is_none_or(|it| it.0.block.header == role.block.header)
    };
    if role.block.body.blocks.iter().any(|it| it.name() == "inline_policy")
        || role.neighbours("aws_iam_role_policies_exclusive").any(is_ours)
    {
        return Err(Unwritten::because(format!(
            "{} lists all its policies, and would remove one more",
            role.block.address()
        )));
    }
    Ok(format!("{reference}.id"))
}

/// Modules often name their blocks alike, and an alarm must say whose queue it is.
fn with_module(block: &Declared, name: &str) -> String {
    let mut folders = block.block.header.source().path().iter().rev().skip(1);
    match (folders.next(), folders.next()) {
        (Some(module), Some("modules")) => format!("{module}-{name}"),
        _ => name.to_owned(),
    }
}

fn prefix(name: &str) -> String {
    let safe = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' });
    quoted(&format!("{}-", safe.take(LONGEST_PREFIX).collect::<String>()))
}

fn allowing(arn: &str) -> Content {
    Content::of([("Effect", "\"Allow\""), ("Action", "\"sqs:SendMessage\""), ("Resource", arn)])
}

fn document(statement: Content) -> Content {
    Content::of([("Version", "\"2012-10-17\"")]).with("Statement", Nest::Listed, statement)
}
