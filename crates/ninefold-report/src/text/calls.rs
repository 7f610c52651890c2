//! Calls as people name them.

use ninefold_model::CallSite;

pub(super) fn call_name(call: &CallSite) -> String {
    let service = call.service.as_deref().map(service_name);
    match (service, &call.operation, &call.span) {
        (Some(service), Some(operation), _) => format!("{service} {operation}"),
        (Some(service), None, None) => format!("{service} call, assumed"),
        (Some(service), None, Some(_)) => format!("{service} call"),
        (None, Some(operation), _) => operation.clone(),
        (None, None, None) => "one call, assumed".to_owned(),
        (None, None, Some(_)) => "an AWS call".to_owned(),
    }
}

/// botocore's name for a service, as AWS writes it.
fn service_name(service: &str) -> String {
    const SPELLED: [(&str, &str); 9] = [
        ("cloudformation", "CloudFormation"),
        ("cloudfront", "CloudFront"),
        ("cloudwatch", "CloudWatch"),
        ("cognito-idp", "Cognito"),
        ("dynamodb", "DynamoDB"),
        ("events", "EventBridge"),
        ("iot", "IoT"),
        ("secretsmanager", "Secrets Manager"),
        ("stepfunctions", "Step Functions"),
    ];
    const ACRONYM_LETTERS: usize = 3;
    match SPELLED.iter().find(|(name, _)| *name == service) {
        Some((_, spelled)) => (*spelled).to_owned(),
        None if service.len() <= ACRONYM_LETTERS || service == "http" => service.to_uppercase(),
        None => service
            .chars()
            .take(1)
            .flat_map(char::to_uppercase)
            .chain(service.chars().skip(1))
            .collect(),
    }
}
