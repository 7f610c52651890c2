//! Where each setting goes in a service. What is under `resources` is for the CloudFormation writer.

use ninefold_model::{
    Change, Format, FunctionId, Holder, Identity, Sender, StreamKind, Target, TriggerId, Unwritten,
};
use ninefold_syntax::{Blocked, Fragment, Place, Slot, Source, normalize};

use super::cloudformation::{Template, alarm, allowing, declaration, failure_queue};
use super::{Draft, KAFKA_NEEDS_POLLERS, Written, fresh_name, role_is_elsewhere};

const ASYNC_KEYS: [&str; 3] = ["maximumRetryAttempts", "maximumEventAge", "destinations"];
/// With one of these, the framework puts the async settings on an alias.
const ALIAS_KEYS: [&str; 3] = ["provisionedConcurrency", "snapStart", "durableConfig"];

impl Draft<'_, '_> {
    pub(crate) fn in_service(&mut self, change: &Change, resource: &Identity) -> Written {
        let own = || self.configuration(resource);
        let (slot, value) = match change {
            Change::Variable { name, value, .. } => {
                (own()?.slot("environment").at(name), Fragment::Text(value.to_string()))
            }
            Change::Attempts(Holder::Queue(_), receives) if resource.format == Format::Lift => {
                (own()?.slot("maxRetries"), (*receives).into())
            }
            Change::Visibility(_, time) if resource.format == Format::Lift => (
                own()?.slot("extensions.queue.Properties.VisibilityTimeout"),
                time.as_secs().into(),
            ),
            Change::Attempts(holder, attempts) => {
                (self.service_settings(holder)?.at("maximumRetryAttempts"), (attempts - 1).into())
            }
            Change::Age(holder, age) => {
                let key = match holder {
                    Holder::Stream(_) => "maximumRecordAgeInSeconds",
                    _ => "maximumEventAge",
                };
                (self.service_settings(holder)?.at(key), age.as_secs().into())
            }
            Change::KeepFailures(holder) => return self.keep_in_service(holder),
            Change::ReportItemFailures(id) => {
                (self.event(*id)?.at("functionResponseType"), "ReportBatchItemFailures".into())
            }
            Change::Alarm(_) => {
                return Err(Unwritten::because("Lift's `alarm` takes an email address to tell"));
            }
            _ => return Err(has_no_key()),
        };
        Ok(self.patch.set(&slot, value)?)
    }

    /// What is written under a function's, an event's or a construct's key.
    fn configuration(&self, resource: &Identity) -> Written<Place> {
        let place = self.writer.template(resource.span.source())?.root().around(&resource.span);
        match *place.span() == resource.span {
            true => self.followed(place, resource),
            false => Err(Blocked::Computed(resource.span.clone()).into()),
        }
    }

    /// The document that `${file(...)}` stands for, unless something else may use it too.
    fn followed(&self, place: Place, resource: &Identity) -> Written<Place> {
        let text = place.node().as_str().unwrap_or_default();
        let path = text.strip_prefix("${file(").and_then(|it| it.strip_suffix(")}"));
        let is_used_once = || place.span().source().text().matches(text).count() == 1;
        let Some(path) = path.filter(|it| !it.contains(['$', ')']) && is_used_once()) else {
            return Ok(place);
        };
        let service = self.service(resource).path();
        let folder = service.parent().unwrap_or(service);
        let path = normalize(&folder.join(path.trim_matches(['"', '\'', ' '])));
        match self.writer.files.read(&path) {
            Ok(source)
                if path.starts_with(folder)
                    && matches!(path.extension(), Some("yml" | "yaml" | "json")) =>
            {
                self.writer.check_file(&source)?;
                Ok(self.writer.template(&source)?.root().clone())
            }
            _ => Ok(place),
        }
    }

    fn service(&self, resource: &Identity) -> &Source {
        &self.writer.app.stacks[resource.stack]
    }

    fn event(&self, id: TriggerId) -> Written<Slot> {
        let event = self.configuration(&self.writer.app.triggers[id.0].identity)?;
        let is_short = event.node().as_str().is_some_and(|text| text.starts_with("arn:"));
        Ok(if is_short { event.as_entry("arn") } else { event.into() })
    }

    fn service_settings(&self, holder: &Holder) -> Written<Slot> {
        let app = self.writer.app;
        match holder {
            Holder::Async(id, qualifier) => {
                let function = self.configuration(&app.functions[id.0].identity)?;
                let is_on = |key: &&str| {
                    function.get(key).is_some_and(|it| !matches!(it.literal(), Some("false" | "0")))
                };
                let has_own = ASYNC_KEYS.iter().any(|key| function.get(key).is_some());
                if ALIAS_KEYS.iter().any(is_on) != qualifier.is_some() {
                    Err(Unwritten::because(
                        "the framework's async settings would not cover what is invoked",
                    ))
                } else if self.async_settings(*id, qualifier).is_some() && !has_own {
                    Err(Unwritten::because("its async settings are under `resources`"))
                } else {
                    Ok(function.into())
                }
            }
            Holder::Stream(id) => match &app.triggers[id.0].sender {
                Sender::Stream(stream) if stream.kind == StreamKind::Kafka => {
                    Err(Unwritten::because(KAFKA_NEEDS_POLLERS))
                }
                _ => self.event(*id),
            },
            Holder::Queue(_) | Holder::Rule(_) => Err(has_no_key()),
        }
    }

    fn keep_in_service(&mut self, holder: &Holder) -> Written {
        let app = self.writer.app;
        let (settings, owner) = (self.service_settings(holder)?, holder.identity(app));
        let function = match holder {
            Holder::Stream(id) => match app.triggers[id.0].target {
                Target::Function { id, .. } => id,
                _ => return Err(has_no_key()),
            },
            Holder::Async(id, _) => *id,
            Holder::Queue(_) | Holder::Rule(_) => return Err(has_no_key()),
        };
        let service = self.service(owner).clone();
        self.writer.check_file(&service)?;
        let template = self.writer.template(&service)?;
        let queue = match holder.intended_queue(app).map(|id| &app.queues[id.0].identity) {
            Some(queue) if queue.stack == owner.stack && queue.format != Format::Lift => {
                queue.name.clone()
            }
            Some(queue) => {
                let why = format!("{} is not among the service's own resources", queue.label());
                return Err(Unwritten::because(why));
            }
            None => self.add_to_service(&template, owner)?,
        };
        let destination =
            Fragment::map([("type", "sqs".into()), ("arn", template.attribute(&queue, "Arn"))]);
        self.patch.set(&settings.at("destinations.onFailure"), destination)?;
        self.let_send(function, &template, &queue)
    }

    /// Adds a queue and its alarm, and gives the queue's name.
    fn add_to_service(
        &mut self,
        template: &std::rc::Rc<Template>,
        owner: &Identity,
    ) -> Written<String> {
        let app = self.writer.app;
        let (resources, is_list) = self.resources(template, owner)?;
        let is_taken = |name: &str| {
            let queues = app.queues.iter().map(|it| &it.identity);
            let mut all = queues.chain(app.alarms.iter().map(|it| &it.identity));
            resources.at(name).written().is_some()
                || all.any(|it| it.stack == owner.stack && it.name == name)
        };
        let queue = fresh_name(&format!("{}Failures", pascal_case(&owner.name)), is_taken);
        let watch = fresh_name(&format!("{queue}Alarm"), is_taken);
        let added = [
            (queue.clone(), declaration("AWS::SQS::Queue", None, failure_queue(false))),
            (watch, declaration("AWS::CloudWatch::Alarm", None, alarm(template, &queue))),
        ];
        if is_list {
            self.patch
                .push(&resources, Fragment::map([("Resources", Fragment::Map(added.into()))]))?;
        } else {
            for (name, resource) in added {
                self.patch.set(&resources.last(&name), resource)?;
            }
        }
        Ok(queue)
    }

    /// The map of resources, or the list of parts, that new resources go in.
    fn resources(&self, template: &Template, owner: &Identity) -> Written<(Slot, bool)> {
        let Some(section) = template.root().get("resources") else {
            return Ok((
                Slot::from(template.root().clone()).last("resources").at("Resources"),
                false,
            ));
        };
        let section = self.followed(section, owner)?;
        Ok(match section.get("Resources") {
            Some(map) => (self.followed(map, owner)?.into(), false),
            None if section.node().items().is_empty() => (section.slot("Resources"), false),
            None => (section.into(), true),
        })
    }

    /// The framework grants a destination only to a role that it makes itself.
    fn let_send(
        &mut self,
        id: FunctionId,
        template: &std::rc::Rc<Template>,
        queue: &str,
    ) -> Written {
        let identity = &self.writer.app.functions[id.0].identity;
        let function = self.configuration(identity)?;
        let provider =
            template.root().get("provider").map(|it| self.followed(it, identity)).transpose()?;
        let shared = |path| provider.as_ref().and_then(|it| it.get(path));
        let is_reference = |it: &Place| it.is_computed() || it.literal().is_some();
        let unknown =
            [provider.clone(), shared("iam")].into_iter().flatten().find(Place::is_computed);
        let supplied = (function.get("role").or(unknown))
            .or_else(|| shared("iam.role").filter(is_reference))
            .or_else(|| shared("role"));
        if let Some(role) = supplied {
            let role =
                role.literal().map_or_else(|| template.referred_to(&role), |it| template.named(it));
            let role = role.filter(|it| it.kind() == "AWS::IAM::Role");
            return self.grant(
                &role.ok_or_else(|| Unwritten::because(role_is_elsewhere(&identity.name)))?,
                queue,
            );
        }
        if let Some(statements) = function.get("iamRoleStatements") {
            self.patch.push(&statements.into(), Fragment::Map(allowing(template, queue)))?;
        }
        Ok(())
    }
}

fn has_no_key() -> Unwritten {
    Unwritten::because("the framework has no key for this setting")
}

/// `send-mail.stream` as `SendMailStream`.
fn pascal_case(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.flat_map(|word| [word[..1].to_ascii_uppercase(), word[1..].to_owned()]).collect()
}
