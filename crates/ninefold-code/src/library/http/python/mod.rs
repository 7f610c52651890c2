//! requests, urllib3, httpx, aiohttp, urllib and http.client.

mod retries;

use self::retries::with_retries;
use super::{Library, METHODS, Request, sent_with};
use crate::library::settings::Settings;
use crate::library::{Answer, Use};
use crate::machine::{Arguments, At, Jump, Machine, ObjectId, Value};

const REQUESTS: Library = Library {
    name: "requests",
    default_timeout: None,
    status_error: &["HTTPError", "RequestException", "OSError"],
    timeout_error: &["ReadTimeout", "Timeout", "RequestException", "OSError"],
    timeout_code: "",
};
const URLLIB3: Library = Library {
    name: "urllib3",
    status_error: &["MaxRetryError", "RequestError", "PoolError", "HTTPError"],
    timeout_error: &["ReadTimeoutError", "TimeoutError", "RequestError", "PoolError", "HTTPError"],
    ..REQUESTS
};
/// `urllib3.request`, unlike a pool, has a timeout.
const URLLIB3_SHORTCUT: Library = Library { default_timeout: Some(3.0), ..URLLIB3 };
const HTTPX: Library = Library {
    name: "httpx",
    default_timeout: Some(5.0),
    status_error: &["HTTPStatusError", "HTTPError"],
    timeout_error: &[
        "ReadTimeout",
        "TimeoutException",
        "TransportError",
        "RequestError",
        "HTTPError",
    ],
    ..REQUESTS
};
const AIOHTTP: Library = Library {
    name: "aiohttp",
    default_timeout: Some(300.0),
    status_error: &["ClientResponseError", "ClientError"],
    timeout_error: &["TimeoutError", "OSError"],
    ..REQUESTS
};
const URLLIB: Library = Library {
    name: "urllib",
    status_error: &["HTTPError", "URLError", "OSError"],
    timeout_error: &["TimeoutError", "OSError"],
    ..REQUESTS
};

const HTTP_CLIENT: Library = Library { name: "http.client", ..URLLIB };

const CLIENTS: [&str; 9] = [
    "AsyncClient",
    "Client",
    "ClientSession",
    "HTTPConnectionPool",
    "HTTPSConnectionPool",
    "PoolManager",
    "ProxyManager",
    "Session",
    "session",
];

/// Starts the keys under which a session keeps each adapter's retries. The URL prefix follows.
const MOUNTED: &str = "%mounted ";

/// Where the default for new sockets is kept. urllib and urllib3 obey it, and requests overrides it.
const SOCKET_TIMEOUT: &str = "%socket timeout";

/// Where a client keeps hooks that are added after it is made.
const RESPONSE_HOOKS: [&str; 2] = ["hooks.response", "event_hooks.response"];

pub(in crate::library) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let is_vendored = call.package() == "botocore" && call.chain.has("requests");
    let client = call.chain.call_named(&CLIENTS).filter(|_| call.chain.calls().count() == 2);
    let library = match call.package() {
        "requests" => &REQUESTS,
        _ if is_vendored => &REQUESTS,
        "urllib3" if client.is_some() => &URLLIB3,
        "urllib3" => &URLLIB3_SHORTCUT,
        "httpx" => &HTTPX,
        "aiohttp" => &AIOHTTP,
        "urllib" | "urllib2" => return open_url(m, call),
        "http" => return use_connection(m, call),
        "socket" if call.name() == "setdefaulttimeout" => {
            m.heap.set(ObjectId::PACKAGE_STATE, SOCKET_TIMEOUT, call.arguments.nth(0));
            return Ok(Some(Value::null()));
        }
        "cfnresponse" if call.name() == "send" => return answer_cloudformation(m, call.at),
        _ => return Ok(None),
    };
    // `client.headers.get` is no request.
    let is_direct =
        call.chain.calls().count() == 1 || CLIENTS.contains(&call.chain.name_from_end(1));
    let names: &[&str] = match call.name() {
        "mount" => {
            let adapter = m.foreign_part(&call.arguments.get(1, "adapter").cloned().into());
            let adapter = adapter.chain().and_then(|chain| chain.made());
            let retries = adapter.and_then(|made| made.arguments.get(2, "max_retries")).cloned();
            if let Some(client) = client {
                let prefix =
                    call.arguments.get(0, "prefix").and_then(Value::text).unwrap_or_default();
                m.heap.set(
                    client.state,
                    format!("{MOUNTED}{prefix}"),
                    retries.unwrap_or_else(Value::null),
                );
            }
            return Ok(Some(Value::null()));
        }
        "append" if call.chain.name_from_end(1) == "response" => {
            if let Some(client) = client {
                m.heap.set(client.state, RESPONSE_HOOKS[0], call.arguments.nth(0));
            }
            return Ok(Some(Value::null()));
        }
        "request" | "stream" | "urlopen" if is_direct => &["method", "url"],
        "send" if is_direct => &["request"],
        name if METHODS.contains(&name) && is_direct => &["url"],
        _ => return Ok(None),
    };
    let own = Settings::named(m, call.arguments, names, call.at);
    let settings = match client {
        Some(client) => own.or(Settings::made(m, client, &[])),
        None => own,
    };
    let named = METHODS.contains(&call.name()).then(|| call.name().into());
    let timeout = settings.written(m, "timeout").or_else(|| settings.get(m, "timeout"));
    let is_pool = library.name == "urllib3" && client.is_some();
    let timeout = timeout.or_else(|| socket_timeout(m).filter(|_| is_pool));
    let request = Request {
        library,
        method: named.or_else(|| settings.written(m, "method")).into(),
        url: settings.written(m, "url").into(),
        sent: sent_with(m, &settings, None),
        timeout: timeout.map(|timeout| read_timeout(m, timeout)),
        raises: library.name == "aiohttp" && settings.flag(m, "raise_for_status", false),
    };
    let Some(symptom) = request.make(m, call.at) else { return request.outcome(m, None).map(Some) };
    let retries = match library.name {
        "urllib3" => Some(settings.written(m, "retries").filter(|retries| !retries.is_null())),
        _ => client.and_then(|client| mounted_retries(m, client.state, &request.url)).map(Some),
    };
    let response = match retries {
        Some(retries) => with_retries(m, &request, retries, symptom, call.at),
        None => request.outcome(m, Some(symptom)),
    }?;
    for hook in response_hooks(m, &settings, client.map(|client| client.state)) {
        let result = m.call(&hook, Arguments::starting([response.clone()]), call.at)?;
        m.settle(result).map_err(Jump::Throw)?;
    }
    Ok(Some(response))
}

/// The functions that see each response, and often raise for its status.
fn response_hooks(m: &Machine<'_>, settings: &Settings, client: Option<ObjectId>) -> Vec<Value> {
    let assigned = |key: &str| m.heap.field(client?, key).cloned();
    let tables = ["hooks", "event_hooks"]
        .into_iter()
        .filter_map(|name| settings.written(m, name).or_else(|| assigned(name)));
    let hooks = tables
        .filter_map(|table| m.option(&table, "response"))
        .chain(RESPONSE_HOOKS.into_iter().filter_map(assigned));
    hooks.flat_map(|it| m.one_or_many(&it)).filter(Value::is_function).collect()
}

/// The retries of the adapter with the longest prefix that a URL has. If too little of the URL is
/// known, those of one that it may have.
fn mounted_retries(m: &Machine<'_>, session: ObjectId, url: &Value) -> Option<Value> {
    let start = url.wording().and_then(|it| it.split("${").next()).unwrap_or_default();
    let mounts = m.heap.get(session).fields.iter();
    let mounts = mounts.filter_map(|(key, retries)| Some((key.strip_prefix(MOUNTED)?, retries)));
    let sure = mounts.clone().rfind(|(prefix, _)| start.starts_with(prefix));
    let possible =
        mounts.filter(|(prefix, retries)| prefix.starts_with(start) && !retries.is_null());
    let likeliest =
        || possible.min_by_key(|(prefix, _)| (!prefix.starts_with("https"), prefix.len()));
    sure.or_else(likeliest).map(|(_, retries)| retries.clone()).filter(|it| !it.is_null())
}

/// `cfnresponse.send`, which makes a PUT with a default urllib3 pool and only prints its errors.
fn answer_cloudformation(m: &mut Machine<'_>, at: At) -> Answer {
    const CFNRESPONSE: Library = Library { name: "cfnresponse", ..URLLIB3 };
    let request = Request {
        library: &CFNRESPONSE,
        method: "PUT".into(),
        url: Value::unknown(),
        sent: Value::unknown(),
        timeout: None,
        raises: false,
    };
    if let Some(symptom) = request.make(m, at) {
        let flow = with_retries(m, &request, None, symptom, at);
        m.settled(flow)?.ok();
        m.note_caught(at);
    }
    Ok(Some(Value::null()))
}

fn socket_timeout(m: &Machine<'_>) -> Option<Value> {
    m.heap.field(ObjectId::PACKAGE_STATE, SOCKET_TIMEOUT).cloned()
}

/// The part of a timeout that limits the wait for a reply.
fn read_timeout(m: &Machine<'_>, timeout: Value) -> Value {
    if let Some(pair) = m.items(&timeout) {
        return pair.into_iter().nth(1).into();
    }
    let Some(made) =
        timeout.chain().filter(|it| it.name().ends_with("Timeout")).and_then(|it| it.made())
    else {
        return timeout;
    };
    let named =
        ["read", "sock_read", "total", "timeout"].iter().find_map(|it| made.arguments.keyword(it));
    named.cloned().unwrap_or_else(|| made.arguments.nth(0))
}

fn open_url(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    if !matches!(call.name(), "urlopen" | "urlretrieve" | "open") {
        return Ok(None);
    }
    let own = Settings::named(m, call.arguments, &["url", "data", "timeout"], call.at);
    let target: Value = own.written(m, "url").into();
    let built = target.chain().and_then(|chain| chain.call_named(&["Request"]));
    let settings = match built {
        Some(made) => Settings::made(m, made, &["url", "data", "headers"]).or(own),
        None => own,
    };
    let posts = settings.get(m, "data").is_some() && call.name() != "urlretrieve";
    let implied = (built.is_some() || target.wording().is_some()).then_some(if posts {
        "POST"
    } else {
        "GET"
    });
    let request = Request {
        library: &URLLIB,
        method: settings.get(m, "method").unwrap_or(implied.into()),
        url: settings.written(m, "url").into(),
        sent: sent_with(m, &settings, None),
        timeout: settings.written(m, "timeout").or_else(|| socket_timeout(m)),
        raises: true,
    };
    let symptom = request.make(m, call.at);
    request.outcome(m, symptom).map(Some)
}

/// A connection sends in `request`, and shows what came of it in `getresponse`.
fn use_connection(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    const REPLY: &str = "%reply";
    let Some(connection) = call.chain.call_named(&["HTTPConnection", "HTTPSConnection"]) else {
        return Ok(None);
    };
    match call.name() {
        "request" => {
            let own =
                Settings::named(m, call.arguments, &["method", "url", "body", "headers"], call.at);
            let made = Settings::made(m, connection, &["host", "port"]);
            let is_local = made.get(m, "host").is_some_and(|host| {
                host.text()
                    .is_some_and(|it| it.starts_with("localhost") || it.starts_with("127.0.0.1"))
            });
            let request = Request {
                library: &HTTP_CLIENT,
                method: own.written(m, "method").into(),
                url: if is_local { "http://localhost".into() } else { Value::unknown() },
                sent: sent_with(m, &own, None),
                timeout: made.written(m, "timeout").or_else(|| socket_timeout(m)),
                raises: false,
            };
            let symptom = request.make(m, call.at);
            let flow = request.outcome(m, symptom);
            let reply = m.promise_of(flow)?;
            m.heap.set(connection.state, REPLY, reply);
            Ok(Some(Value::null()))
        }
        "getresponse" => {
            let reply = m.heap.field(connection.state, REPLY).cloned().into();
            m.settle(reply).map(Some).map_err(Jump::Throw)
        }
        _ => Ok(None),
    }
}
