//! Calls as people name them.

use ninefold_model::CallSite;

pub(crate) fn call_name(call: &CallSite) -> String {
    let name = ninefold_model::call_name(call.service.as_deref(), call.operation.as_deref());
    match (&call.span, &call.service) {
        (Some(_), _) => name,
        (None, Some(_)) => format!("{name}, assumed"),
        (None, None) => "one call, assumed".to_owned(),
    }
}
