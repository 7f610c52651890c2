//! The framework's rules for logical ids, from its `lib/plugins/aws/lib/naming.js`, and ours for Lift's.

use super::setting::Setting;
use crate::services::upper_first;

/// For the key of a function, a layer or a state machine.
pub(super) fn normalized(name: &str) -> String {
    upper_first(&name.replace('-', "Dash").replace('_', "Underscore"))
}

pub(super) fn alphanumeric(name: &str) -> String {
    upper_first(&name.replace(|c: char| !c.is_ascii_alphanumeric(), ""))
}

pub(super) fn method_id(path: &str, method: &str) -> String {
    let part = |part: &str| {
        let part = upper_first(&part.to_lowercase()).replace('-', "Dash");
        alphanumeric(&if part.contains('{') { part.replacen('}', "Var", 1) } else { part })
    };
    let path: String = path.split('/').map(part).collect();
    format!("ApiGatewayMethod{path}{}", upper_first(&method.to_lowercase()))
}

/// The logical id in an `Fn::GetAtt` of either form.
pub(super) fn attribute_owner(value: &Setting) -> Option<String> {
    let first = value.node.get("Fn::GetAtt").map(|it| it.items().first().unwrap_or(it))?;
    first.as_str()?.split('.').next().map(str::to_owned)
}

/// The part of a mapping's id that names its source. `in_arn` finds that in a written ARN.
pub(super) fn source_token(arn: &Setting, in_arn: fn(&str) -> Option<&str>) -> String {
    let named = arn.get("Fn::ImportValue").or(arn.get("Ref"));
    let joined = arn.get("Fn::Join").items().pop().and_then(|parts| parts.items().pop());
    let token = (arn.text().and_then(in_arn).or(named.text()))
        .or_else(|| joined.as_ref()?.text()?.rsplit('/').next());
    alphanumeric(attribute_owner(arn).as_deref().or(token).unwrap_or_default())
}

pub(super) fn queue_id(construct: &str) -> String {
    format!("{}LiftQueue", normalized(construct))
}

pub(super) fn dead_letter_id(construct: &str) -> String {
    format!("{}LiftDlq", normalized(construct))
}

/// What a reference names to get `${construct:address}`.
pub(super) fn construct_attribute(address: &str) -> Option<String> {
    Some(match address.split_once('.')? {
        (construct, "queueUrl") => queue_id(construct),
        (construct, "queueArn") => queue_id(construct) + ".Arn",
        (construct, "dlqUrl") => dead_letter_id(construct),
        (construct, "dlqArn") => dead_letter_id(construct) + ".Arn",
        _ => return None,
    })
}
