//! What the infrastructure says of the queue, topic, table or workflow that a call names.

use foldhash::HashSet;

use crate::{AddressKind, App, Directory, Given, Identity, Inboxes, name_in_arn};

pub(crate) struct Stores<'a> {
    inboxes: Inboxes<'a>,
    table_keys: Directory<&'a [String]>,
    is_express: Directory<bool>,
    unwatched_buckets: HashSet<&'a str>,
}

impl<'a> Stores<'a> {
    pub(crate) fn of(app: &'a App) -> Self {
        let mut stores = Self {
            inboxes: Inboxes::of(app),
            table_keys: Directory::default(),
            is_express: Directory::default(),
            unwatched_buckets: app.buckets.iter().map(String::as_str).collect(),
        };
        let sources = app.subscriptions.iter().map(|subscription| &subscription.feed.source);
        for bucket in sources.filter(|source| source.kind == AddressKind::Bucket) {
            stores.unwatched_buckets.remove(bucket.name.as_str());
        }
        for table in &app.tables {
            stores.table_keys.insert(&table.deployed_name, &table.keys, &table.identity);
        }
        for workflow in &app.workflows {
            stores.is_express.insert(&workflow.deployed_name, workflow.express, &workflow.identity);
        }
        stores
    }

    /// `None` if that can't be told.
    pub(super) fn is_fifo(
        &self,
        service: &str,
        resource: Option<&str>,
        from: &Identity,
    ) -> Option<bool> {
        let resource = resource?;
        match self.inboxes.find(service, resource, from).map(|inbox| &inbox.is_fifo) {
            Some(Given::Unset) => Some(false),
            Some(given) => given.value().copied(),
            // AWS requires the suffix, so a name that is settled tells.
            None => (!resource.ends_with('}')).then(|| resource.ends_with(".fifo")),
        }
    }

    pub(super) fn table_keys(
        &self,
        resource: Option<&str>,
        from: &Identity,
    ) -> Option<&'a [String]> {
        self.table_keys.find(name_in_arn(resource?), from)
    }

    pub(super) fn is_unwatched_bucket(&self, resource: Option<&str>) -> bool {
        resource.is_some_and(|name| self.unwatched_buckets.contains(name))
    }

    pub(super) fn is_express(&self, resource: Option<&str>, from: &Identity) -> bool {
        resource.and_then(|name| self.is_express.find(name_in_arn(name), from)) == Some(true)
    }
}
