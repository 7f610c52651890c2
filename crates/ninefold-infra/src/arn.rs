//! The parts of an ARN, any of which may be a marker.

#[derive(Clone, Copy)]
pub(crate) struct Arn<'a> {
    pub(crate) service: &'a str,
    /// API Gateway's integration URIs hold the service that they call here.
    pub(crate) account: &'a str,
    pub(crate) resource: &'a str,
}

impl<'a> Arn<'a> {
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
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

/// Each ARN with this kind of resource, such as `:function:`, that is embedded in a longer text.
pub(crate) fn embedded_names<'a>(text: &'a str, kind: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(kind).skip(1).filter_map(|rest| {
        rest.split(|c: char| !c.is_alphanumeric() && !"-_.${}".contains(c)).next()
    })
}
