//! Java's `HttpClient`, `HttpURLConnection`, OkHttp, Apache's client and `RestTemplate`, and .NET's
//! `HttpClient`.

use ninefold_model::Symptom;

use super::{Library, Request, status_of};
use crate::library::Answer;
use crate::library::retry::managed as retry;
use crate::library::values::managed::{
    Act, GUESSED, error_of, kind_of, listed, milliseconds, part, part_with, recast, state,
};
use crate::machine::{Arguments, At, Chain, Flow, Jump, Machine, Marks, Value};

/// A request, or the settings of one.
const MESSAGE: &str = "HTTP request";
/// The method of a response that throws for a 4xx or a 5xx.
const ENSURE: &str = "EnsureSuccessStatusCode";
/// OkHttp's limit on a whole call, beside which its read timeout still holds.
const CALL_TIMEOUT: &str = "%call timeout";

const JAVA: Library = Library {
    name: "java.net.http",
    default_timeout: None,
    status_error: &["IOException"],
    timeout_error: &["HttpTimeoutException"],
    timeout_code: "",
};
const CONNECTION: Library =
    Library { name: "HttpURLConnection", timeout_error: &["SocketTimeoutException"], ..JAVA };
const OKHTTP: Library = Library { name: "OkHttp", default_timeout: Some(10.0), ..CONNECTION };
const APACHE: Library = Library { name: "Apache HttpClient", ..CONNECTION };
const APACHE_5: Library =
    Library { name: "Apache HttpClient 5", default_timeout: Some(180.0), ..CONNECTION };
const SPRING: Library = Library {
    name: "RestTemplate",
    status_error: &["HttpServerErrorException"],
    timeout_error: &["ResourceAccessException"],
    ..JAVA
};
const DOTNET: Library = Library {
    name: "HttpClient",
    default_timeout: Some(100.0),
    status_error: &["HttpRequestException"],
    timeout_error: &["TaskCanceledException"],
    ..JAVA
};
const LIBRARIES: [&Library; 7] =
    [&JAVA, &CONNECTION, &OKHTTP, &APACHE, &APACHE_5, &SPRING, &DOTNET];

/// The library whose client, or whose client's builder, a class is.
fn library_of(m: &Machine<'_>, package: &str, class: &str) -> Option<&'static Library> {
    let is_apache =
        class.ends_with("HttpClient") || matches!(class, "HttpClients" | "HttpClientBuilder");
    Some(match class {
        "HttpClient" if !m.is_java() => &DOTNET,
        "HttpClient" if package.contains("java.net.http") => &JAVA,
        "OkHttpClient" => &OKHTTP,
        "Builder" if package.ends_with("OkHttpClient") => &OKHTTP,
        "RestTemplate" | "RestTemplateBuilder" => &SPRING,
        _ if is_apache && package.contains("org.apache.hc.") => &APACHE_5,
        _ if is_apache && package.contains("org.apache.http") => &APACHE,
        _ => return None,
    })
}

fn verb_in(name: &str) -> Option<Value> {
    let name = name.trim_start_matches("Http").to_lowercase();
    super::METHODS.iter().find(|it| name.starts_with(**it)).map(|&it| it.into())
}

pub(in crate::library) fn stand_in(m: &mut Machine<'_>, class: &Chain, at: At) -> Option<Value> {
    let library = library_of(m, &class.package, class.name())?;
    // That client's timeout is on the request.
    let timeout = (library.name != JAVA.name).then(|| ("Timeout", Value::unknown().written_at(at)));
    Some(part_with(m, library.name, timeout, at))
}

/// The client that `AddHttpClient` sets up.
pub(in crate::library) fn registered(m: &mut Machine<'_>, act: &Act<'_>) -> Flow {
    let client = part(m, DOTNET.name, act.at);
    if let Some(configure) = act.function(m) {
        m.call(&configure, Arguments::of([client.clone(), client.clone()]), act.at)?;
    }
    if let Some(name) = act.nth(0).text() {
        m.set_member(&state(), &format!("%client {name}"), client.clone());
    }
    Ok(client)
}

pub(in crate::library) fn function(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (class, at) = (act.class, act.at);
    if let Some(library) = library_of(m, act.package, class) {
        let has_factory = library.name == SPRING.name && act.count() > 0;
        let timeout = has_factory.then(|| {
            m.field_of(&act.nth(0), "Timeout")
                .or(kind_of(m, &act.nth(0)).is_none().then(Value::unknown))
        });
        return Ok(Some(part_with(
            m,
            library.name,
            timeout.flatten().map(|it| ("Timeout", it)),
            at,
        )));
    }
    let is_apache = act.package.contains("org.apache.h");
    let fields = match class {
        "HttpRequest" if act.package.contains("java.net.http") => {
            vec![("RequestUri", act.nth(0)), ("Method", "get".into())]
        }
        "Builder" if act.package.ends_with("Request") => vec![("Method", "get".into())],
        "HttpRequestMessage" => vec![
            ("Method", if act.count() > 0 { act.nth(0) } else { "get".into() }),
            ("RequestUri", act.nth(1)),
        ],
        "RequestConfig" if is_apache => Vec::new(),
        _ if class.ends_with("ClientHttpRequestFactory") => Vec::new(),
        _ if is_apache
            && class.starts_with("Http")
            && let Some(verb) = verb_in(class) =>
        {
            vec![("Method", verb), ("RequestUri", act.nth(0))]
        }
        "BodyPublishers" | "StringEntity" | "StringContent" | "JsonContent" | "RequestBody"
            if !act.package.contains("awssdk") =>
        {
            return Ok(Some(Value::unknown().descended(m.whole_lineage(&act.nth(0)))));
        }
        _ => return Ok(None),
    };
    let message = part_with(m, MESSAGE, fields, at);
    let headers = m.heap.record([], false);
    m.set_member(&message, "Headers", headers);
    Ok(Some(message))
}

pub(in crate::library) fn method(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (receiver, first, at) = (act.receiver, act.nth(0), act.at);
    let Some(library) = LIBRARIES.into_iter().find(|it| it.name == act.class) else {
        return Ok(Some(match act.name {
            _ if act.class == MESSAGE => configure(m, act),
            "OpenConnection" if m.is_java() && act.class.is_empty() => part_with(
                m,
                CONNECTION.name,
                [("RequestUri", receiver.clone()), ("Method", "get".into())],
                at,
            ),
            "CreateClient" if !m.is_java() && act.class.is_empty() && act.types.is_empty() => {
                let named =
                    first.text().and_then(|name| m.field_of(&state(), &format!("%client {name}")));
                named.unwrap_or_else(|| part(m, DOTNET.name, at))
            }
            _ => return Ok(None),
        }));
    };
    let is_dotnet = library.name == DOTNET.name;
    let short = verb_in(act.name).filter(|_| {
        (is_dotnet && act.name.ends_with("Async"))
            || (library.name == SPRING.name && act.count() > 0)
    });
    let (message, raises) = match (act.verb(), short) {
        ("Send", _) if library.name != CONNECTION.name => (first, false),
        ("Execute" | "Enqueue", _) if library.name == OKHTTP.name => {
            (m.field_of(receiver, "%request").into(), false)
        }
        ("Execute", _) if library.name.starts_with("Apache") => {
            (act.arguments.positional.iter().find(|it| it.chain().is_none()).cloned().into(), false)
        }
        ("NewCall", _) => {
            let call = recast(m, receiver, library.name);
            m.set_member(&call, "%request", first);
            return Ok(Some(call));
        }
        ("GetResponseCode" | "GetInputStream", _) => return connect(m, act).map(Some),
        ("Exchange", _) => (
            part_with(
                m,
                MESSAGE,
                [("RequestUri", first), ("Method", act.nth(1)), ("Content", act.nth(2))],
                at,
            ),
            true,
        ),
        (name, Some(verb)) => {
            let body = matches!(verb.text(), Some("post" | "put" | "patch"))
                .then(|| ("Content", act.nth(1)));
            let message = part_with(
                m,
                MESSAGE,
                [("RequestUri", first), ("Method", verb)].into_iter().chain(body),
                at,
            );
            (message, !is_dotnet || (name.starts_with("Get") && name != "Get"))
        }
        _ if is_dotnet => return retry::for_http_client(m, act).map(Some),
        _ => return Ok(Some(configure(m, act))),
    };
    let request = request(m, library, act, &message);
    let mut flow = retry::under(m, &listed(m, receiver, "%policies"), &mut |m| {
        exchange(m, &request, receiver, at)
    });
    if let (Ok(response), Some(handler)) =
        (&flow, act.function(m).filter(|_| library.name.starts_with("Apache")))
    {
        flow = m.call(&handler, Arguments::of([response.clone()]), at);
    }
    if let Some(ensure) =
        flow.as_ref().ok().filter(|_| raises).and_then(|it| m.field_of(it, ENSURE))
    {
        flow = m.call(&ensure, Arguments::default(), at).and(flow);
    }
    if raises && !act.name.ends_with("Entity") && act.name != "Exchange" {
        flow = flow.map(|response| Value::unknown().descended(response.marks.lineage));
    }
    if act.name.ends_with("Async") || act.name == "Enqueue" { m.promise_of(flow) } else { flow }
        .map(Some)
}

/// A setter of a client, of a request, or of the builder of either.
fn configure(m: &mut Machine<'_>, act: &Act<'_>) -> Value {
    let (receiver, first) = (act.receiver, act.nth(0));
    let (name, value) = match act.setting() {
        "NewBuilder" | "Copy" => return recast(m, receiver, act.class),
        "Uri" | "URI" | "Url" => ("RequestUri", first),
        "CallTimeout" => (CALL_TIMEOUT, milliseconds(m, &first, &act.nth(1), act.at)),
        "Timeout" | "ReadTimeout" | "SocketTimeout" | "ResponseTimeout" => {
            ("Timeout", milliseconds(m, &first, &act.nth(1), act.at))
        }
        "Config" | "DefaultRequestConfig" | "RequestFactory" => match kind_of(m, &first) {
            Some(_) => ("Timeout", m.field_of(&first, "Timeout").unwrap_or_else(Value::null)),
            None => ("Timeout", first.derive(Value::unknown())),
        },
        // Either may have a socket timeout of its own.
        "ConnectionManager" | "DefaultSocketConfig"
            if m.field_of(receiver, "Timeout").is_none() =>
        {
            ("Timeout", first.derive(Value::unknown()))
        }
        "Method" | "RequestMethod" => ("Method", first),
        "DoOutput" if m.field_of(receiver, "Method").is_some_and(|it| it.text() == Some("get")) => {
            ("Method", "post".into())
        }
        "Entity" => ("Content", first),
        "DisableAutomaticRetries" => ("%own retries", true.into()),
        "RetryStrategy" | "RetryHandler" | "ServiceUnavailableRetryStrategy" => {
            m.not_followed(
                act.at,
                "the retries of a strategy that is given to Apache's client are not counted",
            );
            ("%own retries", true.into())
        }
        "Header" | "AddHeader" | "Headers" | "RequestProperty" => {
            let headers =
                m.field_of(receiver, "Headers").unwrap_or_else(|| m.heap.record([], false));
            act.arguments
                .positional
                .chunks_exact(2)
                .for_each(|pair| m.set_index(&headers, &pair[0], pair[1].clone()));
            ("Headers", headers)
        }
        name if act.class == MESSAGE && super::METHODS.contains(&name.to_lowercase().as_str()) => {
            m.set_member(receiver, "Content", first);
            ("Method", name.into())
        }
        name if name.starts_with("Get") => return Value::unknown(),
        _ => return receiver.clone(),
    };
    m.set_member(receiver, name, value);
    receiver.clone()
}

fn request(
    m: &mut Machine<'_>,
    library: &'static Library,
    act: &Act<'_>,
    message: &Value,
) -> Request {
    let client = act.receiver;
    let method = Value::from(m.field_of(message, "Method"));
    let url = Value::from(m.field_of(message, "RequestUri"));
    let base = m
        .field_of(client, "BaseAddress")
        .filter(|_| !url.wording().is_some_and(|it| it.starts_with("http")));
    let is_read = kind_of(m, message).is_some();
    let unread = (!is_read && library.name != OKHTTP.name && m.is_java())
        .then(|| message.derive(Value::unknown()));
    let token = act.arguments.values().find_map(|it| m.field_of(it, "%after"));
    let headers = m
        .field_of(message, "Headers")
        .filter(|it| it.object().is_some_and(|id| !m.heap.get(id).fields.is_empty()));
    let sent = [("headers", headers), ("body", m.field_of(message, "Content"))];
    Request {
        library,
        method: method.chain().map_or(method.clone(), |it| it.name().into()),
        url: base.map_or(url.clone(), |base| m.concatenate(&[base, url])),
        sent: m.heap.record(sent.into_iter().filter_map(|(name, it)| Some((name, it?))), !is_read),
        timeout: token
            .or_else(|| m.field_of(message, "Timeout"))
            .or_else(|| client_timeout(m, library, client))
            .or(unread),
        raises: false,
    }
}

/// The sooner of a client's limits, where it sets one that matters. Zero lifts a limit.
fn client_timeout(m: &Machine<'_>, library: &Library, client: &Value) -> Option<Value> {
    let read = m.field_of(client, "Timeout");
    let limit = read.as_ref().map_or(library.default_timeout.map(|it| it * 1000.0), Value::number);
    let is_sooner = |call: f64| call > 0.0 && limit.is_none_or(|it| it == 0.0 || call < it);
    m.field_of(client, CALL_TIMEOUT).filter(|call| call.number().is_none_or(is_sooner)).or(read)
}

/// A connection makes its request when the reply is first asked for.
fn connect(m: &mut Machine<'_>, act: &Act<'_>) -> Flow {
    let connection = act.receiver;
    let response = match m.field_of(connection, "%response") {
        Some(response) => response,
        None => {
            let request = request(m, &CONNECTION, act, connection);
            exchange(m, &request, connection, act.at)?
        }
    };
    m.set_member(connection, "%response", response.clone());
    let name = if act.name == "GetInputStream" { ENSURE } else { "StatusCode" };
    let member = m.member(&response, name, act.at)?;
    if member.is_function() { m.call(&member, Arguments::default(), act.at) } else { Ok(member) }
}

fn exchange(m: &mut Machine<'_>, request: &Request, client: &Value, at: At) -> Flow {
    let library = request.library;
    let Some(symptom) = request.make(m, at) else {
        let reply = response(m, 200.0, None);
        return Ok(m.as_reply(reply));
    };
    if library.name == APACHE_5.name && m.field_of(client, "%own retries").is_none() {
        retry::note_apache_retry(m, symptom == Symptom::Throttle, at);
    }
    let error = |m: &mut Machine<'_>, classes, status: Value| {
        error_of(m, GUESSED, classes, Value::unknown(), vec![("StatusCode", status)])
            .marked(Marks::FAILED)
    };
    let Some(status) = status_of(m, symptom) else {
        return Err(Jump::Throw(error(m, library.timeout_error, Value::null())));
    };
    let is_refusal = library.name == SPRING.name && status < 500.0;
    let error = error(
        m,
        if is_refusal { &["HttpClientErrorException"] } else { library.status_error },
        status.into(),
    );
    Ok(response(m, status, Some(error)))
}

fn response(m: &mut Machine<'_>, status: f64, error: Option<Value>) -> Value {
    let marks = if error.is_none() { Marks::USUAL } else { Marks::FAILED };
    let (status, is_ok) =
        (Value::from(status).marked(marks), Value::from(error.is_none()).marked(marks));
    let line = m.heap.record([("StatusCode", status.clone())], true);
    let statuses = ["StatusCode", "StatusCodeValue", "Code"].map(|name| (name, status.clone()));
    let verdicts = ["IsSuccessStatusCode", "IsSuccessful"].map(|name| (name, is_ok.clone()));
    let ensure = Value::native(move |_, _, _| {
        error.clone().map_or(Ok(Value::unknown()), |it| Err(Jump::Throw(it)))
    });
    m.heap.record(
        statuses.into_iter().chain(verdicts).chain([("StatusLine", line), (ENSURE, ensure)]),
        true,
    )
}
