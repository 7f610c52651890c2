//! From an import to a package, and what is known of packages that have no model.

use ninefold_model::{PackageVersion, Version};

use super::{Answer, Use};
use crate::machine::{BUILTIN, Chain, Machine, ObjectId, Value};

/// Packages that talk to a network, with retries of their own that are not modelled. A name that
/// ends in `/` is a whole npm scope.
const NETWORK_CLIENTS: [&str; 59] = [
    "@anthropic-ai/",
    "@elastic/elasticsearch",
    "@langchain/",
    "@octokit/",
    "@opensearch-project/",
    "@prisma/client",
    "@sendgrid/",
    "@slack/",
    "aiomysql",
    "anthropic",
    "asyncpg",
    "awswrangler",
    "confluent_kafka",
    "dynamodb-toolbox",
    "dynamoose",
    "elasticsearch",
    "electrodb",
    "gql",
    "graphql-request",
    "ioredis",
    "kafka",
    "kafkajs",
    "knex",
    "langchain_aws",
    "mongodb",
    "mongoose",
    "mssql",
    "mysql",
    "mysql2",
    "nodemailer",
    "octokit",
    "openai",
    "opensearchpy",
    "oracledb",
    "paramiko",
    "pg",
    "pg8000",
    "postgres",
    "psycopg",
    "psycopg2",
    "pydynox",
    "pymongo",
    "pymysql",
    "pynamodb",
    "pyodbc",
    "redis",
    "request",
    "request-promise",
    "s3fs",
    "sequelize",
    "slack_sdk",
    "smtplib",
    "sqlalchemy",
    "strands",
    "stripe",
    "superagent",
    "twilio",
    "typeorm",
    "valkey",
];

/// The value of an import of a third-party or standard module.
pub(crate) fn package(m: &mut Machine<'_>, specifier: &str) -> Value {
    let mut parts =
        specifier.trim_start_matches("node:").split(if m.is_python() { '.' } else { '/' });
    let mut name = parts.next().unwrap_or_default().to_owned();
    if name.starts_with('@') {
        name = format!("{name}/{}", parts.next().unwrap_or_default());
    }
    m.survey.uses_opaque_package |= !is_transparent(&name);
    if name == "dotenv" {
        m.heap.edit(ObjectId::ENVIRONMENT).open = true;
    }
    let parts = parts.take(Chain::LONGEST / 2).map(|part| part.trim_end_matches(".js"));
    parts.fold(Chain::package(&name), |chain, part| chain.member(part)).into()
}

/// Packages that only compute or log, or whose every request is found as a call.
fn is_transparent(name: &str) -> bool {
    const KNOWN: &str = "aws-sdk aws-xray-sdk aws-xray-sdk-core aws_lambda_powertools aws_xray_sdk base64 boto3 botocore \
        collections copy crypto csv dataclasses datetime decimal email enum functools gzip hashlib itertools json logging \
        math mimetypes os path random re string sys time traceback typing urllib util uuid zlib";
    KNOWN.split(' ').any(|known| known == name)
        || ["@aws-sdk/client-", "@aws-sdk/util-", "@aws-lambda-powertools/"]
            .iter()
            .any(|start| name.starts_with(start))
}

/// What a top-level name in a bundled package stands for. esbuild numbers names that clash.
pub(crate) fn bundled_name(m: &mut Machine<'_>, package_name: &str, name: &str) -> Value {
    let whole = package(m, package_name);
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let Some(chain) = whole.chain() else { return whole };
    if let Some(file) = stem.strip_prefix("require_") {
        // Version 2's clients can be required one by one.
        let file = [name.trim_start_matches("require_"), file].into_iter();
        let mut classes =
            file.filter(|it| package_name == "aws-sdk" && super::aws::is_v2_class(it));
        return classes
            .next()
            .map_or(whole.clone(), |it| chain.member(it).into())
            .returned_by_call();
    }
    if stem.starts_with("init_") {
        return Value::null().returned_by_call();
    }
    let is_own_name = stem.eq_ignore_ascii_case(&package_name.replace('-', ""));
    if stem.ends_with("_default") || stem.ends_with("_exports") || is_own_name {
        return whole;
    }
    chain.member(if super::aws::is_v2_class(name) { name } else { stem }).into()
}

/// Whether a free name comes from a package that was imported with `*`, and not from the language.
pub(crate) fn is_star_export(package: &Chain, name: &str) -> bool {
    match &*package.package {
        "tenacity" => ["retry", "stop_", "wait_", "Retry"].iter().any(|it| name.starts_with(it)),
        "time" => matches!(name, "sleep" | "time" | "monotonic"),
        "boto3" => matches!(name, "client" | "resource" | "Session"),
        _ => false,
    }
}

/// Whether something only looks at the functions that it is handed.
pub(super) fn never_runs_arguments(chain: &Chain) -> bool {
    let first = chain.steps.first().map_or("", |step| &step.name);
    match &*chain.package {
        BUILTIN => matches!(first, "console" | "print" | "process" | "Object" | "Reflect" | "id"),
        package => matches!(package, "inspect" | "logging" | "signal" | "atexit" | "typing"),
    }
}

/// Whether something caches the results of the function that it is handed, to go by its name.
pub(super) fn memoizes(chain: &Chain) -> bool {
    let names = chain.steps.iter().map(|step| &*step.name).chain([&*chain.package]);
    names.into_iter().any(|name| ["cache", "memo", "once"].iter().any(|it| name.contains(it)))
}

pub(super) fn note_unmodelled(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let package = call.package();
    let is_listed = |known: &&str| match known.ends_with('/') {
        true => package.starts_with(known),
        false => package == *known,
    };
    let is_idempotency_store = call.name().ends_with("PersistenceLayer");
    if NETWORK_CLIENTS.iter().any(is_listed) || (package == "http" && call.name() == "putrequest") {
        m.note_uncounted(call.at, package);
    } else if is_idempotency_store {
        m.not_followed(call.at, "the calls that Powertools makes for idempotency are not counted");
    } else if call.chain.calls().count() > 1 && !super::aws::is_sdk(call.chain) {
        super::aws::boto3::note_api_call(m, call.name(), call.arguments, call.at);
    }
    Ok(None)
}

/// Whether the project is sure to ship a release of a package from before this one.
pub(super) fn predates(m: &Machine<'_>, package: &str, release: Version) -> bool {
    match m.project.version_of(package) {
        Some(PackageVersion::Pinned(newest, _) | PackageVersion::Range { highest: newest, .. }) => {
            newest < release
        }
        None => false,
    }
}
