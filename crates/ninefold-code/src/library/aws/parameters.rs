//! Powertools' parameters utility, which makes SDK calls for the program.

use ninefold_model::Sdk;

use super::{Helper, Request, rethrow_as};
use crate::library::{Answer, Use, error_classes};
use crate::machine::{Machine, Value};

/// A function, or a provider and its method, without case or underscores; the service; the operation.
const CALLS: [(&str, &str, &str); 16] = [
    ("getparameter", "ssm", "GetParameter"),
    ("getparameters", "ssm", "GetParametersByPath"),
    ("getparametersbyname", "ssm", "GetParameters"),
    ("setparameter", "ssm", "PutParameter"),
    ("getsecret", "secretsmanager", "GetSecretValue"),
    ("setsecret", "secretsmanager", "PutSecretValue"),
    ("getappconfig", "appconfigdata", "GetLatestConfiguration"),
    ("ssmproviderget", "ssm", "GetParameter"),
    ("ssmproviderset", "ssm", "PutParameter"),
    ("ssmprovidergetmultiple", "ssm", "GetParametersByPath"),
    ("ssmprovidergetparametersbyname", "ssm", "GetParameters"),
    ("secretsproviderget", "secretsmanager", "GetSecretValue"),
    ("secretsproviderset", "secretsmanager", "PutSecretValue"),
    ("appconfigproviderget", "appconfigdata", "GetLatestConfiguration"),
    ("dynamodbproviderget", "dynamodb", "GetItem"),
    ("dynamodbprovidergetmultiple", "dynamodb", "Query"),
];

pub(in crate::library) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let is_utility = match call.package() {
        "aws_lambda_powertools" => call.chain.has("parameters"),
        package => package == "@aws-lambda-powertools/parameters",
    };
    if !is_utility {
        return Ok(None);
    }
    let path = call
        .chain
        .calls()
        .map(|(name, _)| name)
        .collect::<String>()
        .replace('_', "")
        .to_lowercase();
    let Some(&(_, service, operation)) = CALLS.iter().find(|row| row.0 == path) else {
        return Ok(None);
    };
    let provider = call.chain.calls().rev().nth(1).map(|(_, made)| &made.arguments);
    let setting = |name: &str| match m.is_python() {
        true => provider?.keyword(name).cloned(),
        false => m.option(&provider?.nth(0), name),
    };
    let client = ["boto3_client", "awsSdkV3Client"].into_iter().find_map(setting);
    let of_client = |client: Value| {
        let arguments = &client.chain()?.made()?.arguments;
        Some(if m.is_python() {
            arguments.keyword("config").cloned().unwrap_or_else(Value::null)
        } else {
            arguments.nth(0)
        })
    };
    let config = || ["boto_config", "config", "clientConfig"].into_iter().find_map(setting);
    let package = format!("@aws-sdk/client-{}", service.replace("secrets", "secrets-"));
    let request = Request {
        sdk: if m.is_python() { Sdk::Botocore } else { Sdk::JsV3 },
        package: if m.is_python() { "botocore".to_owned() } else { package },
        service: Some(service.to_owned()),
        operation: Some(operation.to_owned()),
        options: client
            .map(|it| Value::any_of(it.usable_options().into_iter().map(|it| of_client(it).into())))
            .or_else(config)
            .into_iter()
            .collect(),
        input: Value::unknown(),
        resource: Some(call.arguments.nth(0)),
        signal: None,
        helper: Some(if operation.starts_with("Put") { Helper::Other } else { Helper::Cache }),
        built: Vec::new(),
    };
    let flow =
        request.send(m, call.at).map(|reply| Value::unknown().descended(reply.marks.lineage));
    let class =
        if operation.starts_with("Put") { "SetParameterError" } else { "GetParameterError" };
    let flow = rethrow_as(m, flow, &error_classes(m, class));
    if m.is_python() { flow } else { m.promise_of(flow) }.map(Some)
}
