//! Terraform has resources of their own for what CloudFormation writes inside another.

use std::sync::Arc;

use foldhash::HashMap;
use ninefold_model::name_in_arn;

use super::code::Packages;
use super::{Lowering, set};
use crate::context::Named;
use crate::terraform::evaluate::Instance;
use crate::terraform::schema::{POLICY, Property, RULE, json, same};
use crate::terraform::value::{Field, Kind, Value};

const RULES: &str = "aws_cloudwatch_event_rule";

/// A type that sets one property of another: the two types, and the argument that names the owner.
#[rustfmt::skip]
const PARTS: [(&str, &str, &str, Property); 4] = [
    ("aws_sqs_queue_redrive_policy", "aws_sqs_queue", "queue_url", json("", "redrive_policy")),
    ("aws_sqs_queue_redrive_allow_policy", "aws_sqs_queue", "queue_url", json("", "redrive_allow_policy")),
    ("aws_lambda_function_recursion_config", "aws_lambda_function", "function_name", same("recursive_loop")),
    ("aws_kms_key_policy", "aws_kms_key", "key_id", json("KeyPolicy", "policy")),
];

/// The types that give roles managed policies, with their arguments for the roles and the policies.
const ATTACHMENTS: [(&str, &str, &str); 3] = [
    ("aws_iam_role_policy_attachment", "role", "policy_arn"),
    ("aws_iam_policy_attachment", "roles", "policy_arn"),
    ("aws_iam_role_policy_attachments_exclusive", "role_name", "policy_arns"),
];

/// What has a policy: its type, the type that gives it one with that type's link to it, and
/// CloudFormation's type for such a policy with its link.
const HOLDERS: [[&str; 5]; 4] = [
    ["aws_iam_role", "aws_iam_role_policy", "role", "AWS::IAM::RolePolicy", "RoleName"],
    ["aws_s3_bucket", "aws_s3_bucket_policy", "bucket", "AWS::S3::BucketPolicy", "Bucket"],
    ["aws_sns_topic", "aws_sns_topic_policy", "arn", "AWS::SNS::TopicInlinePolicy", "TopicArn"],
    ["aws_sqs_queue", "aws_sqs_queue_policy", "queue_url", "AWS::SQS::QueueInlinePolicy", "Queue"],
];

pub(super) fn is_joined(kind: &str) -> bool {
    PARTS.iter().any(|part| part.0 == kind) || ATTACHMENTS.iter().any(|row| row.0 == kind)
}

pub(super) struct Joins {
    /// Instances by their type and the name of what they belong to. For a rule, its own name.
    by_owner: HashMap<(&'static str, String), Vec<usize>>,
    /// By type, why the owner of one instance is not known. It may then be any.
    strays: HashMap<&'static str, Arc<str>>,
    /// All that is passed to modules which were not read, as text.
    handed_over: String,
    pub(super) packages: Packages,
}

impl Joins {
    pub(super) fn of(lowering: &Lowering<'_>) -> Self {
        let evaluator = lowering.evaluator;
        let (mut by_owner, mut strays) = (HashMap::<_, Vec<_>>::default(), HashMap::default());
        let links = (PARTS.into_iter().map(|(kind, _, link, _)| (kind, link)))
            .chain(ATTACHMENTS.map(|(kind, link, _)| (kind, link)))
            .chain(HOLDERS.map(|[_, kind, link, ..]| (kind, link)));
        for (kind, link) in links {
            for id in lowering.of_type(kind) {
                for owner in evaluator.blocks_in(&evaluator.setting(id, link)) {
                    if let Kind::Unknown(hole) = &owner.kind {
                        strays.insert(kind, hole.reason.clone());
                    }
                    let name = name_in(kind, &owner.marked().unwrap_or_default()).to_owned();
                    by_owner.entry((kind, name)).or_default().push(id);
                }
            }
        }
        for id in lowering.of_type(RULES) {
            let name = evaluator.deployed_name(id).marked().unwrap_or_default();
            by_owner.entry((RULES, name.to_string())).or_default().push(id);
        }
        let mut handed_over = String::new();
        for &call in &lowering.unread {
            for attribute in &evaluator.instance(call).block.body.attributes {
                let passed = evaluator.opened(&evaluator.setting(call, &attribute.name));
                let text = evaluator.encode_json(&passed.closed()).and_then(|text| text.marked());
                handed_over.push_str(&text.unwrap_or_default());
            }
        }
        Self { by_owner, strays, handed_over, packages: Packages::of(lowering) }
    }

    fn belonging(&self, kind: &'static str, owner: &str) -> &[usize] {
        self.by_owner.get(&(kind, owner.to_owned())).map_or(&[], Vec::as_slice)
    }

    /// Adds to a resource's properties what others set for it.
    pub(super) fn complete(&self, lowering: &Lowering<'_>, id: usize, properties: &mut Vec<Field>) {
        let (evaluator, instance) = (lowering.evaluator, lowering.evaluator.instance(id));
        let name = evaluator.deployed_name(id).marked().unwrap_or_default();
        for (kind, _, _, property) in PARTS.into_iter().filter(|part| part.1 == instance.kind()) {
            for &other in self.belonging(kind, &name) {
                let doubt = evaluator.instance(other).doubt.clone();
                let doubt = doubt.filter(|doubt| Some(doubt) != instance.doubt.as_ref());
                for mut field in evaluator.properties(&Kind::Instance(other).into(), &[property]) {
                    if let Some(reason) = &doubt {
                        field.value = evaluator.one_of([field.value, Value::default()], reason);
                    }
                    set(properties, field);
                }
            }
            let key = property.name();
            let is_set = properties.iter().any(|it| *it.key == key && !it.value.is_null());
            if let Some(reason) = self.strays.get(kind).filter(|_| !is_set) {
                set(properties, Field::new(key, evaluator.unknown(reason)));
            }
        }
        match instance.kind() {
            "aws_iam_role" => self.attach_policies(lowering, &name, properties),
            "aws_cloudwatch_event_target" => properties.extend(self.rule_of(lowering, id)),
            _ => {}
        }
    }

    fn attach_policies(&self, lowering: &Lowering<'_>, role: &str, properties: &mut Vec<Field>) {
        const KEY: &str = "ManagedPolicyArns";
        let evaluator = lowering.evaluator;
        let own = properties.iter().find(|field| &*field.key == KEY);
        let mut arns = own.map(|field| evaluator.blocks_in(&field.value)).unwrap_or_default();
        for (kind, _, policy) in ATTACHMENTS {
            let attached = self.belonging(kind, role).iter();
            arns.extend(
                attached.flat_map(|&id| evaluator.blocks_in(&evaluator.setting(id, policy))),
            );
            arns.extend(self.strays.get(kind).map(|reason| evaluator.unknown(reason)));
        }
        set(properties, Field::new(KEY, Value::list(arns)));
    }

    /// The settings of a target's rule. Rules on different buses may share a name.
    fn rule_of(&self, lowering: &Lowering<'_>, target: usize) -> Vec<Field> {
        let evaluator = lowering.evaluator;
        let bus = |id| {
            let bus = evaluator.setting(id, "event_bus_name").marked().ok();
            bus.as_deref().map(name_in_arn).filter(|&bus| bus != "default").map(str::to_owned)
        };
        let name = evaluator.setting(target, "rule").marked().unwrap_or_default();
        let rules = self.belonging(RULES, &name);
        let rule = rules.iter().find(|&&rule| bus(rule) == bus(target)).or(rules.first());
        rule.map(|&id| evaluator.properties(&Kind::Instance(id).into(), RULE)).unwrap_or_default()
    }

    /// The policies of a resource that are no resources of their own: the one that is written in it,
    /// and an unknown one if something that can't be seen may give it one.
    pub(super) fn policies(
        &self,
        lowering: &Lowering<'_>,
        id: usize,
        instance: &Instance,
    ) -> Vec<(&'static str, Vec<Field>)> {
        let Some(&[_, attacher, _, kind, link]) =
            HOLDERS.iter().find(|row| row[0] == instance.kind())
        else {
            return Vec::new();
        };
        let (evaluator, name) = (lowering.evaluator, lowering.evaluator.deployed_name(id));
        let mut documents = evaluator.properties(&Kind::Instance(id).into(), &[POLICY]);
        // Searching text is far cheaper than evaluating it.
        let searched = evaluator.spend(self.handed_over.len() / 64).and_then(|()| name.marked());
        if searched.is_ok_and(|name| self.handed_over.contains(&*name))
            || self.strays.contains_key(attacher)
        {
            documents
                .push(Field::new(POLICY.name(), evaluator.unknown("its policy is set elsewhere")));
        }
        documents.retain(|document| !document.value.is_null());
        documents.into_iter().map(|it| (kind, vec![Field::new(link, name.clone()), it])).collect()
    }
}

fn name_in<'a>(kind: &str, reference: &'a str) -> &'a str {
    let named = match kind {
        "aws_lambda_function_recursion_config" => Named::Function,
        _ if kind.starts_with("aws_iam_") => Named::Role,
        _ => Named::Queue,
    };
    named.name_in(reference)
}
