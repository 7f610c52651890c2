//! Records in a DynamoDB table, which Powertools can share. Leases run on the clients' clocks.

mod item;

use std::sync::Arc;

use aws_sdk_dynamodb::Client;
use aws_sdk_dynamodb::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_dynamodb::operation::put_item::PutItemError;
use aws_sdk_dynamodb::types::ReturnValuesOnConditionCheckFailure;
use ninefold_retry::Failure;

pub use self::item::Attributes;
use self::item::{
    COMPLETED, IN_PROGRESS, Item, NOT_STORED, data_of, expiry, number, number_in, roomy, text,
};
use super::{
    Claimed, Dialect, FORMAT, Outcome, Record, Request, Store, StoreError, millis, unix_millis,
};

// AND binds more tightly than OR. Nested brackets take some emulators milliseconds to parse.
const IS_FREE: &str = "attribute_not_exists(#k) OR #e <= :now";
const IS_FREE_OR_ABANDONED: &str = "attribute_not_exists(#k) OR #e <= :now \
    OR #s = :open AND #l <= :millis AND (attribute_not_exists(#v) OR #v = :payload) \
    AND (attribute_not_exists(ninefold_format) OR ninefold_format = :format)";
const IS_HELD: &str = "ninefold_owner = :owner AND #s = :open";

/// What a claim may write over.
enum Replacing {
    Expired,
    /// And a claim whose lease has ended.
    Abandoned,
}

enum Put {
    Written,
    /// With the item that is in the way, unless it has gone since.
    Refused(Option<Item>),
}

/// Records in a table whose partition key is the string `id`. Turn on its time to live, on `expiration`.
///
/// It needs `PutItem`, `UpdateItem`, `DeleteItem` and `GetItem`, and `Scan` only for [`Store::sweep`].
/// Conditions hold within one Region, so a global table does not stop a duplicate in another.
#[derive(Clone, Debug)]
pub struct DynamoDb {
    client: Client,
    table: Arc<str>,
    names: Arc<Attributes>,
    dialect: Dialect,
}

impl DynamoDb {
    pub fn new(client: Client, table: &str) -> Self {
        Self { client, table: table.into(), names: Arc::default(), dialect: Dialect::Native }
    }

    /// Hashes keys and payloads, and keeps results, as an edition of Powertools does, so that the two share keys.
    #[must_use]
    pub fn with_dialect(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }
    }

    /// For a table with other names, or with a sort key.
    #[must_use]
    pub fn with_attributes(self, names: Attributes) -> Self {
        Self { names: Arc::new(names), ..self }
    }

    fn error_of<E>(&self, error: SdkError<E>) -> StoreError
    where
        E: ProvideErrorMetadata + std::error::Error + Send + Sync + 'static,
    {
        let mut failure = match &error {
            SdkError::ServiceError(refusal) => {
                Failure::of_aws(error.code().unwrap_or_default(), refusal.raw().status().as_u16())
            }
            SdkError::ConstructionFailure(_) => Failure::PERMANENT,
            _ => Failure::TRANSIENT,
        };
        // One layer retries: the SDK, unless it was told not to.
        failure.already_retried =
            self.client.config().retry_config().is_none_or(|it| it.has_retry());
        let mut error = StoreError::transient(error);
        error.failure = failure;
        error
    }

    /// Whether a write's condition held.
    fn was_applied<T, E>(&self, reply: Result<T, SdkError<E>>) -> Result<bool, StoreError>
    where
        E: ProvideErrorMetadata + std::error::Error + Send + Sync + 'static,
    {
        match reply {
            Ok(_) => Ok(true),
            Err(error) if error.code() == Some("ConditionalCheckFailedException") => Ok(false),
            Err(error) => Err(self.error_of(error)),
        }
    }

    /// Writes a record in progress.
    async fn put(&self, request: Request<'_>, replacing: Replacing) -> Result<Put, StoreError> {
        let (names, now) = (&*self.names, unix_millis());
        let mut put = (self.client.put_item().table_name(&*self.table))
            .set_item(Some(names.claim_of(request, now)))
            .condition_expression(IS_FREE)
            .expression_attribute_names("#k", &names.key)
            .expression_attribute_names("#e", &names.expiration)
            .expression_attribute_values(":now", number(now / 1_000))
            .return_values_on_condition_check_failure(ReturnValuesOnConditionCheckFailure::AllOld);
        if let Replacing::Abandoned = replacing {
            put = put
                .condition_expression(IS_FREE_OR_ABANDONED)
                .expression_attribute_names("#s", &names.status)
                .expression_attribute_names("#l", &names.in_progress_expiration)
                .expression_attribute_names("#v", &names.validation)
                .expression_attribute_values(":open", text(IN_PROGRESS))
                .expression_attribute_values(":millis", number(now))
                .expression_attribute_values(":payload", text(request.fingerprint))
                .expression_attribute_values(":format", number(FORMAT));
        }
        let Err(error) = Box::pin(put.send()).await else { return Ok(Put::Written) };
        if !error
            .as_service_error()
            .is_some_and(PutItemError::is_conditional_check_failed_exception)
        {
            return Err(self.error_of(error));
        }
        // DynamoDB sends the item with its refusal, and some emulators do not.
        Ok(Put::Refused(match error.into_service_error() {
            PutItemError::ConditionalCheckFailedException(refusal) if refusal.item.is_some() => {
                refusal.item
            }
            _ => Box::pin(self.read(request.id)).await?,
        }))
    }

    async fn read(&self, id: &str) -> Result<Option<Item>, StoreError> {
        let get = self.client.get_item().table_name(&*self.table).consistent_read(true);
        let reply = get.set_key(Some(self.names.key_of(id))).send().await;
        Ok(reply.map_err(|error| self.error_of(error))?.item)
    }
}

fn held_by(request: Request<'_>) -> Option<Item> {
    Some(roomy([(":owner", text(request.owner)), (":open", text(IN_PROGRESS))]))
}

// The SDK's futures are large, and boxing them keeps the callers' futures small.
impl Store for DynamoDb {
    async fn claim(&self, request: Request<'_>) -> Result<Claimed, StoreError> {
        let names = &*self.names;
        // A takeover's condition would double the size of every claim, and few need it.
        let mut put = self.put(request, Replacing::Expired).await?;
        if let Put::Refused(Some(item)) = &put
            && request.lease.is_some()
            && names.has_lapsed(item, unix_millis())
        {
            put = self.put(request, Replacing::Abandoned).await?;
        }
        let Put::Refused(item) = put else { return Ok(Claimed::Yours) };
        // Its own, from a request whose reply was lost. A put that came late would cut the lease short.
        if item.as_ref().is_some_and(|item| names.is_held_by(item, request.owner)) {
            let is_held = Box::pin(self.renew(request)).await?;
            return Ok(if is_held { Claimed::Yours } else { Claimed::Taken(Record::CONTENDED) });
        }
        let record = item.map(|item| names.record_of(item, self.dialect)).transpose()?;
        Ok(Claimed::Taken(record.unwrap_or(Record::CONTENDED)))
    }

    async fn renew(&self, request: Request<'_>) -> Result<bool, StoreError> {
        let (names, now) = (&*self.names, unix_millis());
        let update = (self.client.update_item().table_name(&*self.table))
            .set_key(Some(names.key_of(request.id)))
            .expression_attribute_names("#s", &names.status)
            .expression_attribute_names("#e", &names.expiration)
            .expression_attribute_names("#l", &names.in_progress_expiration)
            .set_expression_attribute_values(held_by(request))
            .expression_attribute_values(":expiry", number(expiry(now, request.lifetime())));
        // A request holds the time when it was made, so one that comes late must not move the end back.
        let (update, end_name, end) = match request.lease.map(|lease| now + millis(lease)) {
            Some(end) => {
                let update = update
                    .update_expression("SET #e = :expiry, #l = :lease")
                    .condition_expression(format!("{IS_HELD} AND #l <= :lease"))
                    .expression_attribute_values(":lease", number(end));
                (update, &names.in_progress_expiration, end)
            }
            None => {
                let update = update
                    .update_expression("SET #e = :expiry REMOVE #l")
                    .condition_expression(format!("{IS_HELD} AND #e <= :expiry"));
                (update, &names.expiration, expiry(now, request.lifetime()))
            }
        };
        if self.was_applied(Box::pin(update.send()).await)? {
            return Ok(true);
        }
        Ok(Box::pin(self.read(request.id)).await?.is_some_and(|item| {
            names.is_held_by(&item, request.owner) && number_in(&item, end_name) >= Some(end)
        }))
    }

    async fn complete(&self, request: Request<'_>, outcome: &Outcome) -> Result<bool, StoreError> {
        let names = &*self.names;
        let (name, value) = match outcome {
            Outcome::Result(json) => (&*names.data, data_of(json, self.dialect)?),
            Outcome::NotStored(reason) => (NOT_STORED, text(reason)),
        };
        let update = (self.client.update_item().table_name(&*self.table))
            .set_key(Some(names.key_of(request.id)))
            .update_expression("SET #s = :done, #e = :expiry, #o = :outcome")
            // A stale Powertools worker can complete a record and leave its owner, so the outcome is compared.
            .condition_expression("ninefold_owner = :owner AND (#s = :open OR #o = :outcome)")
            .expression_attribute_names("#s", &names.status)
            .expression_attribute_names("#e", &names.expiration)
            .expression_attribute_names("#o", name)
            .set_expression_attribute_values(held_by(request))
            .expression_attribute_values(":done", text(COMPLETED))
            .expression_attribute_values(
                ":expiry",
                number(expiry(unix_millis(), request.retention)),
            )
            .expression_attribute_values(":outcome", value);
        self.was_applied(Box::pin(update.send()).await)
    }

    async fn release(&self, request: Request<'_>) -> Result<(), StoreError> {
        let delete = (self.client.delete_item().table_name(&*self.table))
            .set_key(Some(self.names.key_of(request.id)))
            .condition_expression(IS_HELD)
            .expression_attribute_names("#s", &self.names.status)
            .set_expression_attribute_values(held_by(request));
        self.was_applied(Box::pin(delete.send()).await).map(drop)
    }

    async fn forget(&self, id: &str) -> Result<(), StoreError> {
        let delete = self.client.delete_item().table_name(&*self.table);
        self.was_applied(Box::pin(delete.set_key(Some(self.names.key_of(id))).send()).await)
            .map(drop)
    }

    /// Scans the table, and deletes only this library's records. With a time to live, it is never needed.
    async fn sweep(&self) -> Result<u64, StoreError> {
        const HAS_EXPIRED: &str = "#e <= :now AND attribute_exists(ninefold_format)";
        let (names, now) = (&*self.names, number(unix_millis() / 1_000));
        let is_key = |name: &String| {
            *name == names.key || names.sort_key.as_ref().is_some_and(|(sort, _)| name == sort)
        };
        let scan = (self.client.scan().table_name(&*self.table))
            .filter_expression(HAS_EXPIRED)
            .expression_attribute_names("#e", &names.expiration)
            .expression_attribute_values(":now", now.clone());
        let (mut items, mut total) = (scan.into_paginator().items().send(), 0);
        while let Some(mut item) = items.try_next().await.map_err(|error| self.error_of(error))? {
            item.retain(|name, _| is_key(name));
            // It may have been claimed anew since the scan.
            let delete = (self.client.delete_item().table_name(&*self.table).set_key(Some(item)))
                .condition_expression(HAS_EXPIRED)
                .expression_attribute_names("#e", &names.expiration)
                .expression_attribute_values(":now", now.clone());
            total += u64::from(self.was_applied(Box::pin(delete.send()).await)?);
        }
        Ok(total)
    }

    fn dialect(&self) -> Dialect {
        self.dialect
    }
}
