//! Generators: those of delays, whose length limits the loop that goes through them, and those
//! that fail only once they are read.

use super::branches::is_failure;
use super::{At, Flow, Jump, Kind, Machine, Value};
use crate::ir::{Argument, Head, Loop, Node, Op};

/// A generator that yields more than this is taken to have no end in sight.
const MOST_ROUNDS: usize = 64;

impl Machine<'_> {
    /// Notes that the call at a place does its work only when its result is read.
    pub(crate) fn note_lazy(&mut self, at: At, flow: &Flow) {
        if let Some(trial) = self.trial.as_mut().filter(|_| is_failure(flow)) {
            trial.failed_lazily = Some(at);
        }
    }

    /// Evaluates what is stored in a variable. A generator has run by then, so its failure is put
    /// off until the variable is read, which may be inside a `try`.
    pub(super) fn eval_to_store(&mut self, node: &Node) -> Flow {
        let (flow, at) = (self.eval(node), self.at(node.place));
        let was_lazy = self.trial.as_mut().and_then(|it| it.failed_lazily.take()) == Some(at);
        match flow {
            Err(Jump::Throw(error)) if was_lazy => {
                let throw = Value::native(move |_, _, _| Err(Jump::Throw(error.clone())));
                Ok(Kind::Getter(throw.into()).into())
            }
            flow => flow,
        }
    }

    /// Runs a generator's loop round by round, if all that it does is work out numbers.
    pub(super) fn yield_numbers(&mut self, code: &Loop, at: At) -> Option<Flow> {
        let yielded = self.lookup("%yielded")?.object().filter(|_| is_arithmetic(&code.body))?;
        Some(self.run_to_end(code, at).map(|ended| {
            self.heap.edit(yielded).open |= !ended;
            Value::null()
        }))
    }

    /// Returns whether the end was reached.
    fn run_to_end(&mut self, code: &Loop, at: At) -> Result<bool, Jump> {
        match &code.head {
            Head::Each { item, of, .. } => {
                let collection = self.eval(of)?;
                let collection = self.settle(collection).map_err(Jump::Throw)?;
                let known = self.unrolled(&collection, at);
                let ended = known.is_some();
                for value in
                    known.map_or_else(|| self.any_item(&collection, at).map(|it| vec![it]), Ok)?
                {
                    self.whole_round(code, Some((item, value)))?;
                }
                Ok(ended)
            }
            Head::While { test, tests_first, .. } => {
                for round in 0..MOST_ROUNDS {
                    let holds =
                        if *tests_first || round > 0 { self.holds(test)?.0 } else { Some(true) };
                    if holds == Some(false) {
                        return Ok(true);
                    }
                    self.whole_round(code, None)?;
                    if holds.is_none() {
                        break;
                    }
                }
                Ok(false)
            }
        }
    }
}

fn is_arithmetic(node: &Node) -> bool {
    match &node.op {
        Op::Null | Op::Number(_) | Op::Name(_) => true,
        Op::Block(nodes) => nodes.iter().all(is_arithmetic),
        Op::Declare(_, value) | Op::Yield(value) | Op::Member(value, _) => is_arithmetic(value),
        Op::Assign(a, b) | Op::Update(_, a, b) | Op::Binary(_, a, b) => {
            is_arithmetic(a) && is_arithmetic(b)
        }
        Op::Call(call) => {
            let (Op::Name(name) | Op::Member(_, name)) = &call.callee.op else { return false };
            matches!(&**name, "min" | "max" | "pow" | "random" | "uniform")
                && call
                    .arguments
                    .iter()
                    .all(|it| matches!(it, Argument::Plain(it) if is_arithmetic(it)))
        }
        _ => false,
    }
}
