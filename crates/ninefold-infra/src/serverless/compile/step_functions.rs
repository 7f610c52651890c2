//! The serverless-step-functions plugin.

use ninefold_model::Problem;
use ninefold_syntax::{Entry, Node, Value};

use super::events::Owner;
use super::{Compiler, Generated};
use crate::serverless::naming::{attribute_owner, normalized};
use crate::serverless::setting::Setting;

impl Compiler<'_, '_> {
    pub(super) fn add_state_machines(&mut self) -> Result<(), Problem> {
        let section = self.resolver.select(&["stepFunctions"])?;
        let machines = section.get("stateMachines");
        self.is_read(&machines, &self.service.clone(), "its state machines are");
        for (key, machine) in machines.members() {
            if self.is_read(&machine, key, "its definition is") {
                self.add_state_machine(key, &machine);
            }
        }
        for activity in section.get("activities").items() {
            let name = activity.text().unwrap_or_default();
            let id = format!("{}StepFunctionsActivity", normalized(name));
            let properties = [("Name", activity.clone())];
            self.add_once(&id, "StepFunctions::Activity", name, &activity, properties);
        }
        Ok(())
    }

    fn add_state_machine(&mut self, key: &str, machine: &Setting) {
        let stem = normalized(key);
        let chosen = machine.get("id").or(machine.get("name")).text().map(normalized);
        let id = chosen.unwrap_or_else(|| format!("{stem}StepFunctionsStateMachine"));
        let kind = "StepFunctions::StateMachine";
        let id = self.add(
            &Generated { id: &id, kind, label: key, from: machine, condition: None },
            [
                ("StateMachineName", machine.get("name")),
                ("StateMachineType", machine.get("type")),
                ("DefinitionString", self.with_local_functions(machine.get("definition"))),
            ],
        );
        let (config, target) = (machine, id.to_string());
        self.add_events(&Owner {
            key,
            config,
            stem: &stem,
            target,
            condition: None,
            function: None,
        });
        for (status, receivers) in machine.get("notifications").members() {
            let at = receivers.heading();
            let targets = receivers.items().into_iter().filter_map(|receiver| {
                let keys = ["lambda", "stepFunctions", "sns", "sqs", "kinesis", "firehose"];
                let found = keys.iter().map(|key| receiver.get(key)).find(Setting::is_set)?;
                Some(self.with_local_functions(found.get("arn").or(found)).under("Arn"))
            });
            let detail = [("status", at.scalar(status)), ("stateMachineArn", at.reference(&id))];
            let pattern = at.map([
                ("source", at.scalar("aws.states").in_list()),
                ("detail-type", at.scalar("Step Functions Execution Status Change").in_list()),
                ("detail", at.map(detail.map(|(field, value)| (field, value.in_list())))),
            ]);
            let properties = [("EventPattern", pattern), ("Targets", at.list(targets))];
            let rule = format!("{stem}Notifications{}EventRule", status.replace('_', ""));
            let label = format!("{key}.notifications.{status}");
            self.add_once(&rule, "Events::Rule", &label, &receivers, properties);
        }
    }

    fn with_local_functions(&self, setting: Setting) -> Setting {
        Setting { node: self.rewritten(&setting.node), ..setting }
    }

    /// A reference may name a function by its key, and `#{Name}` stands for `${Name}` in `Fn::Sub`.
    fn rewritten(&self, node: &Node) -> Node {
        let whole = Setting { node: node.clone(), key: node.span.clone() };
        let function = |key: &str| self.functions.get(key);
        let target = (attribute_owner(&whole).and_then(|key| Some(function(&key)?.unqualified())))
            .or_else(|| Some(function(node.get("Ref")?.as_str()?)?.id()));
        if let Some(target) = target {
            return whole.reference(&target).node;
        }
        let value = match &node.value {
            Value::Scalar(text) if text.contains("#{") => {
                return whole.scalar(&text.replace("#{", "${")).under("Fn::Sub").node;
            }
            Value::List(items) => Value::List(items.iter().map(|it| self.rewritten(it)).collect()),
            Value::Map(entries) => {
                let entry = |it: &Entry| Entry { value: self.rewritten(&it.value), ..it.clone() };
                Value::Map(entries.iter().map(entry).collect())
            }
            scalar => scalar.clone(),
        };
        Node { value, ..node.clone() }
    }
}
