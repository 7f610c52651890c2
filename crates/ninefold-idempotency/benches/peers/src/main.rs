//! A first call and a replay, beside Powertools for Python and the `idempotent` crate on the same servers.
//!
//! Each library has a key for each caller, checks the payload and stores a small result as JSON.
//! Arguments such as `redis dynoxide` choose among the stores.

use std::cell::Cell;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::pin::Pin;
use std::process::Stdio;
use std::rc::Rc;
use std::time::{Duration, Instant};

use aws_sdk_dynamodb::config::{BehaviorVersion, Credentials, Region};
use aws_sdk_dynamodb::types::{
    AttributeDefinition, AttributeValue, BillingMode, KeySchemaElement, KeyType,
};
use cpu_time::ProcessTime;
use idempotent::{ExecutionOutcome, IdempotencyKey, IdempotencyStore};
use ninefold_idempotency::store::{DynamoDb, Memory, Postgres, Redis, Sqlite};
use ninefold_idempotency::{Idempotency, Key, Store};
use ninefold_test_servers::{Server, install, isolate};
use serde::{Deserialize, Serialize};

const STORES: [&str; 6] = ["memory", "redis", "dynoxide", "dynalite", "postgres", "sqlite"];
const ROUNDS: usize = 15;
const ORDER: Order = Order { item: "a kettle", quantity: 2, cents: 1_250 };

#[derive(Serialize)]
struct Order {
    item: &'static str,
    quantity: u32,
    cents: u32,
}

#[derive(Serialize, Deserialize)]
struct Receipt {
    id: String,
    cents: u32,
}

/// The CPU and wall seconds of so many first calls, and then of their replays.
type Seconds = [f64; 4];
type Contender = Box<dyn FnMut(usize) -> Pin<Box<dyn Future<Output = Seconds>>>>;

fn charge(runs: &Cell<usize>) -> Receipt {
    runs.set(runs.get() + 1);
    Receipt { id: "receipt-0001".to_owned(), cents: 1_250 }
}

/// `call` takes the key, the count of the work's runs, and whether the key is new.
fn in_rust(call: impl AsyncFn(&str, &Cell<usize>, bool) -> Receipt + 'static) -> Contender {
    let call = Rc::new(call);
    Box::new(move |count| {
        let call = Rc::clone(&call);
        Box::pin(async move {
            let keys: Vec<_> = (0..count).map(|_| IdempotencyKey::default().to_string()).collect();
            let (runs, mut seconds) = (Cell::new(0), [0.0; 4]);
            for (pass, is_first) in seconds.chunks_mut(2).zip([true, false]) {
                let (cpu, wall) = (ProcessTime::now(), Instant::now());
                for key in &keys {
                    assert_eq!(call(key, &runs, is_first).await.cents, 1_250);
                }
                pass.copy_from_slice(&[cpu.elapsed(), wall.elapsed()].map(|it| it.as_secs_f64()));
                assert_eq!(runs.get(), count);
            }
            seconds
        })
    })
}

fn ninefold(store: impl Store + 'static) -> Contender {
    let charges = Idempotency::new(store, "charge");
    in_rust(async move |key, runs, _| {
        let work = async |_| Ok::<_, ()>(charge(runs));
        charges.run(Key::new("acme", key), &ORDER, work).await.unwrap()
    })
}

fn idempotent(store: impl IdempotencyStore + 'static) -> Contender {
    in_rust(async move |key, runs, _| {
        let key = IdempotencyKey::new(["acme-", key].concat()).unwrap();
        let payload = serde_json::to_vec(&ORDER).unwrap();
        let claim = store.claim(&key, Duration::from_secs(30)).fingerprint("charge", &payload);
        let work = |_| async { Ok(charge(runs)) };
        match claim.json().execute_or_replay(Duration::from_hours(24), work).await.unwrap() {
            ExecutionOutcome::Executed(receipt) | ExecutionOutcome::Replayed(receipt) => receipt,
            _ => panic!("no result"),
        }
    })
}

fn powertools(cache: &Path, kind: &str, port: u16) -> Contender {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut command = isolate(install::python(cache, &here.join("../../tests/powertools")), port);
    command.arg(here.join("measure.py")).args([kind, &port.to_string()]);
    let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
    Box::new(move |count| {
        // It is far slower, and needs fewer calls for the same precision.
        let fewer = count.div_ceil(4);
        writeln!(process.stdin.as_mut().unwrap(), "{fewer}").unwrap();
        let line = lines.next().unwrap().unwrap();
        let scaled = |word: &str| word.parse::<f64>().unwrap() * count as f64 / fewer as f64;
        let seconds: Vec<_> = line.split(' ').map(scaled).collect();
        Box::pin(async move { seconds.try_into().unwrap() })
    })
}

/// The contenders take turns, so that other load on the machine falls on them alike.
async fn compare<const N: usize>(
    store: &str,
    count: usize,
    mut contenders: [(&str, Contender); N],
) {
    let mut rounds = [const { Vec::new() }; N];
    for _ in 0..ROUNDS {
        for ((_, contender), rounds) in contenders.iter_mut().zip(&mut rounds) {
            rounds.push(contender(count).await);
        }
    }
    for ((name, _), mut rounds) in contenders.into_iter().zip(rounds) {
        let medians = [0, 2, 1, 3].map(|column| {
            rounds.sort_by(|a, b| a[column].total_cmp(&b[column]));
            format!("{:.2}", rounds[ROUNDS / 2][column] * 1e6 / count as f64)
        });
        println!("| {store} | {name} | {} |", medians.join(" | "));
    }
}

/// The floor for any library on this client: two of its smallest requests for a first call, and one for a replay.
fn bare(request: impl AsyncFn() + 'static) -> Contender {
    let calls = Cell::new(0);
    in_rust(async move |_, runs, is_first| {
        request().await;
        if is_first {
            request().await;
        }
        charge(if is_first { runs } else { &calls })
    })
}

async fn dynamodb(port: u16) -> aws_sdk_dynamodb::Client {
    let config = aws_sdk_dynamodb::Config::builder()
        .behavior_version(BehaviorVersion::latest())
        .endpoint_url(format!("http://127.0.0.1:{port}"))
        .region(Region::from_static("us-east-1"))
        .credentials_provider(Credentials::new("dummy", "dummy", None, None, "benchmark"))
        .http_client(aws_smithy_http_client::Builder::new().build_http());
    let client = aws_sdk_dynamodb::Client::from_conf(config.build());
    let id = AttributeDefinition::builder().attribute_name("id").attribute_type("S".into());
    let key = KeySchemaElement::builder().attribute_name("id").key_type(KeyType::Hash);
    let create = (client.create_table().table_name("idempotency"))
        .billing_mode(BillingMode::PayPerRequest)
        .attribute_definitions(id.build().unwrap())
        .key_schema(key.build().unwrap());
    create.send().await.unwrap();
    tokio::time::sleep(Duration::from_millis(500)).await;
    client
}

async fn in_memory() {
    let theirs = idempotent::memory::MemoryStore::builder().try_build().unwrap();
    let contenders = [("ninefold", ninefold(Memory::new())), ("idempotent", idempotent(theirs))];
    compare("Memory", 10_000, contenders).await;
}

async fn on_redis(cache: &Path) {
    let server = Server::redis(cache);
    let client = redis::Client::open(("127.0.0.1", server.port)).unwrap();
    let connection = client.get_connection_manager().await.unwrap();
    let theirs = idempotent::valkey::ValkeyStore::with_client(client).prefix("peer");
    let store = Redis::new(connection.clone());
    let ping = async move || redis::cmd("PING").exec_async(&mut connection.clone()).await.unwrap();
    let contenders = [
        ("ninefold", ninefold(store)),
        ("idempotent", idempotent(theirs.try_build().await.unwrap())),
        ("Bare requests", bare(ping)),
        ("Powertools", powertools(cache, "redis", server.port)),
    ];
    compare("Redis", 1_000, contenders).await;
}

async fn on_dynamodb(cache: &Path, name: &str, server: Server) {
    let client = dynamodb(server.port).await;
    let store = DynamoDb::new(client.clone(), "idempotency");
    // The least that any claim needs: a key, a state, an end, the payload's hash, an owner, and a condition.
    let put = async move || {
        let text = |text: &str| AttributeValue::S(text.to_owned());
        (client.put_item().table_name("idempotency"))
            .item("id", text("bare"))
            .item("status", text("INPROGRESS"))
            .item("expiration", AttributeValue::N("0".to_owned()))
            .item("validation", text("hash"))
            .item("owner", text("me"))
            .condition_expression("attribute_not_exists(id) OR expiration < :now")
            .expression_attribute_values(":now", AttributeValue::N("1".to_owned()))
            .send()
            .await
            .unwrap();
    };
    let contenders = [
        ("ninefold", ninefold(store)),
        ("Bare requests", bare(put)),
        ("Powertools", powertools(cache, "dynamodb", server.port)),
    ];
    compare(name, 200, contenders).await;
}

async fn on_postgres(cache: &Path) {
    let server = Server::postgres(cache);
    let settings = format!("host=127.0.0.1 port={} user=postgres", server.port);
    let (client, connection) =
        tokio_postgres::connect(&settings, tokio_postgres::NoTls).await.unwrap();
    tokio::spawn(connection);
    let store = Postgres::new(client);
    store.create_table().await.unwrap();
    compare("PostgreSQL", 200, [("ninefold", ninefold(store))]).await;
}

async fn on_sqlite() {
    let folder = tempfile::tempdir().unwrap();
    let store = Sqlite::open(folder.path().join("records.db")).unwrap();
    compare("SQLite", 100, [("ninefold", ninefold(store))]).await;
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let cache = &std::env::current_exe().unwrap().with_file_name("tmp");
    let mut stores: Vec<_> = std::env::args().skip(1).collect();
    if stores.is_empty() {
        stores = STORES.map(str::to_owned).into();
    }
    println!(
        "| Store | Microseconds a call | CPU, first | CPU, replay | Wall, first | Wall, replay |"
    );
    println!("|---|---|---|---|---|---|");
    for store in stores {
        match &*store {
            "memory" => in_memory().await,
            "redis" => on_redis(cache).await,
            "dynoxide" => on_dynamodb(cache, "dynoxide", Server::dynoxide(cache)).await,
            "dynalite" => on_dynamodb(cache, "dynalite", Server::dynalite(cache)).await,
            "postgres" => on_postgres(cache).await,
            "sqlite" => on_sqlite().await,
            other => panic!("{other} is not one of {STORES:?}"),
        }
    }
}
