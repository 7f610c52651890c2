//! What code that is never read does to the lineage of the values that it is given.

use super::Use;
use crate::case::camel_case;
use crate::machine::{Arguments, BUILTIN, Chain, EventBucket, Lineage, Machine, Source, Value};

/// Functions and members whose result differs whenever what they are given does.
const FAITHFUL: [&str; 47] = [
    "Decimal",
    "Number",
    "String",
    "UUID",
    "b64encode",
    "btoa",
    "concat",
    "decode",
    "digest",
    "dumps",
    "encode",
    "encodeURIComponent",
    "float",
    "floor",
    "format",
    "from",
    "getTime",
    "hex",
    "hexdigest",
    "int",
    "isoformat",
    "join",
    "lower",
    "md5",
    "padStart",
    "parseInt",
    "quote",
    "replace",
    "replaceAll",
    "round",
    "sha1",
    "sha256",
    "str",
    "strftime",
    "stringify",
    "strip",
    "timestamp",
    "toISOString",
    "toLowerCase",
    "toString",
    "toUpperCase",
    "update",
    "upper",
    "urlsafe_b64encode",
    "uuid5",
    "v5",
    "valueOf",
];

/// Part of a random value is as fresh as the whole, but part of the time may be only the day.
const PARTS: [&str; 6] = ["0", "slice", "split", "substr", "substring", "zfill"];

/// These add nothing of their own to what they are fed later.
const CONVERTERS: [&str; 7] =
    ["TypeDeserializer", "TypeSerializer", "createHash", "createHmac", "md5", "sha1", "sha256"];

const LOGGING: [&str; 13] = [
    "critical",
    "debug",
    "dir",
    "error",
    "exception",
    "fatal",
    "info",
    "log",
    "pprint",
    "print",
    "trace",
    "warn",
    "warning",
];

/// Methods that pass something on, whatever they are called on.
pub(super) const SENDING: [&str; 8] =
    ["emit", "end", "execute", "post", "publish", "query", "send", "write"];

/// The fields of a record that `batchItemFailures` names it by.
const ITEM_NAMES: [&str; 6] =
    ["SequenceNumber", "eventID", "messageId", "message_id", "sequenceNumber", "sequence_number"];

/// The lineage of a member of a value.
pub(crate) fn member_lineage(m: &Machine<'_>, whole: Lineage, name: &str) -> Lineage {
    if keeps_fresh(m, whole, name) {
        return whole;
    }
    let is_capitalised = whole.source == Source::Event && !(m.is_python() || m.is_javascript());
    let name = if is_capitalised { &camel_case(name) } else { name };
    let names_item = whole.source == Source::Event && ITEM_NAMES.contains(&name);
    let bucket = match (whole.source, whole.bucket, name) {
        (Source::Event, _, "bucket") => EventBucket::Record,
        (_, EventBucket::Record, "name") => EventBucket::Name,
        _ => EventBucket::Elsewhere,
    };
    Lineage { names_item, bucket, ..whole.blurred() }
}

fn keeps_fresh(m: &Machine<'_>, lineage: Lineage, name: &str) -> bool {
    m.draw_of(lineage).is_some_and(|draw| {
        FAITHFUL.contains(&name) || (!draw.reads_clock && PARTS.contains(&name))
    })
}

/// Whether a call gives something new each time and, if so, whether that is the time.
fn reads_clock(chain: &Chain, arguments: &Arguments) -> Option<bool> {
    let is_first_call = chain.calls().count() == 1;
    match (&*chain.package, chain.name()) {
        ("nanoid" | "@paralleldrive/cuid2", "" | "nanoid" | "createId" | "generate") => Some(false),
        _ if !is_first_call => None,
        ("uuid", "uuid1" | "uuid4" | "uuid6" | "uuid7" | "v1" | "v4" | "v6" | "v7" | "")
        | ("ulid" | "ulidx", "ulid" | "ULID" | "new")
        | ("shortuuid" | "shortid" | "cuid" | "ksuid", "" | "uuid" | "generate" | "randomSync")
        | ("random" | "secrets", "choice" | "choices" | "getrandbits" | "randbelow" | "randint")
        | ("random", "random" | "randrange" | "sample" | "uniform")
        | ("secrets", "token_bytes" | "token_hex" | "token_urlsafe")
        | ("os", "urandom")
        | ("crypto" | BUILTIN, "randomUUID" | "randomBytes" | "randomInt" | "random") => {
            Some(false)
        }
        ("time", "time" | "time_ns" | "monotonic" | "perf_counter")
        | ("datetime" | "arrow" | "pendulum" | "luxon" | BUILTIN, "now" | "utcnow") => Some(true),
        ("time", "strftime") if arguments.positional.len() == 1 => Some(true),
        (BUILTIN, "Date") | ("moment" | "dayjs", "") if arguments.positional.is_empty() => {
            Some(true)
        }
        _ => None,
    }
}

/// Whether a call cuts the time down to something that a retry is likely to share, such as the day.
fn rounds_time(m: &Machine<'_>, lineage: Lineage, name: &str, arguments: &Arguments) -> bool {
    let lacks = |seconds: &[&str]| {
        let pattern = arguments.positional.iter().find_map(Value::text);
        pattern.is_some_and(|pattern| !seconds.iter().any(|it| pattern.contains(it)))
    };
    m.draw_of(lineage).is_some_and(|draw| draw.reads_clock)
        && match name {
            "strftime" => lacks(&["%S", "%s", "%f", "%T", "%X", "%c"]),
            "format" => lacks(&["ss", "x", "X"]),
            "replace" => !arguments.keywords.is_empty(),
            _ => false,
        }
}

/// A call of a function or method that the program does not define.
pub(super) struct Outside<'o> {
    pub name: &'o str,
    /// The lineage of the function, or of the value that it is a method of.
    pub own: Lineage,
    pub arguments: &'o Arguments,
}

impl Outside<'_> {
    fn given(&self, m: &Machine<'_>) -> Lineage {
        // A package's own constant, such as a UUID's namespace, adds nothing.
        let is_constant = |it: &&Value| it.chain().is_some_and(|it| it.calls().next().is_none());
        self.arguments
            .values()
            .filter(|it| !is_constant(it))
            .fold(self.own, |given, it| given | m.whole_lineage(it))
    }

    /// Gives a result the lineage of all that went into it.
    fn trace(&self, m: &Machine<'_>, given: Lineage, mut result: Value) -> Value {
        let is_fresh =
            keeps_fresh(m, given, self.name) && !rounds_time(m, given, self.name, self.arguments);
        let key = self.arguments.positional.first().and_then(Value::text);
        result.marks.lineage = match key.filter(|_| self.name == "get") {
            _ if is_fresh => given,
            Some(key) => member_lineage(m, given, key),
            None => given.blurred(),
        };
        if !result.is_scalar() && !CONVERTERS.contains(&self.name) && !given.is_filler {
            result.marks.lineage = result.lineage();
        }
        result
    }

    /// Finishes the result of a model, which knows little of lineage.
    pub(super) fn modelled(&self, m: &Machine<'_>, mut result: Value) -> Value {
        if m.trial.is_some() || result.object().is_some() {
            return result;
        }
        if FAITHFUL.contains(&self.name) || matches!(self.name, "loads" | "parse" | "split") {
            let given = self.given(m) | result.marks.lineage;
            result = self.trace(m, given, result);
        }
        result
    }

    /// Finishes the result of a call that no model knows. Whatever it is given is lost to view,
    /// unless it only logs or converts it.
    pub(super) fn unmodelled(&self, m: &mut Machine<'_>, result: Value) -> Value {
        if LOGGING.contains(&self.name) || result.is_function() {
            return result;
        }
        let given = self.given(m);
        if !FAITHFUL.contains(&self.name) {
            m.lose_replies(given);
        }
        self.trace(m, given, result)
    }
}

/// Whether a foreign call only logs, or works out what to log.
pub(super) fn is_logging(chain: &Chain) -> bool {
    let is_standard = matches!(
        &*chain.package,
        BUILTIN | "datetime" | "json" | "logging" | "sys" | "time" | "traceback" | "util"
    );
    is_standard || LOGGING.contains(&chain.name())
}

/// Marks the result of a call as fresh, if it is.
pub(super) fn drawn(m: &mut Machine<'_>, call: &Use<'_>, mut result: Value) -> Value {
    if let Some(reads_clock) = reads_clock(call.chain, call.arguments) {
        let lineage = m.draw(call.at, reads_clock);
        let is_rounded = rounds_time(m, lineage, call.name(), call.arguments);
        result.marks.lineage = if is_rounded { lineage.blurred() } else { lineage };
    }
    result
}
