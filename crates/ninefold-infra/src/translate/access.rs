//! Gathers the roles, resource policies and keys that stand between a failure and its destination.

use std::sync::Arc;

use foldhash::HashMap;
use ninefold_model::{
    AddressKind, DeclaredDestination, Destination, Given, IamPolicy, IamRole, Identity, Key,
    Statement,
};
use ninefold_syntax::Span;

use super::statements::{PolicyReader, allow};
use crate::context::{Catalog, Named, connectors};
use crate::evaluate::{Declaration, Property, Resource};

/// Whose permissions count.
#[derive(Clone)]
pub(super) enum Writer<'a> {
    /// A function's execution role.
    Function(Resource<'a>),
    /// The role that a property names, if it is set.
    Role(Property<'a>),
    /// The role that SAM makes for a schedule, which may send to its dead-letter queue.
    SamSchedule,
    Service,
}

/// What adds to a role's or a resource's policy from outside it.
#[derive(Clone)]
enum Attachment<'a> {
    Policy(Resource<'a>),
    Connector(Statement),
}

pub(super) struct Access<'c, 'a> {
    catalog: &'c Catalog<'a>,
    /// By the deployed name of what they are attached to. A role's may be one that SAM generates.
    attachments: HashMap<(Named, String), Vec<Attachment<'a>>>,
    policies: HashMap<Declaration, Arc<IamPolicy>>,
}

impl<'c, 'a> Access<'c, 'a> {
    pub(super) fn new(catalog: &'c Catalog<'a>, resources: &[Resource<'a>]) -> Self {
        let mut access =
            Self { catalog, attachments: HashMap::default(), policies: HashMap::default() };
        for &resource in resources {
            let (kind, key) = match resource.kind.strip_prefix("AWS::").unwrap_or_default() {
                "IAM::Policy" | "IAM::ManagedPolicy" => (Named::Role, "Roles"),
                "IAM::RolePolicy" => (Named::Role, "RoleName"),
                "S3::BucketPolicy" => (Named::Bucket, "Bucket"),
                "SNS::TopicInlinePolicy" => (Named::Topic, "TopicArn"),
                "SNS::TopicPolicy" => (Named::Topic, "Topics"),
                "SQS::QueueInlinePolicy" => (Named::Queue, "Queue"),
                "SQS::QueuePolicy" => (Named::Queue, "Queues"),
                _ => {
                    access.connect(resource);
                    continue;
                }
            };
            for holder in resource.get(key).items().iter().filter_map(Property::text) {
                access.attach(kind, &holder, Attachment::Policy(resource));
            }
        }
        access
    }

    fn attach(&mut self, kind: Named, holder: &str, attachment: Attachment<'a>) {
        let key = (kind, kind.name_in(holder.trim()).to_owned());
        self.attachments.entry(key).or_default().push(attachment);
    }

    /// A connector adds to its source's role, or to its destination's policy if the source has none.
    fn connect(&mut self, resource: Resource<'a>) {
        for connector in connectors(resource) {
            let role = connector.source.declared.and_then(role_reference);
            for end in &connector.destinations {
                let Some((declared, service)) = end.declared.zip(end.service()) else { continue };
                let mut grant = allow(
                    &format!("{service}:*"),
                    &format!("{}*", declared.arn()),
                    &resource.extent(),
                );
                match (&role, Named::of(declared.kind)) {
                    (Some(role), _) => self.attach(Named::Role, role, Attachment::Connector(grant)),
                    (None, Some(kind)) => {
                        grant.principals.push("*".to_owned());
                        self.attach(kind, &declared.deployed_name(), Attachment::Connector(grant));
                    }
                    (None, None) => {}
                }
            }
        }
    }

    /// A resource's own statements with all that is attached to it, read once however many use it.
    fn policy(
        &mut self,
        holder: Resource<'a>,
        (kind, name): (Named, &str),
        read_own: impl FnOnce(&mut PolicyReader<'_, 'a>),
    ) -> Arc<IamPolicy> {
        let read = || {
            let mut reader = PolicyReader::new(self.catalog, holder.identity());
            read_own(&mut reader);
            // Stages often use one name in different accounts, and a policy is for its own stage's.
            let is_for_a_namesake = |policy: Identity| {
                let meant =
                    self.catalog.find(kind, name, &policy).map(|it| it.scope.stack().deployment);
                meant == Some(policy.deployment)
                    && policy.deployment != holder.scope.stack().deployment
            };
            let attached = self.attachments.get(&(kind, name.to_owned()));
            for attachment in attached.into_iter().flatten() {
                match attachment {
                    _ if reader.is_full() => break,
                    Attachment::Policy(policy) if is_for_a_namesake(policy.identity()) => {}
                    Attachment::Policy(policy) => reader.attached(*policy, holder),
                    Attachment::Connector(grant) => reader.add(grant.clone()),
                }
            }
            Arc::new(reader.finish())
        };
        // A function has one policy here: that of the role generated for it.
        self.policies.entry(holder.declaration()).or_insert_with(read).clone()
    }

    pub(super) fn role(
        &mut self,
        writer: &Writer<'a>,
        owner: &Identity,
        destination: &Destination,
    ) -> Option<IamRole> {
        match writer {
            Writer::Service => None,
            Writer::Role(arn) => self.named_role(arn, owner),
            Writer::Function(function) if has_generated_role(*function) => {
                let name = role_reference(*function)?;
                let policy =
                    self.policy(*function, (Named::Role, &name), |it| it.sam_role(*function));
                let arn = function.scope.arn("iam", &format!("role/{name}"));
                Some(IamRole { arn, policy, span: function.identity().span })
            }
            Writer::Function(function) => {
                self.named_role(&function.get("Role"), &function.identity())
            }
            Writer::SamSchedule => {
                let statements = vec![allow("sqs:SendMessage", "*", &destination.span)];
                let policy = Arc::new(IamPolicy { statements, is_partial: false });
                Some(IamRole { arn: String::new(), policy, span: owner.span.clone() })
            }
        }
    }

    fn named_role(&mut self, setting: &Property<'a>, from: &Identity) -> Option<IamRole> {
        let arn = setting.string()?;
        let Some(role) = self.catalog.find(Named::Role, &arn, from) else {
            return Some(IamRole { arn, policy: unseen(), span: setting.span().clone() });
        };
        let policy = self.policy(role, (Named::Role, &role.deployed_name()), |it| it.role(role));
        Some(IamRole { arn, policy, span: role.identity().span })
    }

    pub(super) fn destination(
        &mut self,
        destination: &Destination,
        from: &Identity,
    ) -> Option<DeclaredDestination> {
        let (kind, fifo_key) = match destination.address()?.kind {
            AddressKind::Queue => (Named::Queue, "FifoQueue"),
            AddressKind::Topic => (Named::Topic, "FifoTopic"),
            AddressKind::Bucket => (Named::Bucket, ""),
            AddressKind::Bus => (Named::Bus, ""),
            AddressKind::Function => (Named::Function, ""),
            AddressKind::Stream | AddressKind::Table | AddressKind::Workflow => return None,
        };
        let resource = self.catalog.find(kind, &destination.arn, from)?;
        let policy = match kind {
            // Lambda checks the role alone when it is given one of these.
            Named::Function | Named::Bus => Arc::default(),
            _ => self.policy(resource, (kind, &resource.deployed_name()), |_| {}),
        };
        Some(DeclaredDestination {
            identity: resource.identity(),
            queue: self.catalog.queue(&destination.arn, from).filter(|_| kind == Named::Queue),
            fifo: match resource.get(fifo_key).flag() {
                Given::Set(true, span) => Some(span),
                _ => None,
            },
            policy,
            key: self.key(resource),
            redrive_sources: redrive_sources(&resource.get("RedriveAllowPolicy").json()),
        })
    }

    fn key(&mut self, encrypted: Resource<'a>) -> Option<(Key, Span)> {
        let setting = encrypted.get("KmsMasterKeyId");
        let (reference, from) = (setting.text()?, encrypted.identity());
        if reference.contains("alias/aws/") {
            return Some((Key::AwsManaged, setting.span().clone()));
        }
        let alias = self.catalog.find(Named::KeyAlias, &reference, &from);
        let reference = alias.and_then(|it| it.get("TargetKeyId").text()).unwrap_or(reference);
        let key = self.catalog.find(Named::Key, &reference, &from)?;
        let policy = self.policy(key, (Named::Key, ""), |it| it.document(&key.get("KeyPolicy")));
        let key = Key::Customer { identity: key.identity(), arn: key.arn(), policy };
        Some((key, setting.span().clone()))
    }
}

fn unseen() -> Arc<IamPolicy> {
    Arc::new(IamPolicy { statements: Vec::new(), is_partial: true })
}

fn has_generated_role(resource: Resource<'_>) -> bool {
    resource.kind == "AWS::Serverless::Function" && !resource.get("Role").may_be_set()
}

/// The name or ARN of the role that a resource runs under.
fn role_reference(resource: Resource<'_>) -> Option<String> {
    match has_generated_role(resource) {
        true => Some(resource.scope.generated(&format!("{}Role", resource.id()))),
        false => resource.get("Role").string(),
    }
}

fn redrive_sources(policy: &Property<'_>) -> Option<(Vec<String>, Span)> {
    let sources = match &*policy.get("redrivePermission").settled()? {
        "denyAll" => Vec::new(),
        "byQueue" => policy.get("sourceQueueArns").items(),
        _ => return None,
    };
    Some((sources.iter().filter_map(Property::string).collect(), policy.span().clone()))
}
