//! Whether anything looks at what a handler returns.

use ninefold_model::{Entry, FunctionId, Given, Poller, StartedBy};

use crate::Context;

/// Only mappings start it, and they take any result for success.
pub(super) fn is_result_ignored(context: Context<'_>, id: FunctionId) -> bool {
    let ignores = |entry: &Entry| {
        let StartedBy::Trigger(trigger) = entry.by else { return false };
        context.app.triggers[trigger.0].sender.polling().is_some_and(|polling| {
            polling.poller == Poller::Mapping
                && matches!(polling.reports_item_failures, Given::Unset | Given::Set(false, _))
        })
    };
    let entries = context.analysis.entries(id);
    !entries.is_empty() && entries.iter().all(ignores)
}
