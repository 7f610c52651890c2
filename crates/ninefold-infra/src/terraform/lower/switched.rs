//! The inputs that the registry's Lambda module passes on only if a switch is on.

use ninefold_model::SwitchedInput;

use crate::terraform::evaluate::Evaluator;

const SWITCHED: [&str; 3] =
    ["maximum_retry_attempts", "maximum_event_age_in_seconds", "destination_on_failure"];
const SWITCH: &str = "create_async_event_config";

/// The switched inputs that a call passes to the module that is its scope.
pub(super) fn switched_inputs(
    evaluator: &Evaluator<'_>,
    call: usize,
    scope: usize,
) -> Vec<SwitchedInput> {
    if !evaluator.scope(scope).module.is_built_in {
        return Vec::new();
    }
    let is_off = matches!(evaluator.variable(scope, SWITCH).flag(), Ok(false));
    let passed = |name: &'static str| {
        let input = evaluator.argument(call, name)?;
        let [_, span] =
            input.written.filter(|_| input.value.options().iter().all(|it| !it.is_null()))?;
        let module = evaluator.instance(call).header.clone();
        Some(SwitchedInput { module, name, span, switch: SWITCH, is_off })
    };
    SWITCHED.into_iter().filter_map(passed).collect()
}
