//! Ruby's blocks, options and constants, and the objects and errors of its gems.

use crate::ir::ruby::BLOCK;
use crate::machine::{Arguments, Chain, Machine, Object, Shape, Value};

pub(in crate::library) fn block_of(arguments: &Arguments) -> Option<&Value> {
    arguments.keyword(BLOCK).filter(|block| !block.is_null())
}

/// The options that end a call, be they keywords or a hash. Null if there are none.
pub(in crate::library) fn options_of(
    m: &mut Machine<'_>,
    arguments: &Arguments,
    after: usize,
) -> Value {
    let keywords = arguments.keywords.iter().filter(|(name, _)| &**name != BLOCK);
    let keywords: Vec<_> = keywords.map(|(name, value)| (&**name, value.clone())).collect();
    match arguments.positional.get(after..).and_then(<[Value]>::last) {
        Some(last) if keywords.is_empty() => last.clone(),
        None if keywords.is_empty() && !arguments.open => Value::null(),
        _ => m.heap.record(keywords, arguments.open),
    }
}

/// An object of a library's, whose fields are what its methods of those names give.
pub(in crate::library) fn structure<'n>(
    m: &mut Machine<'_>,
    fields: impl IntoIterator<Item = (&'n str, Value)>,
) -> Value {
    let fields = fields.into_iter().map(|(name, value)| (name.into(), value)).collect();
    m.heap.add(Object { shape: Shape::Instance, fields, open: true, ..Object::default() }).into()
}

/// An error of a library's. `classes` are those below `StandardError`.
pub(in crate::library) fn error<'n>(
    m: &mut Machine<'_>,
    classes: &[&str],
    message: Value,
    fields: impl IntoIterator<Item = (&'n str, Value)>,
) -> Value {
    m.error(&[classes, &["StandardError", "Exception"]].concat(), message, fields)
}

/// A constant's name in full, such as `Net::HTTP::Get`, as far as the chain's first call.
pub(in crate::library) fn constant_path(chain: &Chain) -> String {
    let steps = chain.steps.iter().take_while(|step| step.call.is_none()).map(|step| &*step.name);
    let names = [&*chain.package].into_iter().chain(steps).filter(|name| !name.is_empty());
    names.collect::<Vec<_>>().join("::")
}
