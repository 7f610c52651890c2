//! Turns policy documents, managed policies and SAM's shorthands into statements.
//!
//! Of AWS's and SAM's own policies, only what bears on writing to a failure destination is listed.

use ninefold_model::{IamPolicy, Identity, Statement};
use ninefold_syntax::Span;

use crate::context::{Catalog, Named};
use crate::evaluate::{Property, Resource};

/// IAM's size limits leave room for fewer, and each use of a policy goes through all of it.
const MOST_PATTERNS: usize = 2_000;

/// AWS's managed policies, by how their names end. Any other may allow anything.
const MANAGED_POLICIES: [(&str, &str); 20] = [
    ("AWSLambdaBasicDurableExecutionRolePolicy", ""),
    ("AWSLambdaBasicExecutionRole", ""),
    ("AWSLambdaDynamoDBExecutionRole", ""),
    ("AWSLambdaENIManagementAccess", ""),
    ("AWSLambdaExecute", "s3:PutObject"),
    ("AWSLambdaKinesisExecutionRole", ""),
    ("AWSLambdaMSKExecutionRole", ""),
    ("AWSLambdaRole", "lambda:InvokeFunction"),
    ("AWSLambdaSQSQueueExecutionRole", ""),
    ("AWSLambdaVPCAccessExecutionRole", ""),
    ("AWSXRayDaemonWriteAccess", ""),
    ("AWSXrayWriteOnlyAccess", ""),
    ("AmazonS3FullAccess", "s3:*"),
    ("AmazonSNSFullAccess", "sns:*"),
    ("AmazonSQSFullAccess", "sqs:*"),
    ("CloudWatchLambdaApplicationSignalsExecutionRolePolicy", ""),
    ("CloudWatchLambdaInsightsExecutionRolePolicy", ""),
    ("CloudWatchLogsFullAccess", ""),
    ("AWSStepFunctionsFullAccess", ""),
    ("ReadOnlyAccess", "s3:ListBucket"),
];

/// SAM's policy templates: the actions, and the ARN's service and resource round their one parameter.
const POLICY_TEMPLATES: [(&str, &str, &str, &str); 11] = [
    ("EventBridgePutEventsPolicy", "events:PutEvents", "events", "event-bus/{}"),
    ("KMSDecryptPolicy", "kms:Decrypt", "kms", "key/{}"),
    ("KMSEncryptPolicy_v2", "kms:GenerateDataKey", "kms", "key/{}"),
    ("LambdaInvokePolicy", "lambda:InvokeFunction", "lambda", "function:{}*"),
    ("S3CrudPolicy", "s3:PutObject s3:ListBucket", "s3", "{}*"),
    ("S3FullAccessPolicy", "s3:PutObject s3:ListBucket", "s3", "{}*"),
    ("S3ReadPolicy", "s3:ListBucket", "s3", "{}"),
    ("S3WritePolicy", "s3:PutObject", "s3", "{}*"),
    ("SNSCrudPolicy", "sns:Publish", "sns", "{}*"),
    ("SNSPublishMessagePolicy", "sns:Publish", "sns", "{}"),
    ("SQSSendMessagePolicy", "sqs:SendMessage", "sqs", "{}"),
];

/// `actions` are separated by spaces.
pub(super) fn allow(actions: &str, resource: &str, span: &Span) -> Statement {
    Statement {
        denies: false,
        actions: actions.split_whitespace().map(str::to_owned).collect(),
        resources: vec![resource.to_owned()],
        principals: Vec::new(),
        is_narrowed: false,
        span: span.clone(),
    }
}

/// Collects the statements of one role or resource.
pub(super) struct PolicyReader<'c, 'a> {
    catalog: &'c Catalog<'a>,
    holder: Identity,
    policy: IamPolicy,
    patterns: usize,
}

impl<'c, 'a> PolicyReader<'c, 'a> {
    pub(super) fn new(catalog: &'c Catalog<'a>, holder: Identity) -> Self {
        Self { catalog, holder, policy: IamPolicy::default(), patterns: 0 }
    }

    pub(super) fn is_full(&self) -> bool {
        self.patterns > MOST_PATTERNS
    }

    pub(super) fn finish(self) -> IamPolicy {
        IamPolicy { is_partial: self.is_full() || self.policy.is_partial, ..self.policy }
    }

    pub(super) fn add(&mut self, statement: Statement) {
        let Statement { actions, resources, principals, .. } = &statement;
        self.patterns += 1 + actions.len() + resources.len() + principals.len();
        if !self.is_full() {
            self.policy.statements.push(statement);
        }
    }

    pub(super) fn role(&mut self, role: Resource<'a>) {
        self.each(&role.get("Policies"), |it, policy| it.document(&policy.get("PolicyDocument")));
        self.each(&role.get("ManagedPolicyArns"), Self::managed);
    }

    /// The role that SAM generates: the function's `Policies`, and a grant for each destination with a `Type`.
    pub(super) fn sam_role(&mut self, function: Resource<'a>) {
        self.each(&function.get("Policies"), |reader, policy| {
            if !policy.is_map() {
                reader.managed(policy);
            } else if policy.get("Statement").may_be_set() {
                reader.document(policy);
            } else {
                reader.policy_template(policy);
            }
        });
        let mut destinations = function.select("DeadLetterQueue");
        destinations.extend(function.select("EventInvokeConfig.DestinationConfig.*"));
        destinations.extend(function.select("Events.*.Properties.DestinationConfig.OnFailure"));
        for destination in destinations {
            let actions = match destination.get("Type").text().as_deref() {
                None => continue,
                Some("SQS") => "sqs:SendMessage",
                Some("SNS") => "sns:Publish",
                Some("S3" | "S3Bucket") => "s3:PutObject s3:ListBucket",
                Some("Lambda") => "lambda:InvokeFunction",
                Some("EventBridge") => "events:PutEvents",
                Some(_) => "*",
            };
            let arns = destination.get("Destination").or(|| destination.get("TargetArn"));
            for arn in arns.alternatives().iter().filter_map(Property::text) {
                self.add(allow(actions, &format!("{arn}*"), destination.span()));
            }
        }
    }

    /// A policy resource that names `holder`.
    pub(super) fn attached(&mut self, policy: Resource<'a>, holder: Resource<'a>) {
        let first = self.policy.statements.len();
        self.document(&policy.get("PolicyDocument"));
        // Another application may hold something of the same name.
        if policy.doubt_beside(holder).is_some()
            || policy.identity().deployment != self.holder.deployment
        {
            self.narrow_from(first);
        }
    }

    pub(super) fn document(&mut self, document: &Property<'a>) {
        self.each(&document.json().get("Statement"), |reader, written| {
            match written.is_map() && written.get("Effect").settled().is_some() {
                true => reader.add(statement(written)),
                false => reader.policy.is_partial = true,
            }
        });
    }

    /// Reads each item that a list may have. A denial that some deployment lacks is no sure one.
    fn each(&mut self, list: &Property<'a>, read: impl Fn(&mut Self, &Property<'a>)) {
        let first = self.policy.statements.len();
        for item in list.items() {
            if !self.is_full() {
                read(self, &item);
            }
        }
        if list.has_alternatives() {
            self.narrow_from(first);
        }
    }

    fn narrow_from(&mut self, first: usize) {
        self.policy.statements[first..].iter_mut().for_each(|it| it.is_narrowed = true);
    }

    fn managed(&mut self, policy: &Property<'a>) {
        let name = policy.text().unwrap_or_default();
        if let Some(declared) = self.catalog.find(Named::Policy, &name, &self.holder) {
            return self.document(&declared.get("PolicyDocument"));
        }
        let is_of_aws = !name.starts_with("arn:") || name.contains(":aws:policy/");
        match MANAGED_POLICIES.iter().find(|(end, _)| is_of_aws && name.ends_with(end)) {
            Some((_, actions)) => self.add(allow(actions, "*", policy.span())),
            None => self.policy.is_partial = true,
        }
    }

    fn policy_template(&mut self, policy: &Property<'a>) {
        let templates = policy.members();
        self.policy.is_partial |= templates.is_empty();
        for template in templates {
            let row = POLICY_TEMPLATES.iter().find(|(name, ..)| **name == *template.key);
            let Some((_, actions, service, resource)) = row else { continue };
            for name in template.value.select("*").iter().filter_map(Property::text) {
                let arn = policy.scope.arn(service, &resource.replace("{}", &name));
                self.add(allow(actions, &arn, &template.key_span));
            }
        }
    }
}

fn statement(written: &Property<'_>) -> Statement {
    let mut is_narrowed = written.get("Condition").may_be_set();
    let mut texts = |key: &str| {
        let (listed, mut texts) = (written.get(key), Vec::new());
        listed.visit_texts(key, &mut |_, text| texts.push(text.to_owned()));
        is_narrowed |= listed.has_alternatives();
        // A queue's policy may leave out the resource, which is then the queue.
        if texts.is_empty() && (key == "Resource" || written.get(&format!("Not{key}")).may_be_set())
        {
            is_narrowed = true;
            texts.push("*".to_owned());
        }
        texts
    };
    let (actions, resources, principals) = (texts("Action"), texts("Resource"), texts("Principal"));
    let (denies, span) = (written.get("Effect").is("Deny"), written.span().clone());
    Statement { denies, actions, resources, principals, is_narrowed, span }
}
