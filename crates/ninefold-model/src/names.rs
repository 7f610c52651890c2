//! ARNs, and the names that resources have once deployed.

/// A function as callers name it: `name`, `name:alias`, or a whole or partial ARN.
#[derive(Debug, PartialEq, Eq)]
pub struct FunctionName<'a> {
    pub name: &'a str,
    /// An alias or version. `$LATEST` is `None`.
    pub qualifier: Option<&'a str>,
}

impl<'a> FunctionName<'a> {
    pub fn parse(text: &'a str) -> Self {
        let qualified = text.split_once(":function:").map_or(text, |(_, rest)| rest);
        match qualified.split_once(':') {
            Some((name, qualifier)) => {
                Self { name, qualifier: Some(qualifier).filter(|&alias| alias != "$LATEST") }
            }
            None => Self { name: qualified, qualifier: None },
        }
    }
}

/// The resource's own name in an ARN or a queue URL, without version or alias. A bare name stays.
pub fn name_in_arn(text: &str) -> &str {
    if !text.starts_with("arn:") {
        return text.rsplit('/').next().unwrap_or(text);
    }
    let resource = text.splitn(6, ':').last().unwrap_or(text);
    let mut parts = resource.split([':', '/']);
    let first = parts.next().unwrap_or(resource);
    parts.next().unwrap_or(first)
}

/// The parts of an ARN, any of which may be a marker.
#[derive(Clone, Copy)]
pub struct Arn<'a> {
    pub service: &'a str,
    /// API Gateway's integration URIs hold the service that they call here.
    pub account: &'a str,
    pub resource: &'a str,
}

impl<'a> Arn<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        // A document that CloudFormation does not evaluate may still hold `${AWS::Region}`.
        let mut in_braces = false;
        let mut parts = text.trim().strip_prefix("arn:")?.splitn(5, |c| {
            in_braces = c == '{' || in_braces && c != '}';
            c == ':' && !in_braces
        });
        let (_partition, service, _region) = (parts.next()?, parts.next()?, parts.next()?);
        // An integration URI has no account: `arn:aws:apigateway:us-east-1:sqs:path/...`.
        Some(Self { service, account: parts.next()?, resource: parts.next()? })
    }
}

/// Comes before the stack's number in a marker for something of that stack's own.
pub const IN_STACK: &str = "__";

/// Whether a text is just the marker for a name that the deployment makes up, which no other resource has.
pub fn is_generated_name(text: &str) -> bool {
    let marker = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
    marker.is_some_and(|name| name.contains(IN_STACK) && !name.contains(['.', '}']))
}
