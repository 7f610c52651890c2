//! What makes calls through a client for the program: DynamoDB's mappers and document clients, S3's
//! transfer managers, and Powertools' parameters.

use super::{CLIENT, by_default, send};
use crate::library::aws::Helper;
use crate::library::aws::typed::Sending;
use crate::library::values::managed::{Act, GUESSED, append, kind_of, part_with, recast};
use crate::library::{Answer, builders};
use crate::machine::{At, Chain, Flow, Machine, Value};

const KIND: &str = "AWS facade";

struct Facade {
    classes: &'static [&'static str],
    /// Its client's class in Java v2, in Java v1 and in .NET.
    clients: [&'static str; 3],
    /// A method, its operation, and the parameter that its first argument is, unless that is a request.
    calls: &'static [(&'static str, &'static str, &'static str)],
}

const DYNAMODB: Facade = Facade {
    classes: &[
        "DynamoDB",
        "DynamoDBContext",
        "DynamoDBContextBuilder",
        "DynamoDBMapper",
        "DynamoDbAsyncIndex",
        "DynamoDbAsyncTable",
        "DynamoDbEnhancedAsyncClient",
        "DynamoDbEnhancedClient",
        "DynamoDbIndex",
        "DynamoDbTable",
        "IDynamoDBContext",
        "IDynamoDBMapper",
        "ITable",
        "Table",
        "TableBuilder",
    ],
    clients: ["DynamoDbClient", "AmazonDynamoDB", "IAmazonDynamoDB"],
    calls: &[
        ("BatchDelete", "BatchWriteItem", ""),
        ("BatchGetItem", "BatchGetItem", ""),
        ("BatchLoad", "BatchGetItem", ""),
        ("BatchSave", "BatchWriteItem", ""),
        ("BatchWrite", "BatchWriteItem", ""),
        ("BatchWriteItem", "BatchWriteItem", ""),
        ("Count", "Query", ""),
        ("CreateTable", "CreateTable", ""),
        ("Delete", "DeleteItem", "Key"),
        ("DeleteItem", "DeleteItem", "Key"),
        ("DescribeTable", "DescribeTable", ""),
        ("ExecuteBatchGet", "BatchGetItem", ""),
        ("ExecuteBatchWrite", "BatchWriteItem", ""),
        ("GetItem", "GetItem", "Key"),
        ("Load", "GetItem", "Key"),
        ("PutItem", "PutItem", "Item"),
        ("Query", "Query", "Key"),
        ("QueryPage", "Query", "Key"),
        ("Save", "UpdateItem", "Key"),
        ("Scan", "Scan", ""),
        ("ScanPage", "Scan", ""),
        ("TransactGetItems", "TransactGetItems", ""),
        ("TransactWriteItems", "TransactWriteItems", ""),
        ("TransactionWrite", "TransactWriteItems", ""),
        ("UpdateItem", "UpdateItem", "Key"),
    ],
};

const FACADES: [Facade; 4] = [
    DYNAMODB,
    Facade {
        classes: &[
            "ITransferUtility",
            "S3TransferManager",
            "TransferManager",
            "TransferManagerBuilder",
            "TransferUtility",
        ],
        clients: ["S3AsyncClient", "AmazonS3", "IAmazonS3"],
        calls: &[
            ("Copy", "CopyObject", ""),
            ("Download", "GetObject", ""),
            ("DownloadFile", "GetObject", ""),
            ("OpenStream", "GetObject", "Bucket"),
            ("Upload", "PutObject", ""),
            ("UploadFile", "PutObject", ""),
        ],
    },
    Facade {
        classes: &["SSMProvider", "SsmProvider", "ISsmProvider"],
        clients: ["SsmClient", "", "IAmazonSimpleSystemsManagement"],
        calls: &[("Get", "GetParameter", "Name"), ("GetMultiple", "GetParametersByPath", "Path")],
    },
    Facade {
        classes: &["SecretsProvider", "ISecretsProvider"],
        clients: ["SecretsManagerClient", "", "IAmazonSecretsManager"],
        calls: &[("Get", "GetSecretValue", "SecretId")],
    },
];

/// .NET's methods that only prepare a call, and its operation. One of `RUNS` then makes it.
const PREPARED: [(&str, &str); 8] = [
    ("CreateBatchGet", "BatchGetItem"),
    ("CreateBatchWrite", "BatchWriteItem"),
    ("CreateTransactGet", "TransactGetItems"),
    ("CreateTransactWrite", "TransactWriteItems"),
    ("FromQuery", "Query"),
    ("FromScan", "Scan"),
    ("Query", "Query"),
    ("Scan", "Scan"),
];
const RUNS: [&str; 3] = ["Execute", "GetNextSet", "GetRemaining"];

fn facade(
    m: &mut Machine<'_>,
    package: &str,
    class: &str,
    is_known: bool,
    at: At,
) -> Option<Value> {
    let index = FACADES.iter().position(|it| it.classes.contains(&class))?;
    let lowered = package.to_lowercase();
    if !["dynamodb", "transfer", "powertools"].iter().any(|it| lowered.contains(it))
        && !class.contains("DynamoDBContext")
    {
        return None;
    }
    let (sdk, home) = match m.is_java() {
        true if package.contains("com.amazonaws") && !class.starts_with("DynamoDb") => {
            (1, "com.amazonaws.services")
        }
        true => (0, "software.amazon.awssdk.services"),
        false => (2, ""),
    };
    let client = Chain::package(&format!("{GUESSED} {home}")).member(FACADES[index].clients[sdk]);
    let client =
        if is_known { by_default(m, &client, at) } else { super::stand_in(m, &client, at) }?;
    let is_async = class.contains("Async") || (m.is_java() && class.contains("Transfer"));
    let fields =
        [("%facade", (index as f64).into()), ("%client", client), ("%class", class.into())];
    Some(part_with(
        m,
        KIND,
        fields.into_iter().chain(is_async.then(|| ("%async", true.into()))),
        at,
    ))
}

pub(super) fn stand_in(m: &mut Machine<'_>, class: &Chain, at: At) -> Option<Value> {
    let facade = facade(m, &class.package, class.name(), false, at)?;
    // A container builds .NET's context from the client that it has.
    if class.name().ends_with("DynamoDBContext")
        && let Ok(client) = m.provide(&Chain::package(GUESSED).member("IAmazonDynamoDB").into(), at)
    {
        use_client(m, &facade, &client, at);
    }
    Some(facade)
}

pub(super) fn function(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let class =
        if act.class == "ParamManager" { act.name.trim_start_matches("Get") } else { act.class };
    let Some(facade) = facade(m, act.package, class, true, act.at) else { return Ok(None) };
    if act.count() > 0 && act.nth(0).chain().is_none() {
        use_client(m, &facade, &act.nth(0), act.at);
    }
    if class.starts_with("Table") {
        let name = m.field_of(&act.nth(1), "TableName").unwrap_or(act.nth(1));
        m.set_member(&facade, "%table", name);
    }
    Ok(Some(facade))
}

pub(super) fn property(m: &mut Machine<'_>, act: &Act<'_>) -> Option<Value> {
    (act.class == "ParametersManager").then(|| facade(m, "powertools", act.name, true, act.at))?
}

fn use_client(m: &mut Machine<'_>, facade: &Value, given: &Value, at: At) {
    let clients: Vec<_> =
        given.options().iter().filter(|it| kind_of(m, it) == Some(CLIENT)).cloned().collect();
    match m.field_of(facade, "%client").filter(|_| clients.is_empty()) {
        Some(usual) => {
            let unknown = recast(m, &usual, CLIENT);
            append(m, &unknown, "%options", [Value::unknown().or_written_at(at)]);
            m.set_member(facade, "%client", unknown);
        }
        None => m.set_member(facade, "%client", Value::any_of(clients)),
    }
}

pub(super) fn method(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (receiver, first) = (act.receiver, act.nth(0));
    let index = m.field_of(receiver, "%facade").and_then(|it| it.number());
    let Some(row) = index.map(|it| &FACADES[it as usize]) else { return Ok(None) };
    let name = act.verb().trim_end_matches("WithResponse");
    let copy_with = |m: &mut Machine<'_>, field, value| {
        let copy = recast(m, receiver, KIND);
        m.set_member(&copy, field, value);
        copy
    };
    let prepared = m
        .field_of(receiver, "%prepared")
        .and_then(|it| PREPARED.iter().find(|row| Some(row.0) == it.text()));
    let (operation, parameter) = match (name, row.calls.iter().find(|it| it.0 == name)) {
        (name, _) if !m.is_java() && PREPARED.iter().any(|it| it.0 == name) => {
            let search = copy_with(m, "%prepared", name.into());
            m.set_member(&search, "%key", first);
            return Ok(Some(search));
        }
        (name, _) if let Some(prepared) = prepared.filter(|_| RUNS.contains(&name)) => {
            (prepared.1, "")
        }
        (_, Some(&(_, operation, parameter))) => (operation, parameter),
        ("Table" | "GetTable", _) => return Ok(Some(copy_with(m, "%table", first))),
        (name, _) => {
            if name.ends_with("Client") && act.count() == 1 {
                let client = if first.is_function() {
                    m.call(&first, Default::default(), act.at)?
                } else {
                    first
                };
                use_client(m, receiver, &client, act.at);
            }
            let is_getter = act.count() == 0 && name != "Build" && !name.starts_with("With");
            return Ok(Some(if is_getter { Value::unknown() } else { receiver.clone() }));
        }
    };
    let input = input(m, act, parameter)?;
    // The others send again what is left over, or read every page.
    let helper = match name {
        "Get" | "GetMultiple" => Some(Helper::Cache),
        "BatchWriteItem" => None,
        _ => Some(Helper::Other),
    };
    let flow =
        m.for_each_option(&m.field_of(receiver, "%client").into(), act.at, &mut |m, client| {
            send(
                m,
                client,
                Sending { operation, input: input.clone(), helper, deadline: None },
                act.at,
            )
        });
    let flow = flow.map(|reply| {
        if helper.is_some() { Value::unknown().descended(reply.marks.lineage) } else { reply }
    });
    if matches!(name, "Query" | "Scan") {
        m.note_lazy(act.at, &flow);
    }
    let is_async = act.name.ends_with("Async") || m.field_of(receiver, "%async").is_some();
    if is_async { m.promise_of(flow) } else { flow }.map(Some)
}

fn input(m: &mut Machine<'_>, act: &Act<'_>, parameter: &str) -> Flow {
    let is_class = |it: &&Value| m.definition_of(it).is_some();
    let first = act.arguments.positional.iter().find(|it| !is_class(it)).cloned();
    let first =
        builders::built(m, first.or_else(|| m.field_of(act.receiver, "%key")).into(), act.at)?;
    let is_request = builders::class_of(m, &first)
        .is_some_and(|it| it.is_empty() || it.ends_with("Request") || it.ends_with("Spec"));
    // A second argument may hold a condition.
    let is_open = !is_request && (parameter.is_empty() || (parameter == "Item" && act.count() > 1));
    let input = m.heap.record([], is_open);
    if is_request {
        m.copy_fields(&input, &first);
    } else if !parameter.is_empty() {
        m.set_member(&input, parameter, first);
    }
    let renamed = act.arguments.values().find_map(|it| m.field_of(it, "OverrideTableName"));
    let condition =
        m.field_of(&input, "ConditionExpression").and_then(|it| m.field_of(&it, "Expression"));
    let names = [
        ("TableName", renamed.or_else(|| m.field_of(act.receiver, "%table"))),
        ("Bucket", m.field_of(&input, "BucketName")),
        ("ConditionExpression", condition),
    ];
    for (name, value) in names {
        value.into_iter().for_each(|value| m.set_member(&input, name, value));
    }
    Ok(input)
}
