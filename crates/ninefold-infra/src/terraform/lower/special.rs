//! Properties whose shape differs from Terraform's by more than a table can say.

use super::joins::Joins;
use super::{Lowering, set};
use crate::terraform::evaluate::Instance;
use crate::terraform::schema::{Form, IOT_ACTION, same};
use crate::terraform::value::{Fault, Field, Kind, Value};

/// A bucket's notifications: the block, its receiver, and what CloudFormation calls the list.
const NOTIFICATIONS: [(&str, &str, &str); 3] = [
    ("lambda_function", "lambda_function_arn", "LambdaFunctionConfigurations"),
    ("queue", "queue_arn", "QueueConfigurations"),
    ("topic", "topic_arn", "TopicConfigurations"),
];

pub(super) fn holds_stack(kind: &str) -> bool {
    matches!(
        kind,
        "aws_cloudformation_stack"
            | "aws_cloudformation_stack_set"
            | "aws_serverlessapplicationrepository_cloudformation_stack"
    )
}

impl Lowering<'_> {
    pub(super) fn add_special(
        &self,
        id: usize,
        instance: &Instance,
        properties: &mut Vec<Field>,
        joins: &Joins,
    ) {
        let setting = |name| self.evaluator.setting(id, name);
        let (key, value) = match instance.kind() {
            "aws_lambda_function" => {
                // The provider's way to reserve nothing.
                let is_unreserved =
                    |it: &Field| it.value.number().is_ok_and(|number| number == -1.0);
                properties
                    .retain(|it| &*it.key != "ReservedConcurrentExecutions" || !is_unreserved(it));
                self.close_environment(instance, properties);
                ("Code", joins.packages.code(self.evaluator, id))
            }
            "aws_lambda_layer_version" => ("Content", joins.packages.code(self.evaluator, id)),
            "aws_dynamodb_table" => {
                let keys =
                    ["hash_key", "range_key"].map(setting).into_iter().filter(|it| !it.is_empty());
                let keys = keys.map(|name| Value::record([("AttributeName", name)]));
                ("KeySchema", Value::list(keys.collect()))
            }
            // A `String` is no secret, and other stacks find names and ARNs through it.
            "aws_ssm_parameter" if setting("type").string().is_ok_and(|it| &*it == "String") => {
                let written = ["value", "insecure_value"].map(setting);
                ("Value", written.into_iter().find(|it| it.marked().is_ok()).unwrap_or_default())
            }
            "aws_ssm_parameter" => {
                ("Value", self.evaluator.unknown("it is a secret or a list in SSM"))
            }
            "aws_s3_bucket_notification" => ("NotificationConfiguration", self.notifications(id)),
            "aws_iot_topic_rule" => ("TopicRulePayload", self.iot_payload(id)),
            _ => return,
        };
        set(properties, Field::new(key, value));
    }

    /// Keeps the variables that are known, though a map that is not may add others.
    fn close_environment(&self, function: &Instance, properties: &mut Vec<Field>) {
        let environment = properties.iter().find(|field| &*field.key == "Environment");
        let variables = environment.and_then(|it| self.evaluator.get(&it.value, "Variables").ok());
        if let Some(variables @ Value { kind: Kind::Object(_), .. }) = variables
            && let Err(Fault::Unknown(why)) = variables.fields()
        {
            self.remark(function, &format!("part of its environment is unknown: {why}"), None);
            let known = Value::record([("Variables", variables.closed())]);
            set(properties, Field::new("Environment", known));
        }
    }

    fn notifications(&self, id: usize) -> Value {
        let evaluator = self.evaluator;
        let notification = |block: &Value, receiver| {
            let rule = |(name, key): (&str, _)| {
                let value = evaluator.written(block, key)?.value;
                Some(Value::record([("Name", name.into()), ("Value", value)]))
            };
            let rules = [("prefix", "filter_prefix"), ("suffix", "filter_suffix")].map(rule);
            let rules = Value::record([(
                "FilterRules",
                Value::list(rules.into_iter().flatten().collect()),
            )]);
            let mut fields = evaluator.properties(block, &[same(receiver), same("events")]);
            fields.push(Field::new("Filter", Value::record([("Key", rules)])));
            block.replaced(Value::object(fields).kind)
        };
        let mut lists = Vec::from(NOTIFICATIONS.map(|(block, receiver, list)| {
            let blocks = evaluator.blocks_in(&evaluator.setting(id, block));
            Field::new(
                list,
                Value::list(blocks.iter().map(|it| notification(it, receiver)).collect()),
            )
        }));
        let bridge = evaluator.setting(id, "eventbridge");
        if !bridge.is_null() && !matches!(bridge.flag(), Ok(false)) {
            lists.push(Field::new(
                "EventBridgeConfiguration",
                bridge.replaced(Value::record([]).kind),
            ));
        }
        Value::object(lists)
    }

    fn iot_payload(&self, id: usize) -> Value {
        let evaluator = self.evaluator;
        let mut actions = Vec::new();
        for action in IOT_ACTION {
            let Form::Block(inner) = action.form else { continue };
            for block in evaluator.blocks_in(&evaluator.setting(id, action.from)) {
                actions.push(Value::record([(&action.name(), evaluator.reshape(&block, inner))]));
            }
        }
        let on_error = evaluator.blocks_in(&evaluator.setting(id, "error_action"));
        actions.extend(on_error.iter().map(|block| evaluator.reshape(block, IOT_ACTION)));
        let is_disabled = matches!(evaluator.setting(id, "enabled").flag(), Ok(false));
        Value::record([("Actions", Value::list(actions)), ("RuleDisabled", is_disabled.into())])
    }
}
