//! A fresh server of each kind, and one type for a store on any of them.

use std::path::PathBuf;
use std::sync::Arc;

use aws_sdk_dynamodb::config::retry::RetryConfig;
use aws_sdk_dynamodb::config::{BehaviorVersion, Credentials, Region};
use aws_sdk_dynamodb::types::{AttributeDefinition, BillingMode, KeySchemaElement, KeyType};
use ninefold_idempotency::store::{
    Claimed, DynamoDb, Outcome, Parameters, Postgres, PostgresClient, Redis, Request, Sqlite,
    Store, StoreError,
};
use ninefold_idempotency::{Idempotency, IdempotencyBuilder};
use ninefold_test_servers::{Proxy, Server};
use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use tokio_postgres::{Client, NoTls, Row};

use crate::{cache, ms, seconds};

pub(crate) const TABLE: &str = "idempotency";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Address {
    Sqlite(PathBuf),
    Redis(u16),
    Postgres(u16),
    DynamoDb(u16),
}

pub(crate) struct Backend {
    pub(crate) address: Address,
    pub(crate) folder: TempDir,
    server: Option<Server>,
}

impl Backend {
    fn on(server: Server, address_of: fn(u16) -> Address) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { address: address_of(server.port), folder, server: Some(server) }
    }

    pub(crate) async fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { address: Address::Sqlite(folder.path().join("records.db")), folder, server: None }
    }

    pub(crate) async fn redis() -> Self {
        Self::on(Server::redis(cache()), Address::Redis)
    }

    pub(crate) async fn postgres() -> Self {
        let backend = Self::on(Server::postgres(cache()), Address::Postgres);
        Postgres::new(postgres_client(backend.port()).await.unwrap()).create_table().await.unwrap();
        backend
    }

    pub(crate) async fn dynalite() -> Self {
        Self::with_table(Server::dynalite(cache())).await
    }

    pub(crate) async fn dynoxide() -> Self {
        Self::with_table(Server::dynoxide(cache())).await
    }

    async fn with_table(server: Server) -> Self {
        let backend = Self::on(server, Address::DynamoDb);
        create_table(&dynamodb_client(backend.port()), TABLE, &["id"]).await;
        backend
    }

    pub(crate) fn port(&self) -> u16 {
        self.server.as_ref().unwrap().port
    }

    /// A store that reaches the server through a proxy.
    pub(crate) async fn proxied(&self) -> (Proxy, AnyStore) {
        let (proxy, mut address) = (Proxy::to(self.port()), self.address.clone());
        if let Address::Redis(port) | Address::Postgres(port) | Address::DynamoDb(port) =
            &mut address
        {
            *port = proxy.port;
        }
        (proxy, address.connect().await)
    }

    pub(crate) async fn builder(&self) -> IdempotencyBuilder<AnyStore> {
        unhurried(self.address.connect().await)
    }
}

/// A busy machine must not look like a store that is down.
pub(crate) fn unhurried<S>(store: S) -> IdempotencyBuilder<S> {
    Idempotency::builder(store, "charge").store_timeout(seconds(60))
}

pub(crate) async fn redis_client(port: u16) -> ConnectionManager {
    let client = redis::Client::open(("127.0.0.1", port)).unwrap();
    let config = ConnectionManagerConfig::new()
        .set_response_timeout(None)
        .set_connection_timeout(None)
        .set_number_of_retries(0);
    ConnectionManager::new_with_config(client, config).await.unwrap()
}

pub(crate) async fn postgres_client(port: u16) -> Result<Client, tokio_postgres::Error> {
    let settings = format!("host=127.0.0.1 port={port} user=postgres");
    let (client, connection) = tokio_postgres::connect(&settings, NoTls).await?;
    tokio::spawn(connection);
    Ok(client)
}

pub(crate) fn dynamodb_client(port: u16) -> aws_sdk_dynamodb::Client {
    let config = aws_sdk_dynamodb::Config::builder()
        .behavior_version(BehaviorVersion::latest())
        .endpoint_url(format!("http://127.0.0.1:{port}"))
        .region(Region::from_static("us-east-1"))
        .credentials_provider(Credentials::new("dummy", "dummy", None, None, "test"))
        .retry_config(RetryConfig::standard().with_max_attempts(3).with_initial_backoff(ms(10)))
        .http_client(aws_smithy_http_client::Builder::new().build_http());
    aws_sdk_dynamodb::Client::from_conf(config.build())
}

pub(crate) async fn create_table(client: &aws_sdk_dynamodb::Client, name: &str, keys: &[&str]) {
    let mut create =
        client.create_table().table_name(name).billing_mode(BillingMode::PayPerRequest);
    for (&key, kind) in keys.iter().zip([KeyType::Hash, KeyType::Range]) {
        let definition =
            AttributeDefinition::builder().attribute_name(key).attribute_type("S".into());
        let element = KeySchemaElement::builder().attribute_name(key).key_type(kind);
        create = create.attribute_definitions(definition.build().unwrap());
        create = create.key_schema(element.build().unwrap());
    }
    create.send().await.unwrap();
    for _ in 0..500 {
        if client.scan().table_name(name).send().await.is_ok() {
            return;
        }
        tokio::time::sleep(ms(10)).await;
    }
    panic!("{name} did not become active");
}

/// A pool of one connection.
pub(crate) struct Reconnecting {
    port: u16,
    client: tokio::sync::Mutex<Arc<Client>>,
}

impl PostgresClient for Reconnecting {
    async fn rows(&self, sql: &str, values: &Parameters<'_>) -> Result<Vec<Row>, StoreError> {
        let mut slot = self.client.lock().await;
        if slot.is_closed() {
            *slot = Arc::new(postgres_client(self.port).await?);
        }
        let client = Arc::clone(&slot);
        drop(slot);
        client.rows(sql, values).await
    }
}

#[derive(Clone)]
pub(crate) enum AnyStore {
    Sqlite(Sqlite),
    Redis(Redis<ConnectionManager>),
    Postgres(Postgres<Reconnecting>),
    DynamoDb(DynamoDb),
}

impl Address {
    pub(crate) async fn connect(&self) -> AnyStore {
        match *self {
            Self::Sqlite(ref path) => AnyStore::Sqlite(Sqlite::open(path).unwrap()),
            Self::Redis(port) => AnyStore::Redis(Redis::new(redis_client(port).await)),
            Self::Postgres(port) => {
                let client = Arc::new(postgres_client(port).await.unwrap()).into();
                AnyStore::Postgres(Postgres::new(Reconnecting { port, client }))
            }
            Self::DynamoDb(port) => AnyStore::DynamoDb(DynamoDb::new(dynamodb_client(port), TABLE)),
        }
    }
}

macro_rules! forward {
    ($($method:ident($($name:ident: $kind:ty),*) -> $answer:ty;)+) => {
        $(async fn $method(&self, $($name: $kind),*) -> Result<$answer, StoreError> {
            match self {
                Self::Sqlite(store) => Box::pin(store.$method($($name),*)).await,
                Self::Redis(store) => Box::pin(store.$method($($name),*)).await,
                Self::Postgres(store) => Box::pin(store.$method($($name),*)).await,
                Self::DynamoDb(store) => Box::pin(store.$method($($name),*)).await,
            }
        })+
    };
}

impl Store for AnyStore {
    forward! {
        claim(request: Request<'_>) -> Claimed;
        renew(request: Request<'_>) -> bool;
        complete(request: Request<'_>, outcome: &Outcome) -> bool;
        release(request: Request<'_>) -> ();
        forget(id: &str) -> ();
        sweep() -> u64;
    }
}
