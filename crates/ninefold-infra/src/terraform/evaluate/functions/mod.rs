//! Terraform's built-in functions. The result of one that is not here is unknown.

mod collections;
mod encoding;
mod files;
mod patterns;
mod text;

pub(crate) use self::files::whole_file;
use super::{Evaluator, Place};
use crate::terraform::syntax::Call;
use crate::terraform::value::{Fault, Kind, Outcome, Value, invalid};

/// Their work does not grow with their arguments, which a loop may pass them again and again.
const SHALLOW: [&str; 3] = ["element", "length", "lookup"];

/// A function is applied to each option of this many arguments.
const CHOICES: usize = 2;

impl Place<'_> {
    pub(super) fn call(self, call: &Call) -> Outcome {
        let evaluator = self.evaluator;
        let mut values = call.arguments.iter().map(|argument| self.evaluate(argument));
        match call.name.as_str() {
            "try" => {
                let found = values.find(Result::is_ok);
                return found.unwrap_or_else(|| invalid("no argument of try has a value"));
            }
            "can" => {
                return match values.next() {
                    Some(Ok(Value { kind: Kind::Unknown(hole), .. })) => {
                        Err(Fault::Unknown(hole.reason.clone()))
                    }
                    first => Ok(matches!(first, Some(Ok(_))).into()),
                };
            }
            _ => {}
        }
        let mut arguments = values.collect::<Outcome<Vec<_>>>()?;
        if let Some(last) = arguments.pop_if(|_| call.expands) {
            arguments.extend_from_slice(last.items()?);
        }
        let mut result = match self.apply_to_options(&call.name, &arguments, CHOICES) {
            // A hash of a name is the same wherever it is worked out.
            Err(Fault::Unknown(reason)) => {
                match arguments.iter().map(Value::marked).collect::<Outcome<Vec<_>>>() {
                    Ok(texts) => evaluator.same_unknown((&call.name, texts), &reason),
                    Err(_) => evaluator.unknown(&reason),
                }
            }
            outcome => outcome?,
        };
        if result.origin.is_none() && result.variable.is_none() {
            result.variable = arguments.iter().find_map(|argument| argument.variable.clone());
        }
        Ok(result)
    }

    fn apply_to_options(self, name: &str, arguments: &[Value], choices: usize) -> Outcome {
        let choice = arguments.iter().position(|argument| argument.options().len() > 1);
        // Text holds a marker for a choice, and stays one text.
        let takes_markers = matches!(name, "format" | "templatefile");
        let Some(at) = choice.filter(|_| choices > 0 && !takes_markers) else {
            return self.apply(name, arguments);
        };
        self.evaluator.across(&arguments[at], &|option| {
            let mut chosen = arguments.to_vec();
            chosen[at] = option.clone();
            self.apply_to_options(name, &chosen, choices - 1)
        })
    }

    fn apply(self, name: &str, arguments: &[Value]) -> Outcome {
        if !SHALLOW.contains(&name) {
            self.evaluator.spend(arguments.iter().map(|argument| argument.size().bytes).sum())?;
        }
        type Group = fn(Place<'_>, &str, &[Value]) -> Outcome<Option<Value>>;
        let groups: [Group; 7] = [
            collections::of_lists,
            collections::of_maps,
            text::apply,
            patterns::apply,
            files::apply,
            encoding::apply,
            of_scalars,
        ];
        let result = groups.iter().find_map(|group| group(self, name, arguments).transpose());
        result.unwrap_or_else(|| Err(Fault::Unknown(format!("{name}() is not evaluated").into())))
    }
}

/// Numbers, and conversions. What only passes a value on keeps its origin.
fn of_scalars(place: Place<'_>, name: &str, arguments: &[Value]) -> Outcome<Option<Value>> {
    let extreme = |is_better: fn(f64, f64) -> bool| {
        let mut best = &arguments[0];
        for other in arguments {
            best = if is_better(other.number()?, best.number()?) { other } else { best };
        }
        Ok(best.clone())
    };
    Ok(Some(match (name, arguments) {
        ("abs", [number]) => number.number()?.abs().into(),
        ("ceil", [number]) => number.number()?.ceil().into(),
        ("floor", [number]) => number.number()?.floor().into(),
        ("pow", [base, power]) => base.number()?.powf(power.number()?).into(),
        ("signum", [number]) => match number.number()? {
            0.0 => 0.0.into(),
            number => number.signum().into(),
        },
        ("min", [_, ..]) => extreme(|a, b| a < b)?,
        ("max", [_, ..]) => extreme(|a, b| a > b)?,
        ("sum", [list]) => list.items()?.iter().map(Value::number).sum::<Outcome<f64>>()?.into(),
        ("parseint", [text, base]) => {
            let base = Some(base.whole()?).filter(|base| (2..=36).contains(base));
            let digits = text.string()?;
            match base.and_then(|base| i64::from_str_radix(&digits, base as u32).ok()) {
                Some(number) => (number as f64).into(),
                None => invalid("parseint is not given a whole number")?,
            }
        }
        ("tobool" | "tonumber" | "tostring" | "tolist" | "toset", [value]) if value.is_null() => {
            value.clone()
        }
        ("tobool", [value]) => value.replaced(Kind::Bool(value.flag()?)),
        ("tonumber", [value]) => value.replaced(Kind::Number(value.number()?)),
        ("tostring", [value]) if value.doubt().is_some() => value.clone(),
        ("tostring", [value]) => value.replaced(Kind::Text(value.string()?)),
        ("tolist", [list]) => list.replaced(Value::list(list.items()?.to_vec()).kind),
        ("toset", [list]) => list.replaced(Value::set(list.items()?.to_vec()).kind),
        ("tomap" | "nonsensitive", [value]) => value.clone(),
        ("sensitive", [value]) => place.evaluator.conceal("it", value),
        ("coalesce" | "coalescelist", _) => place.evaluator.first_filled(arguments)?,
        _ => return Ok(None),
    }))
}

impl Evaluator<'_> {
    /// The first that is not null or empty. One that may be is a choice between it and the next.
    fn first_filled(&self, values: &[Value]) -> Outcome {
        let mut filled = values.iter().filter(|value| !value.is_empty()).peekable();
        let mut options = Vec::new();
        while let Some(unknown) = filled.next_if(|value| matches!(value.kind, Kind::Unknown(_))) {
            options.extend(unknown.options().iter().filter(|it| !it.is_empty()).cloned());
        }
        let doubt = values.iter().find_map(Value::doubt);
        options.extend(filled.next().cloned());
        match options.is_empty() {
            true => invalid("every argument of coalesce is empty"),
            false => Ok(self.one_of(options, &doubt.unwrap_or_default())),
        }
    }
}
