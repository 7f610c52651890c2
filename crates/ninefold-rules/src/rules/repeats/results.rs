//! Whether anything looks at what a handler returns.

use ninefold_model::{Entry, FunctionId, Given, Poller, Sender, StartedBy, Stream};

use crate::Context;

/// Only mappings start it, and they take any result for success.
pub(super) fn is_result_ignored(context: Context<'_>, id: FunctionId) -> bool {
    let ignores = |entry: &Entry| {
        let StartedBy::Trigger(trigger) = entry.by else { return false };
        match &context.app.triggers[trigger.0].sender {
            Sender::Queue { polling, .. }
            | Sender::Stream(Stream { polling, .. })
            | Sender::Broker(polling) => {
                polling.poller == Poller::Mapping
                    && matches!(polling.reports_item_failures, Given::Unset | Given::Set(false, _))
            }
            _ => false,
        }
    };
    let entries = context.analysis.entries(id);
    !entries.is_empty() && entries.iter().all(ignores)
}
