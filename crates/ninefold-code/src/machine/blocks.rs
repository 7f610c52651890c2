//! Runs a block's statements, from where a shortcut lets it start.

use super::shortcuts::Stop;
use super::{Flow, Machine, Value};
use crate::ir::Node;

impl Machine<'_> {
    pub(super) fn block(&mut self, statements: &[Node]) -> Flow {
        let (visit, first) = match self.enter_block() {
            (visit, Stop::Before(first)) => (visit, first),
            (_, Stop::End(flow)) => return flow,
        };
        let mut flow = Ok(Value::null());
        for (index, statement) in statements.iter().enumerate().skip(first) {
            self.offer_shortcut(&visit, || Stop::Before(index));
            self.pass_milestone()?;
            flow = self.eval(statement);
            let detour = self.paths.detour.take();
            if let (Err(_), Some(route)) = (&flow, detour) {
                let rest = &statements[index + 1..];
                let goes_on = self.aside_along(route.clone(), |machine| machine.block(rest));
                self.paths.detour = goes_on.then_some(route);
            }
            if flow.is_err() {
                break;
            }
        }
        self.offer_shortcut(&visit, || Stop::End(flow.clone()));
        flow
    }
}
