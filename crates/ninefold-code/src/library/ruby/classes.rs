//! What a class's body can do: mix modules in, and make methods and other classes.

use super::objects::{EXTENSIONS, NAME, instantiate, invoke, new_class, own_method};
use crate::ir::Name;
use crate::ir::ruby::{class_method, instance_method};
use crate::library::values::ruby::block_of;
use crate::library::{Answer, Method, Use};
use crate::machine::{Arguments, BUILTIN, Machine, ObjectId, Value};

/// `Class.new`, `Struct.new` and `Data.define`.
pub(super) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let class = match (call.package(), call.chain.name_from_end(1), call.name()) {
        (BUILTIN, "Class", "new") => new_class(m, Value::unknown(), call.arguments.nth(0)),
        (BUILTIN, "Struct", "new") | (BUILTIN, "Data", "define") => {
            let class = new_class(m, Value::unknown(), Value::null());
            add_accessors(m, class, call.arguments, instance_method);
            let names: Vec<_> = call.arguments.positional.iter().filter_map(Value::key).collect();
            let initialize = Value::native(move |m, given, _| {
                for (position, name) in names.iter().enumerate() {
                    let value =
                        given.get(position, name).cloned().unwrap_or_else(|| given.nth(position));
                    m.set_member(&given.this.clone().into(), &format!("@{name}"), value);
                }
                Ok(Value::null())
            });
            m.heap.set(class, instance_method("initialize"), initialize);
            class
        }
        _ => return Ok(None),
    };
    Ok(Some(class.into()))
}

pub(super) fn of_class(m: &mut Machine<'_>, class: ObjectId, call: &Method<'_>) -> Answer {
    let Method { receiver, name, arguments, at } = *call;
    match name {
        "new" => return instantiate(m, class, arguments.clone(), at).map(Some),
        "name" | "to_s" => return Ok(m.heap.field(class, NAME).cloned()),
        // `Singleton`.
        "instance" => {
            if m.heap.field(class, "%instance").is_none() {
                let instance = instantiate(m, class, Arguments::default(), at)?;
                m.heap.set(class, "%instance", instance);
            }
            return Ok(m.heap.field(class, "%instance").cloned());
        }
        "include" | "prepend" => {
            for module in &arguments.positional {
                m.heap.edit(class).items.insert(0, module.clone());
                if let Some(hook) = own_method(m, module, "included") {
                    invoke(m, &hook, Some(module), Arguments::of([class.into()]), at)?;
                }
            }
        }
        "extend" | "module_function" => {
            let added = if name == "extend" {
                arguments.positional.clone()
            } else {
                vec![receiver.clone()]
            };
            let earlier = m.heap.field(class, EXTENSIONS).and_then(|list| m.items(list));
            let all = m.heap.list([added, earlier.unwrap_or_default()].concat(), false);
            m.heap.set(class, EXTENSIONS, all);
        }
        "attr_reader" | "attr_writer" | "attr_accessor" => {
            add_accessors(m, class, arguments, instance_method)
        }
        "%class attr_accessor" => add_accessors(m, class, arguments, class_method),
        "alias_method" | "define_method" => {
            let other = arguments.nth(1);
            let aliased = other.text().and_then(|it| m.class_member(class, &instance_method(it)));
            let method = aliased.or_else(|| block_of(arguments).cloned());
            if let Some((name, method)) = arguments.nth(0).text().zip(method) {
                m.heap.set(class, instance_method(name), method);
            }
        }
        "def_delegator" | "def_delegators" => {
            let (holder, names) = (arguments.nth(0), arguments.positional.iter().skip(1));
            let count = if name == "def_delegator" { 1 } else { usize::MAX };
            for sent in names.take(count).filter_map(Value::key) {
                let renamed =
                    arguments.positional.get(2).filter(|_| count == 1).and_then(Value::key);
                let field = instance_method(renamed.as_ref().unwrap_or(&sent));
                m.heap.set(class, field, delegator(holder.key().unwrap_or_default(), sent));
            }
        }
        "private" | "public" | "protected" | "private_class_method" | "private_constant" => {}
        _ => return Ok(None),
    }
    Ok(Some(Value::null()))
}

fn add_accessors(
    m: &mut Machine<'_>,
    class: ObjectId,
    names: &Arguments,
    field: fn(&str) -> String,
) {
    for name in names.positional.iter().filter_map(Value::text) {
        let variable: Name = format!("@{name}").into();
        let accessor = Value::native(move |m, arguments, at| {
            let this = arguments.this.clone().into();
            if let Some(value) = arguments.positional.first() {
                let value = m.blame(value.clone());
                m.set_member(&this, &variable, value);
            }
            m.call_method(&this, &variable, Arguments::default(), at)
        });
        m.heap.set(class, field(name), accessor.clone());
        m.heap.set(class, field(&format!("{name}=")), accessor);
    }
}

/// A method that `Forwardable` passes on to what a variable or another method gives.
fn delegator(holder: Name, method: Name) -> Value {
    Value::native(move |m, mut arguments, at| {
        let target =
            m.call_method(&arguments.this.take().into(), &holder, Arguments::default(), at)?;
        m.call_method(&target, &method, arguments, at)
    })
}
