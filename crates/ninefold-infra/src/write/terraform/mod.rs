//! Where each setting goes in a Terraform module, or in a call of the registry's Lambda or SQS module.

mod content;
mod declared;
mod destinations;
mod patch;

use ninefold_model::{
    Change, FunctionId, Holder, Identity, LONGEST_RETENTION, QueueId, Sender, StreamKind,
    TriggerId, Unwritten,
};
use ninefold_syntax::Span;

use self::content::{Content, Nest, quoted};
use self::declared::Declared;
pub(crate) use self::declared::Folder;
use self::patch::Cursor;
pub(crate) use self::patch::Patch;
use crate::write::{Draft, KAFKA_NEEDS_POLLERS, Written};

const INVOKE_CONFIG: &str = "aws_lambda_function_event_invoke_config";
const PIPE: &str = "aws_pipes_pipe";
/// The provider sends an age of 0, which EventBridge refuses, for a retry policy that has none.
const RULE_AGE_SECONDS: u64 = 86_400;

/// The call of a module, which all the resources inside it have as their span.
pub(crate) fn call_in(address: &str) -> &str {
    address.rsplit_once(".aws_").map_or(address, |(call, _)| call)
}

impl Draft<'_, '_> {
    pub(crate) fn in_module(&mut self, change: &Change, resource: &Identity) -> Written {
        let own = self.block_of(resource)?;
        match change {
            Change::Variable { name, value, .. } => {
                let variables = match own.is_call() {
                    true => own.cursor().overriding("environment_variables")?,
                    false => own.cursor().block("environment")?.overriding("variables")?,
                };
                Ok(self.hcl.set(&variables, name, quoted(&value.to_string()))?)
            }
            Change::Attempts(Holder::Queue(id), receives) => {
                self.limit_receives(&own, *id, *receives)
            }
            Change::Attempts(Holder::Rule(_), attempts) => {
                let policy = target(&own)?.block("retry_policy")?;
                if policy.get("maximum_event_age_in_seconds").is_none() {
                    self.hcl.set(&policy, "maximum_event_age_in_seconds", RULE_AGE_SECONDS)?;
                }
                Ok(self.hcl.set(&policy, "maximum_retry_attempts", attempts - 1)?)
            }
            Change::Attempts(holder, attempts) => {
                let on = self.holding(holder, own)?;
                let settings = self.settings_in(&on, holder)?;
                Ok(self.hcl.set(&settings, "maximum_retry_attempts", attempts - 1)?)
            }
            Change::Age(holder, age) => {
                let name = match holder {
                    Holder::Stream(_) => "maximum_record_age_in_seconds",
                    _ => "maximum_event_age_in_seconds",
                };
                let on = self.holding(holder, own)?;
                let settings = self.settings_in(&on, holder)?;
                Ok(self.hcl.set(&settings, name, age.as_secs())?)
            }
            Change::KeepFailures(holder) => self.keep_in_module(holder, own),
            Change::Visibility(_, time) => {
                self.set_on_queue(&own, resource, "visibility_timeout_seconds", time.as_secs())
            }
            Change::Retention(_) => self.set_on_queue(
                &own,
                resource,
                "message_retention_seconds",
                LONGEST_RETENTION.as_secs(),
            ),
            Change::ReportItemFailures(id) => {
                let (mapping, item) =
                    (self.mapping_in(&own, *id)?, quoted("ReportBatchItemFailures"));
                Ok(self.hcl.push(&mapping, "function_response_types", &item)?)
            }
            Change::Qualifier { settings, to, .. } => {
                self.move_config(&own, settings, to.as_deref())
            }
            Change::SwitchOn(_) => self.switch_on(&own),
            Change::Alarm(_) => {
                self.add_queue_alarm(&own, own.name(), &queue_attribute(&own, resource, "name"))
            }
            Change::Permit(route, queue) => self.permit_in_module(own, *route, *queue),
            Change::Literal { .. } | Change::Retrier { .. } => Ok(()),
        }
    }

    fn set_on_queue(
        &mut self,
        own: &Declared,
        queue: &Identity,
        name: &str,
        seconds: u64,
    ) -> Written {
        let prefix = if is_modules_dlq(own, queue) { "dlq_" } else { "" };
        Ok(self.hcl.set(&own.cursor(), &format!("{prefix}{name}"), seconds)?)
    }

    fn limit_receives(&mut self, own: &Declared, id: QueueId, receives: u64) -> Written {
        const NAME: &str = "maxReceiveCount";
        let redrive = self.writer.app.queues[id.0].redrive.as_ref();
        // A policy may be a string of JSON, or a resource of its own.
        let is_a_policy = |count: &&Span| {
            let holds = |it: Declared| {
                it.block.extent.source().path() == count.source().path()
                    && it.block.extent.range().contains(&count.range().start)
            };
            count.text().contains(NAME)
                && own.neighbours("aws_sqs_queue_redrive_policy").chain([own.clone()]).any(holds)
        };
        if let Some(count) = redrive.and_then(|it| it.max_receive_count.span()).filter(is_a_policy)
        {
            return self.number(count, receives);
        }
        if redrive.is_some() && !own.is_call() && own.get("redrive_policy").is_none() {
            return Err(Unwritten::because(
                "its count is not written out in its `aws_sqs_queue_redrive_policy`",
            ));
        }
        Ok(self.hcl.set(&redrive_policy(own)?, NAME, receives)?)
    }

    /// The block that has a holder's settings, or that they will follow.
    fn holding(&self, holder: &Holder, own: Declared) -> Written<Declared> {
        let Holder::Async(id, qualifier) = holder else { return Ok(own) };
        self.async_settings(*id, qualifier)
            .map_or(Ok(own), |settings| self.block_at(&settings.span))
    }

    fn settings_in<'b>(&mut self, on: &'b Declared, holder: &Holder) -> Written<Cursor<'b>> {
        match holder {
            Holder::Async(..) if on.kind() == INVOKE_CONFIG => Ok(on.cursor()),
            Holder::Async(_, None) if on.is_call() => self.switch_on(on).map(|()| on.cursor()),
            Holder::Async(id, qualifier) => self.add_invoke_config(on, *id, qualifier.as_deref()),
            Holder::Stream(id) => {
                let (mapping, app) = (self.mapping_in(on, *id)?, self.writer.app);
                let Sender::Stream(stream) = &app.triggers[id.0].sender else { return Ok(mapping) };
                let is_provisioned =
                    on.block.body.blocks.iter().any(|it| it.name() == "provisioned_poller_config");
                Ok(match (on.kind(), stream.kind) {
                    (PIPE, StreamKind::DynamoDb) => {
                        mapping.block("source_parameters.dynamodb_stream_parameters")?
                    }
                    (PIPE, _) => mapping.block("source_parameters.kinesis_stream_parameters")?,
                    (_, StreamKind::Kafka) if !is_provisioned => {
                        return Err(Unwritten::because(KAFKA_NEEDS_POLLERS));
                    }
                    _ => mapping,
                })
            }
            Holder::Queue(_) => redrive_policy(on),
            Holder::Rule(_) => target(on),
        }
    }

    /// In a module's call, a mapping is the entry of `event_source_mapping` that its address ends in.
    fn mapping_in<'b>(&self, on: &'b Declared, id: TriggerId) -> Written<Cursor<'b>> {
        if !on.is_call() {
            return Ok(on.cursor());
        }
        let address = &self.writer.app.triggers[id.0].identity.name;
        let key = address.rsplit('"').nth(1).unwrap_or_default();
        let all = on.cursor().enter("event_source_mapping", Nest::Object)?;
        match all.get(key) {
            Some(_) => Ok(all.enter(key, Nest::Object)?),
            None => {
                Err(Unwritten::because("its entry in `event_source_mapping` is not written out"))
            }
        }
    }

    fn add_invoke_config<'b>(
        &mut self,
        function: &'b Declared,
        id: FunctionId,
        qualifier: Option<&str>,
    ) -> Written<Cursor<'b>> {
        let (alias, app) = (alias_of(function, qualifier)?, self.writer.app);
        if function.is_call() || !app.functions[id.0].host.is_lambda() {
            return Err(Unwritten::because("the module puts its async settings on no alias"));
        }
        let name = alias
            .as_ref()
            .map_or(function.name().to_owned(), |it| format!("{}_{}", function.name(), it.name()));
        let mut config = function.beside(INVOKE_CONFIG, &name)?;
        config
            .arguments
            .merge(("function_name", format!("{}.function_name", function.reference())).into());
        if let Some(alias) = alias {
            function.check_beside(&alias)?;
            config.arguments.merge(("qualifier", format!("{}.name", alias.reference())).into());
        }
        self.hcl.add(&config.at, config.arguments);
        Ok(config.at)
    }

    fn move_config(&mut self, function: &Declared, settings: &Span, to: Option<&str>) -> Written {
        let (config, alias) = (self.block_at(settings)?, alias_of(function, to)?);
        if config.is_call() {
            return Err(Unwritten::because("the module puts its async settings on no alias"));
        }
        alias.iter().try_for_each(|alias| config.check_beside(alias))?;
        let value = alias.map_or(quoted("$LATEST"), |alias| format!("{}.name", alias.reference()));
        Ok(self.hcl.set(&config.cursor(), "qualifier", value)?)
    }

    /// Makes the Lambda module pass its async inputs on.
    fn switch_on(&mut self, call: &Declared) -> Written {
        const SWITCH: &str = "create_async_event_config";
        if call.written(SWITCH) == Some("true") {
            return Ok(());
        }
        self.hcl.set(&call.cursor(), SWITCH, true)?;
        // Unless it publishes, its current version is `$LATEST`, which would be configured twice.
        if call.written("publish").is_none_or(|it| it == "false") {
            self.hcl.add(
                &call.cursor(),
                unless_set(call, "create_current_version_async_event_config", "false"),
            );
        }
        if call.get("destination_on_failure").is_some() && call.get("lambda_role").is_none() {
            self.hcl.set(&call.cursor(), "attach_async_event_policy", true)?;
        }
        Ok(())
    }
}

fn unless_set(block: &Declared, name: &str, value: &str) -> Content {
    if block.get(name).is_some() { Content::default() } else { Content::of([(name, value)]) }
}

fn redrive_policy(queue: &Declared) -> Written<Cursor<'_>> {
    Ok(queue
        .cursor()
        .enter("redrive_policy", if queue.is_call() { Nest::Object } else { Nest::Json })?)
}

fn target(own: &Declared) -> Written<Cursor<'_>> {
    match own.kind() {
        "aws_cloudwatch_event_target" => Ok(own.cursor()),
        _ => Err(Unwritten::because("its target is not a resource of its own")),
    }
}

fn is_modules_dlq(own: &Declared, queue: &Identity) -> bool {
    own.is_call() && queue.name.ends_with(".dlq[0]")
}

/// A queue's `arn`, `name` or `url`.
fn queue_attribute(own: &Declared, queue: &Identity, attribute: &str) -> String {
    let prefix = match own.is_call() {
        true if is_modules_dlq(own, queue) => "dead_letter_queue_",
        true => "queue_",
        false => "",
    };
    format!("{}.{prefix}{attribute}", own.reference())
}

fn alias_of(function: &Declared, qualifier: Option<&str>) -> Written<Option<Declared>> {
    let Some(qualifier) = qualifier else { return Ok(None) };
    let is_ours = |alias: &Declared| {
        let of = alias.referred_to("function_name", "aws_lambda_function");
        alias.block.body.text("name") == Some(qualifier)
            && of.is_some_and(|(it, _)| it.block.header == function.block.header)
    };
    let alias = function.neighbours("aws_lambda_alias").find(is_ours);
    alias.map(Some).ok_or_else(|| Unwritten::because(crate::write::ALIAS_IS_ELSEWHERE))
}
