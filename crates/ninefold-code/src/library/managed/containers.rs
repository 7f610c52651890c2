//! Containers of dependencies, and .NET's configuration.

use super::aws;
use crate::library::values::managed::{Act, GUESSED, kind_of, part};
use crate::library::{Answer, http};
use crate::machine::{Arguments, At, Chain, Machine, ObjectId, Value};

const CONFIGURATION: &str = "Configuration";

pub(super) fn stand_in(m: &mut Machine<'_>, class: &Chain, at: At) -> Option<Value> {
    matches!(class.name(), "IConfiguration" | "IConfigurationRoot").then(|| configuration(m, at))
}

/// Only what the environment gives it is known.
fn configuration(m: &mut Machine<'_>, at: At) -> Value {
    let configuration = part(m, CONFIGURATION, at);
    let variables = m.heap.get(ObjectId::ENVIRONMENT).fields.clone();
    if let Some(id) = configuration.object() {
        let settings = m.heap.edit(id);
        settings.fields.extend(
            variables.into_iter().map(|(name, value)| (name.replace("__", ":").into(), value)),
        );
        settings.open = true;
    }
    configuration
}

/// These are extension methods, so their names alone tell them.
pub(super) fn method(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (first, at) = (act.nth(0), act.at);
    let is_class = |it: &&Value| {
        m.definition_of(it).is_some() || it.chain().is_some_and(|it| it.made().is_none())
    };
    let classes: Vec<_> =
        act.types.iter().chain(act.arguments.positional.iter().filter(is_class)).cloned().collect();
    let replaces = !act.name.starts_with("Try");
    Ok(Some(match (act.name.trim_start_matches("Try"), classes.first()) {
        (
            "GetService"
            | "GetRequiredService"
            | "GetRequiredKeyedService"
            | "GetBean"
            | "GetInstance",
            Some(class),
        ) => m.provide(class, at)?,
        ("CreateInstance", Some(class)) if m.definition_of(class).is_some() => {
            m.assemble(class, &[], at)?
        }
        ("AddSingleton" | "AddScoped" | "AddTransient", _) => {
            let given = act.arguments.positional.iter().find(|it| !is_class(it)).cloned();
            register(m, &classes, given, replaces, at)?;
            act.receiver.clone()
        }
        ("AddAWSService", Some(class)) => {
            let client = class.chain().and_then(|it| aws::by_default(m, it, at));
            m.register(class, Value::from(client).returned_by_call(), replaces);
            act.receiver.clone()
        }
        ("AddHttpClient", _) => {
            let client = http::managed::registered(m, act)?;
            if let Some((class, made)) = classes.first().zip(classes.last().cloned()) {
                let given = [("HttpClient", client.clone())];
                m.register(
                    class,
                    Value::native(move |m, _, at| m.assemble(&made, &given, at)),
                    true,
                );
            }
            client
        }
        ("ConfigureServices", _) if first.is_function() => {
            m.call(&first, Arguments::starting([]), at)?;
            act.receiver.clone()
        }
        ("ConfigureHttpClientDefaults", _) => {
            m.not_followed(
                at,
                "what `ConfigureHttpClientDefaults` adds to each client is not counted",
            );
            act.receiver.clone()
        }
        ("AddEnvironmentVariables", _) => configuration(m, at),
        ("GetValue", _) if act.class == CONFIGURATION => {
            let value = m.entry(act.receiver, &first, at)?;
            let is_text =
                act.types.first().and_then(Value::chain).is_none_or(|it| it.name() == "string");
            let typed = |text: &str| {
                text.parse::<f64>()
                    .map(Value::from)
                    .or(text.to_lowercase().parse::<bool>().map(Value::from))
                    .ok()
            };
            if is_text { value } else { value.derive(value.text().and_then(typed)) }
        }
        (name, _) if act.class == CONFIGURATION && (name.starts_with("Add") || name == "Build") => {
            act.receiver.clone()
        }
        _ => return Ok(None),
    }))
}

fn register(
    m: &mut Machine<'_>,
    classes: &[Value],
    given: Option<Value>,
    replaces: bool,
    at: At,
) -> Answer {
    let factory = match (given, classes.last().cloned()) {
        (Some(factory), Some(_)) if factory.is_function() => {
            Value::native(move |m, _, at| m.call(&factory, Arguments::starting([]), at))
        }
        (Some(instance), Some(_)) => instance.returned_by_call(),
        // The compiler takes the type from the value.
        (Some(given), None) => {
            let instance = if given.is_function() {
                m.call(&given, Arguments::starting([]), at)?
            } else {
                given
            };
            let class = m.class_of(&instance).map(Value::from).or_else(|| {
                Some(
                    Chain::package(GUESSED)
                        .member(
                            &aws::class_name(m, &instance)
                                .or(kind_of(m, &instance).map(str::to_owned))?,
                        )
                        .into(),
                )
            });
            m.register(&class.into(), instance.returned_by_call(), replaces);
            return Ok(None);
        }
        (None, Some(class)) => Value::native(move |m, _, at| match class.chain() {
            Some(foreign) => Ok(aws::by_default(m, foreign, at)
                .or_else(|| super::stand_in(m, foreign, at))
                .into()),
            None => m.assemble(&class, &[], at),
        }),
        (None, None) => return Ok(None),
    };
    m.register(&classes[0], factory, replaces);
    Ok(None)
}

pub(super) fn property(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let is_builders = act.name == CONFIGURATION && act.receiver.is_unknown() && !m.invoked;
    Ok(is_builders.then(|| configuration(m, act.at)))
}
