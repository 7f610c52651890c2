//! Every resource that a link can lead to, by the name that it has once deployed.

use foldhash::HashMap;
use ninefold_model::{FunctionId, FunctionName, Identity, QueueId, WorkflowId, name_in_arn};

use crate::evaluate::{Names, Resource};

/// The kinds of resource that are looked up, each with names of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Named {
    Api,
    ApiDestination,
    BatchJob,
    Bucket,
    Bus,
    Function,
    GlueJob,
    Key,
    KeyAlias,
    Layer,
    Policy,
    Queue,
    Role,
    Stream,
    Table,
    Topic,
    Workflow,
}

impl Named {
    pub(crate) fn of(kind: &str) -> Option<Self> {
        Some(match kind.strip_prefix("AWS::")? {
            "ApiGatewayV2::Api" | "Serverless::WebSocketApi" => Self::Api,
            "Batch::JobDefinition" => Self::BatchJob,
            "DynamoDB::Table" | "DynamoDB::GlobalTable" => Self::Table,
            "Events::ApiDestination" => Self::ApiDestination,
            "Events::EventBus" => Self::Bus,
            "Glue::Job" => Self::GlueJob,
            "IAM::ManagedPolicy" => Self::Policy,
            "IAM::Role" => Self::Role,
            "KMS::Alias" => Self::KeyAlias,
            "KMS::Key" => Self::Key,
            "Kinesis::Stream" => Self::Stream,
            "Lambda::Function" | "Serverless::Function" => Self::Function,
            "Lambda::LayerVersion" | "Serverless::LayerVersion" => Self::Layer,
            "S3::Bucket" => Self::Bucket,
            "SNS::Topic" => Self::Topic,
            "SQS::Queue" => Self::Queue,
            "StepFunctions::StateMachine" | "Serverless::StateMachine" => Self::Workflow,
            _ => return None,
        })
    }

    /// Jobs are numbered among the functions.
    fn list(self) -> Self {
        if matches!(self, Self::BatchJob | Self::GlueJob) { Self::Function } else { self }
    }

    pub(crate) fn name_in(self, reference: &str) -> &str {
        match self {
            Self::Function => FunctionName::parse(reference).name,
            // In IAM a path comes before the name.
            Self::Role | Self::Policy => reference.rsplit('/').next().unwrap_or(reference),
            Self::KeyAlias => reference.find("alias/").map_or(reference, |at| &reference[at..]),
            _ => name_in_arn(reference),
        }
    }
}

pub(crate) struct Catalog<'a> {
    lists: HashMap<Named, Vec<Resource<'a>>>,
    /// Positions in `lists`, which are also the model's ids.
    names: HashMap<Named, Names<usize>>,
}

impl<'a> Catalog<'a> {
    pub(crate) fn of(resources: &[Resource<'a>]) -> Self {
        let mut catalog = Self { lists: HashMap::default(), names: HashMap::default() };
        for &resource in resources {
            let Some(kind) = Named::of(resource.kind) else { continue };
            let list = catalog.lists.entry(kind.list()).or_default();
            let names = catalog.names.entry(kind).or_default();
            names.insert(&resource.deployed_name(), list.len(), &resource.identity());
            list.push(resource);
        }
        catalog
    }

    /// In the order of the model's ids.
    pub(crate) fn all(&self, kind: Named) -> &[Resource<'a>] {
        self.lists.get(&kind.list()).map_or(&[], Vec::as_slice)
    }

    /// `reference` is a name, an ARN or a queue URL.
    pub(crate) fn position(&self, kind: Named, reference: &str, from: &Identity) -> Option<usize> {
        self.names.get(&kind)?.find(kind.name_in(reference.trim()), from)
    }

    pub(crate) fn position_of(&self, kind: Named, resource: Resource<'_>) -> Option<usize> {
        self.all(kind).binary_search_by_key(&resource.declaration(), |it| it.declaration()).ok()
    }

    pub(crate) fn find(
        &self,
        kind: Named,
        reference: &str,
        from: &Identity,
    ) -> Option<Resource<'a>> {
        self.position(kind, reference, from).map(|at| self.all(kind)[at])
    }

    pub(crate) fn function(&self, reference: &str, from: &Identity) -> Option<FunctionId> {
        self.position(Named::Function, reference, from).map(FunctionId)
    }

    pub(crate) fn workflow(&self, reference: &str, from: &Identity) -> Option<WorkflowId> {
        self.position(Named::Workflow, reference, from).map(WorkflowId)
    }

    pub(crate) fn queue(&self, reference: &str, from: &Identity) -> Option<QueueId> {
        self.position(Named::Queue, reference, from).map(QueueId)
    }
}
