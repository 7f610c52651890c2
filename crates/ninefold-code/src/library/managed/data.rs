//! Requests, events and replies; JSON and logging; and the clients that are not modelled.

use ninefold_model::Host;

use super::{call_unmodelled, is_sending};
use crate::case::camel_case;
use crate::library::values::managed::{Act, GUESSED};
use crate::library::{Answer, Method, builders};
use crate::machine::{Machine, Marks, Shape, Value};

/// How the names of AWS's classes of data end, for when a class's package is not known.
const DATA_ENDINGS: [&str; 9] = [
    "AttributeValue",
    "Entry",
    "Failure",
    "OperationConfig",
    "Request",
    "Response",
    "ResponseEvent",
    "Spec",
    "StrategyOptions",
];
const DATA_PACKAGES: [&str; 5] =
    [".model", ".document", ".datamodeling", ".enhanced.dynamodb", ".runtime.events"];

/// What the constructors of such classes take, where it matters.
const CONSTRUCTORS: [(&str, &[&str]); 12] = [
    ("AttributeValue", &["S"]),
    ("BatchWriteItemRequest", &["RequestItems"]),
    ("DeleteItemRequest", &["TableName", "Key"]),
    ("GetItemRequest", &["TableName", "Key"]),
    ("GetObjectRequest", &["BucketName", "Key"]),
    ("PublishRequest", &["TopicArn", "Message", "Subject"]),
    ("PutItemRequest", &["TableName", "Item"]),
    ("PutObjectRequest", &["BucketName", "Key", "Body", "Metadata"]),
    ("SQSBatchResponse", &["BatchItemFailures"]),
    ("SendMessageBatchRequest", &["QueueUrl", "Entries"]),
    ("SendMessageRequest", &["QueueUrl", "MessageBody"]),
    ("StreamsEventResponse", &["BatchItemFailures"]),
];

/// Methods whose result says what their first argument does, in another form.
const CONVERTERS: [&str; 21] = [
    "ConvertValue",
    "Decode",
    "Deserialize",
    "DeserializeAsync",
    "DeserializeObject",
    "EncodeToString",
    "FromBase64String",
    "FromJson",
    "FromString",
    "FromUtf8String",
    "GetBytes",
    "NameUUIDFromBytes",
    "Parse",
    "ReadTree",
    "ReadValue",
    "Serialize",
    "SerializeObject",
    "ToJson",
    "TreeToValue",
    "ValueToTree",
    "WriteValueAsString",
];

const LOGGING: [&str; 13] = [
    "Debug",
    "Error",
    "Fatal",
    "Fine",
    "Info",
    "Information",
    "PrintStackTrace",
    "Printf",
    "Println",
    "Severe",
    "Trace",
    "Warn",
    "Warning",
];

/// The starts of the names of classes that talk to a network, with retries of their own.
const NETWORK_CLIENTS: [&str; 26] = [
    "ActiveMQConnection",
    "ConnectionFactory",
    "ConnectionMultiplexer",
    "DriverManager",
    "ElasticClient",
    "ElasticsearchClient",
    "Feign",
    "GraphQLHttpClient",
    "HTTPRequest",
    "HikariDataSource",
    "JdbcTemplate",
    "Jedis",
    "KafkaProducer",
    "MongoClient",
    "MySqlConnection",
    "NotificationClient",
    "NpgsqlConnection",
    "OpenSearchClient",
    "ProducerBuilder",
    "QldbDriver",
    "RedisClient",
    "RestClient",
    "RestHighLevelClient",
    "SmtpClient",
    "SqlConnection",
    "WebClient",
];

pub(super) fn note_network_client(m: &mut Machine<'_>, act: &Act<'_>) {
    if NETWORK_CLIENTS.iter().any(|it| act.class.starts_with(it)) {
        m.note_uncounted(act.at, act.class);
    }
}

pub(super) fn function(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (class, package) = (act.class, act.package.to_lowercase());
    let is_aws = package.contains("amazon") && DATA_PACKAGES.iter().any(|it| package.contains(it));
    let is_named_so = DATA_ENDINGS.iter().any(|it| class.ends_with(it))
        && (package.contains("amazon") || package.contains("polly"));
    let is_sure = is_named_so || class == "%inferred" || (is_aws && !package.starts_with(GUESSED));
    match act.name {
        "New" | "Builder" if is_sure || is_aws => {}
        // `AttributeValue.fromS(id)`, and the like.
        _ if is_sure && act.count() == 1 => return Ok(Some(act.nth(0))),
        _ => return Ok(None),
    }
    let data = builders::builder(m, class, act.at);
    let names = CONSTRUCTORS.iter().find(|it| it.0 == class).map_or(&[][..], |it| it.1);
    names
        .iter()
        .zip(&act.arguments.positional)
        .for_each(|(name, value)| m.set_member(&data, name, value.clone()));
    let is_open = !is_sure || (act.count() > names.len() && class.ends_with("Request"));
    data.object().into_iter().for_each(|id| m.heap.edit(id).open = is_open);
    Ok(Some(data))
}

pub(super) fn method(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (receiver, first, at) = (act.receiver, act.nth(0), act.at);
    if let Some(function) = m.field_of(receiver, act.name).filter(Value::is_function) {
        return m.call(&function, act.arguments.clone(), at).map(Some);
    }
    let built = builders::class_of(m, receiver).filter(|_| m.is_java());
    if built == Some("Item") && act.count() == 2 {
        m.set_index(receiver, &first, act.nth(1));
        return Ok(Some(receiver.clone()));
    } else if built.is_some() {
        return builders::method(
            m,
            &Method { receiver, name: act.name, arguments: act.arguments, at },
        );
    }
    let is_logging = act.name.starts_with("Log") && !act.name.starts_with("Login")
        || act.name.starts_with("WriteLine")
        || LOGGING.contains(&act.name);
    if act.verb() == "Step" && matches!(m.function.host, Host::DurableLambda { .. }) {
        m.not_followed(at, "the retries of durable steps are not counted in Java and C#");
    }
    if act.name == "ToHTTPRequest" {
        m.not_followed(
            at,
            "it uses Nimbus's `HTTPRequest`, whose calls and retries are not counted",
        );
    }
    let is_record = m.heap.shaped(receiver, Shape::Record).is_some();
    Ok(Some(match act.count() {
        _ if is_logging && !is_record => Value::null(),
        1.. if CONVERTERS.contains(&act.name) => {
            let lineage = m.whole_lineage(&first);
            Value::unknown().marked(Marks {
                lineage,
                failed: first.marks.failed,
                ..Marks::default()
            })
        }
        _ if !act.class.is_empty() => Value::unknown(),
        // The enhanced client has a getter for each table.
        1 if is_record && act.name.starts_with("Unprocessed") => {
            m.note_read(receiver, Some("UnprocessedKeys"));
            m.member(receiver, "UnprocessedItems", at)?
        }
        0 if is_record => builders::get(m, receiver, act.name, at)?,
        0 if receiver.is_unknown() && !is_sending(act.verb()) => {
            m.member(receiver, &camel_case(act.name.strip_prefix("Get").unwrap_or(act.name)), at)?
        }
        _ if is_sending(act.verb())
            || builders::class_of(m, &first)
                .is_some_and(|it| it.strip_suffix("Request") == Some(act.verb())) =>
        {
            if !is_sending(act.verb()) {
                m.note_lost_client(at, act.verb());
            }
            m.note_outside_call(act.arguments);
            return Ok(None);
        }
        // As things are set up, a function that a library is handed is for later.
        _ if !m.invoked && act.arguments.values().any(Value::is_function) => Value::unknown(),
        _ if act.arguments.values().any(Value::is_function) => call_unmodelled(m, receiver, act)?,
        _ => return Ok(None),
    }))
}

pub(super) fn property(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (value, name) = (act.receiver, act.name);
    let is_unset = value.object().is_some_and(|id| m.heap.field(id, name).is_none());
    Ok(Some(match (act.class, name) {
        ("String" | "string", "Empty") => "".into(),
        ("Boolean", "TRUE" | "FALSE") => (name == "TRUE").into(),
        _ if is_unset && !act.class.is_empty() => Value::unknown(),
        // Version 3 of the .NET SDK starts each request with empty collections.
        _ if is_unset
            && builders::class_of(m, value).is_some()
            && (name.ends_with('s') || matches!(name, "Item" | "Key" | "Metadata")) =>
        {
            let is_map = !name.ends_with('s')
                || ["Attributes", "Names", "Values", "RequestItems", "Headers"]
                    .iter()
                    .any(|it| name.ends_with(it));
            let empty =
                if is_map { m.heap.record([], false) } else { m.heap.list(Vec::new(), false) };
            m.set_member(value, name, empty.clone());
            empty
        }
        ("", _) if value.is_unknown() => m.member(value, &camel_case(name), act.at)?,
        _ => return Ok(None),
    }))
}
