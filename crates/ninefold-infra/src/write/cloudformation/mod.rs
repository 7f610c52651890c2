//! Where each setting goes in a CloudFormation or SAM template.

mod destinations;
mod template;

use ninefold_model::{
    Change, FunctionId, Holder, LONGEST_RETENTION, QueueId, Sender, StreamKind, Target, TriggerId,
    Unwritten,
};
use ninefold_syntax::{Fragment, Place, Slot, Span};

pub(crate) use self::destinations::{alarm, allowing, declaration, failure_queue};
pub(crate) use self::template::{Resource, Template};
use super::{Draft, Written};

/// A resource, or one of a SAM resource's events.
struct Declared {
    resource: Resource,
    event: Option<(String, Place)>,
}

/// A holder's settings, and the resource that has them or that they follow.
struct Settings {
    slot: Slot,
    on: Resource,
    /// SAM grants a destination there to a role that it makes, if it is told the type.
    is_sams: bool,
}

impl Declared {
    fn properties(&self) -> Slot {
        match &self.event {
            Some((_, event)) => event.slot("Properties"),
            None => self.resource.properties(),
        }
    }

    /// The logical id, which for an event is the one that SAM gives it.
    fn name(&self) -> String {
        format!("{}{}", self.resource.name, self.event.as_ref().map_or("", |(name, _)| name))
    }
}

impl Draft<'_, '_> {
    pub(crate) fn in_template(&mut self, change: &Change) -> Written {
        let app = self.writer.app;
        let (slot, value) = match change {
            Change::Attempts(Holder::Rule(id), attempts) => return self.limit_rule(*id, *attempts),
            Change::Attempts(holder, attempts) => {
                let settings = self.settings(holder)?.slot;
                match holder {
                    Holder::Queue(_) => (settings.at("maxReceiveCount"), (*attempts).into()),
                    _ => (settings.at("MaximumRetryAttempts"), (attempts - 1).into()),
                }
            }
            Change::Age(holder, age) => {
                let name = match holder {
                    Holder::Stream(_) => "MaximumRecordAgeInSeconds",
                    _ => "MaximumEventAgeInSeconds",
                };
                (self.settings(holder)?.slot.at(name), age.as_secs().into())
            }
            Change::Variable { function, name, value } => {
                let variables = self.function(*function)?.merged_map("Environment.Variables")?;
                (variables.at(name), Fragment::Text(value.to_string()))
            }
            Change::Visibility(id, time) => {
                (self.queue(*id)?.properties().at("VisibilityTimeout"), time.as_secs().into())
            }
            Change::Retention(id) => {
                let slot = self.queue(*id)?.properties().at("MessageRetentionPeriod");
                (slot, LONGEST_RETENTION.as_secs().into())
            }
            Change::ReportItemFailures(id) => {
                let types = self.mapping(*id)?.properties().at("FunctionResponseTypes");
                return Ok(self.patch.push(&types, "ReportBatchItemFailures")?);
            }
            Change::Qualifier { function, settings, to } => {
                return self.requalify(*function, settings, to.as_deref());
            }
            Change::KeepFailures(holder) => return self.keep_failures(holder),
            Change::Alarm(id) => return self.watch(&self.queue(*id)?),
            Change::Permit(route, id) => {
                return self.permit(&app.failure_routes[*route], &self.queue(*id)?);
            }
            Change::Literal { .. } | Change::Retrier { .. } | Change::SwitchOn(_) => return Ok(()),
        };
        Ok(self.patch.set(&slot, value)?)
    }

    fn declared(&self, name: &Span) -> Written<Declared> {
        self.writer.check_file(name.source())?;
        let template = self.writer.template(name.source())?;
        let declared = template.around(name).and_then(|resource| {
            if resource.place.span() == name {
                return Some(Declared { resource, event: None });
            }
            let events = resource.place.get("Properties.Events")?;
            let (key, event) = events.entries().find(|(_, event)| event.span() == name)?;
            Some(Declared { event: Some((key.to_owned(), event)), resource })
        });
        declared.ok_or_else(|| {
            Unwritten::because(format!(
                "a framework or a macro makes the resource from what is at {name}"
            ))
        })
    }

    fn function(&self, id: FunctionId) -> Written<Resource> {
        let identity = &self.writer.app.functions[id.0].identity;
        self.check(identity)?;
        Ok(self.declared(&identity.span)?.resource)
    }

    fn queue(&self, id: QueueId) -> Written<Resource> {
        Ok(self.declared(&self.writer.app.queues[id.0].identity.span)?.resource)
    }

    fn mapping(&self, id: TriggerId) -> Written<Declared> {
        let declared = self.declared(&self.writer.app.triggers[id.0].identity.span)?;
        let kind = declared.event.as_ref().and_then(|(_, event)| event.get("Type"));
        match kind.is_some_and(|kind| kind.literal() == Some("SNS")) {
            true => Err(Unwritten::because("SAM makes the mapping for an `SqsSubscription`")),
            false => Ok(declared),
        }
    }

    fn settings(&mut self, holder: &Holder) -> Written<Settings> {
        match holder {
            Holder::Async(id, qualifier) => self.invoke_config(*id, qualifier),
            Holder::Queue(id) => {
                let on = self.queue(*id)?;
                Ok(Settings { slot: on.properties().at("RedrivePolicy"), on, is_sams: false })
            }
            Holder::Stream(id) | Holder::Rule(id) => self.stream_settings(*id),
        }
    }

    fn stream_settings(&self, id: TriggerId) -> Written<Settings> {
        let declared = self.mapping(id)?;
        let (mut slot, is_sams) = (declared.properties(), declared.event.is_some());
        let kind = match &self.writer.app.triggers[id.0].sender {
            Sender::Stream(stream) => Some(stream.kind),
            _ => None,
        };
        if kind == Some(StreamKind::Kafka) && slot.at("ProvisionedPollerConfig").written().is_none()
        {
            return Err(Unwritten::because(super::KAFKA_NEEDS_POLLERS));
        }
        if declared.resource.kind() == "AWS::Pipes::Pipe" {
            slot = slot.at(match kind {
                Some(StreamKind::DynamoDb) => "SourceParameters.DynamoDBStreamParameters",
                _ => "SourceParameters.KinesisStreamParameters",
            });
        }
        Ok(Settings { slot, on: declared.resource, is_sams })
    }

    /// The settings for an alias or `$LATEST`. A resource is added for them if need be.
    fn invoke_config(&mut self, id: FunctionId, qualifier: &Option<String>) -> Written<Settings> {
        let function = self.function(id)?;
        let settings = self.async_settings(id, qualifier);
        if let Some(on) = settings.and_then(|it| self.config_resource(&it.span)) {
            return Ok(Settings { slot: on.properties(), on, is_sams: false });
        }
        let alias = self.alias(&function, qualifier.as_deref());
        let is_published = match (function.get("AutoPublishAlias"), qualifier) {
            (Some(published), Some(_)) if published.is_computed() => alias.is_err(),
            (Some(published), Some(_)) => published.literal() == qualifier.as_deref(),
            (published, _) => published.is_none() && qualifier.is_none(),
        };
        if function.is_sam_function() && (settings.is_some() || is_published) {
            function.merged_map("EventInvokeConfig.DestinationConfig")?;
            let slot = function.properties().at("EventInvokeConfig");
            return Ok(Settings { slot, on: function, is_sams: true });
        }
        if let Some(settings) = settings {
            return Err(Unwritten::because(format!(
                "a macro makes the settings at {}",
                settings.span
            )));
        }
        let alias = alias?;
        let wanted = format!("{}InvokeConfig", alias.as_deref().unwrap_or(&function.name));
        let (_, slot) = function.beside(&wanted)?;
        let properties = Fragment::map([
            ("FunctionName", function.template.reference(&function.name)),
            ("Qualifier", qualifier.as_deref().unwrap_or("$LATEST").into()),
        ]);
        let mut config =
            declaration("AWS::Lambda::EventInvokeConfig", function.condition(), properties);
        if let (Some(alias), Fragment::Map(entries)) = (alias, &mut config) {
            entries.insert(entries.len() - 1, ("DependsOn".to_owned(), Fragment::Text(alias)));
        }
        self.patch.set(&slot, config)?;
        Ok(Settings { slot: slot.at("Properties"), on: function, is_sams: false })
    }

    fn config_resource(&self, settings: &Span) -> Option<Resource> {
        self.declared(settings).ok().map(|it| it.resource).filter(|it| !it.is_sam_function())
    }

    /// The logical id of the alias that settings for a qualifier must wait for.
    fn alias(&self, function: &Resource, qualifier: Option<&str>) -> Written<Option<String>> {
        let Some(qualifier) = qualifier else { return Ok(None) };
        let is_named = |name: Option<Place>| name.is_some_and(|it| it.literal() == Some(qualifier));
        if is_named(function.get("AutoPublishAlias")) {
            return Ok(Some(format!(
                "{}Alias{}",
                function.name,
                qualifier.replace('-', "D").replace('_', "U")
            )));
        }
        let template = &function.template;
        let alias = template.of_kind("AWS::Lambda::Alias").find(|alias| {
            let of = alias.get("FunctionName").and_then(|it| template.referred_to(&it));
            of.is_some_and(|it| it.name == function.name)
                && is_named(alias.get("Name"))
                && alias.condition() == function.condition()
        });
        alias
            .map(|alias| Some(alias.name.to_string()))
            .ok_or_else(|| Unwritten::because(super::ALIAS_IS_ELSEWHERE))
    }

    fn requalify(&mut self, id: FunctionId, settings: &Span, to: Option<&str>) -> Written {
        let function = self.function(id)?;
        let config = self.config_resource(settings).ok_or_else(|| {
            Unwritten::because(
                "SAM puts a function's own settings on the alias that it publishes, so invoke that",
            )
        })?;
        config.check_beside(&function)?;
        if let Some(alias) = self.alias(&function, to)? {
            let waits = config.place.slot("DependsOn");
            match waits.written().map(Place::literal) {
                None => self.patch.set(&waits, Fragment::Text(alias))?,
                Some(Some(only)) if only == alias => {}
                Some(_) => self.patch.push(&waits, Fragment::Text(alias))?,
            }
        }
        Ok(self.patch.set(&config.properties().at("Qualifier"), to.unwrap_or("$LATEST"))?)
    }

    /// A rule, and those of its targets that are API destinations.
    fn api_targets(&self, id: TriggerId) -> Written<(Resource, Vec<Place>)> {
        let rule = self.declared(&self.writer.app.triggers[id.0].identity.span)?.resource;
        let is_api = |target: &Place| {
            target.get("Arn").is_some_and(|arn| match rule.template.referred_to(&arn) {
                Some(resource) => resource.kind() == "AWS::Events::ApiDestination",
                None => arn.node().span.text().contains(":api-destination/"),
            })
        };
        let targets: Vec<_> =
            rule.get("Targets").iter().flat_map(Place::items).filter(is_api).collect();
        match targets.is_empty() {
            true => Err(Unwritten::because("its target is not written out as an API destination")),
            false => Ok((rule, targets)),
        }
    }

    fn limit_rule(&mut self, id: TriggerId, attempts: u64) -> Written {
        for target in self.api_targets(id)?.1 {
            self.patch.set(&target.slot("RetryPolicy.MaximumRetryAttempts"), attempts - 1)?;
        }
        // The dead-letter queue that the plan saw may be another target's.
        self.keep_deliveries(id)
    }

    fn consumer(&self, id: TriggerId) -> Written<Resource> {
        match self.writer.app.triggers[id.0].target {
            Target::Function { id, .. } => self.function(id),
            _ => Err(Unwritten::because("its function is not in the audited files")),
        }
    }
}
