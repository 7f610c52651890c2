//! Functions of lists, sets and maps.

use foldhash::HashSet;

use crate::terraform::evaluate::{Evaluator, Place, equals};
use crate::terraform::value::{Fault, Field, Kind, Outcome, Value, invalid};

/// Terraform's own limit on `range`.
const LONGEST_RANGE: usize = 1024;

/// Building one is as much work as handling this many bytes.
const WORK_AN_ITEM: usize = 64;

pub(super) fn of_lists(
    place: Place<'_>,
    name: &str,
    arguments: &[Value],
) -> Outcome<Option<Value>> {
    let evaluator = place.evaluator;
    let joined = || Ok(arguments.iter().map(Value::items).collect::<Outcome<Vec<_>>>()?.concat());
    Ok(Some(match (name, arguments) {
        ("length", [value]) => match value.plain() {
            Kind::List(list) => list.items.len() as f64,
            Kind::Object(_) => value.fields()?.len() as f64,
            _ => value.string()?.chars().count() as f64,
        }
        .into(),
        ("element", [list, index]) => match (list.items()?, index.doubt()) {
            ([], _) => invalid("element is given an empty list")?,
            (_, Some(_)) => evaluator.index(list, index, None)?,
            (items, None) => {
                items[(index.number()? as i64).rem_euclid(items.len() as i64) as usize].clone()
            }
        },
        ("one", [list]) => match list.items()? {
            [] => Value::default(),
            [only] => only.clone(),
            _ => invalid("one is given several items")?,
        },
        ("list", _) => Value::list(arguments.to_vec()),
        ("concat", _) => Value::list(joined()?),
        ("flatten", [list]) => evaluator.flatten(list.items()?),
        ("compact", [list]) => {
            let items: Vec<_> = list.items()?.iter().filter(|it| !it.is_empty()).cloned().collect();
            let doubt =
                items.iter().find(|it| matches!(it.kind, Kind::Unknown(_))).and_then(Value::doubt);
            evaluator.at_most(Value::list(items), doubt.as_deref())
        }
        ("distinct", [list]) => {
            let mut seen = HashSet::default();
            let mut items = Vec::new();
            for item in list.items()? {
                items.extend(
                    seen.insert(evaluator.encode_json(item)?.marked()?).then(|| item.clone()),
                );
            }
            Value::list(items)
        }
        ("reverse", [list]) => Value::list(list.items()?.iter().rev().cloned().collect()),
        ("sort", [list]) => {
            let mut items = list.items()?.to_vec();
            items.sort_by_cached_key(|item| item.marked().ok());
            Value::list(items)
        }
        ("slice", [list, from, to]) => match list.items()?.get(from.whole()?..to.whole()?) {
            Some(items) => Value::list(items.to_vec()),
            None => invalid("slice is given a range outside its list")?,
        },
        ("chunklist", [list, size]) => {
            let size = Some(size.whole()?).filter(|&size| size > 0).unwrap_or(usize::MAX);
            Value::list(list.items()?.chunks(size).map(|it| Value::list(it.to_vec())).collect())
        }
        ("contains", [list, wanted]) => {
            any_is(true, list.items()?.iter().map(|item| equals(item, wanted)))?.into()
        }
        ("index", [list, wanted]) => {
            let mut tests = list.items()?.iter().map(|item| equals(item, wanted)).enumerate();
            match tests.find(|(_, test)| !matches!(test, Ok(false))) {
                Some((at, test)) => test.map(|_| at as f64)?.into(),
                None => invalid("index does not find its item")?,
            }
        }
        ("anytrue", [list]) => any_is(true, list.items()?.iter().map(Value::flag))?.into(),
        ("alltrue", [list]) => (!any_is(false, list.items()?.iter().map(Value::flag))?).into(),
        ("range", [_] | [_, _] | [_, _, _]) => {
            let range = range(&arguments.iter().map(Value::number).collect::<Outcome<Vec<_>>>()?)?;
            evaluator.spend(range.size().bytes).map(|()| range)?
        }
        ("setunion", _) => Value::set(joined()?),
        ("setintersection" | "setsubtract", [first, others @ ..]) => {
            let texts =
                |set: &Value| set.items()?.iter().map(Value::string).collect::<Outcome<Vec<_>>>();
            let mut items: Vec<_> = texts(first)?.into_iter().zip(first.items()?).collect();
            for other in others {
                let other = HashSet::from_iter(texts(other)?);
                items.retain(|(text, _)| other.contains(text) == (name == "setintersection"));
            }
            Value::set(items.into_iter().map(|(_, item)| item.clone()).collect())
        }
        ("setproduct", _) => {
            let mut rows = vec![Vec::new()];
            for factor in arguments {
                let items = factor.items()?;
                evaluator.spend(
                    rows.len().saturating_mul(items.len() * WORK_AN_ITEM * arguments.len()),
                )?;
                let longer = |row: &Vec<Value>, item: &Value| {
                    [&row[..], std::slice::from_ref(item)].concat()
                };
                rows = rows
                    .iter()
                    .flat_map(|row| items.iter().map(move |it| longer(row, it)))
                    .collect();
            }
            Value::list(rows.into_iter().map(Value::list).collect())
        }
        _ => return Ok(None),
    }))
}

pub(super) fn of_maps(place: Place<'_>, name: &str, arguments: &[Value]) -> Outcome<Option<Value>> {
    let evaluator = place.evaluator;
    let field = |(key, value): (&Value, &Value)| Ok(Field::new(key.marked()?, value.clone()));
    Ok(Some(match (name, arguments) {
        ("lookup", [map, key, default @ ..]) => evaluator.index(map, key, default.first())?,
        ("merge", _) => evaluator.merge(arguments)?,
        ("keys" | "values", [map]) => {
            let (keys, values) = evaluator.entries(map)?.into_iter().unzip();
            Value::list(if name == "keys" { keys } else { values })
        }
        ("zipmap", [keys, values]) => Value::object(
            keys.items()?.iter().zip(values.items()?).map(field).collect::<Outcome<_>>()?,
        ),
        ("map", _) => {
            let pairs = arguments.iter().step_by(2).zip(arguments.iter().skip(1).step_by(2));
            Value::object(pairs.map(field).collect::<Outcome<_>>()?)
        }
        _ => return Ok(None),
    }))
}

/// One test that is known to have this result settles it, whatever else is unknown.
fn any_is(wanted: bool, tests: impl Iterator<Item = Outcome<bool>>) -> Outcome<bool> {
    let mut result = Ok(false);
    for test in tests {
        match test {
            Ok(found) if found == wanted => return Ok(true),
            Ok(_) => {}
            Err(fault) => result = Err(fault),
        }
    }
    result
}

fn range(numbers: &[f64]) -> Outcome {
    let (start, end) =
        if let [start, end, ..] = *numbers { (start, end) } else { (0.0, numbers[0]) };
    let step = numbers.get(2).copied().unwrap_or(if end < start { -1.0 } else { 1.0 });
    match ((end - start) / step).ceil() {
        count if (0.0..=LONGEST_RANGE as f64).contains(&count) => Ok(Value::list(
            (0..count as usize).map(|at| (start + at as f64 * step).into()).collect(),
        )),
        _ => invalid(format!("range makes more than {LONGEST_RANGE} numbers")),
    }
}

impl Evaluator<'_> {
    fn flatten(&self, items: &[Value]) -> Value {
        let (mut flat, mut doubt) = (Vec::new(), None);
        let mut waiting: Vec<_> = items.iter().rev().collect();
        while let Some(item) = waiting.pop() {
            match &item.kind {
                Kind::List(list) => waiting.extend(list.items.iter().rev()),
                Kind::Unknown(hole) => {
                    doubt = Some(hole.reason.clone());
                    flat.extend(hole.options.is_empty().then(|| item.clone()));
                    waiting.extend(hole.options.iter().rev());
                }
                _ => flat.push(item.clone()),
            }
        }
        self.at_most(Value::list(flat), doubt.as_deref())
    }

    /// A map that is unknown may replace any value that comes before it.
    fn merge(&self, maps: &[Value]) -> Outcome {
        let (mut fields, mut rest) = (Vec::<Field>::new(), None);
        for map in maps.iter().filter(|map| !map.is_null()) {
            if let Kind::Object(object) = &self.opened(map).kind {
                fields.extend(object.fields.iter().cloned());
                rest = rest.or(object.rest.clone());
                continue;
            }
            let Err(Fault::Unknown(reason)) = map.mismatch::<()>("a map") else {
                return invalid("merge is given something that is not a map");
            };
            self.spend(WORK_AN_ITEM * fields.len())?;
            for field in &mut fields {
                field.value = self.at_most(field.value.clone(), Some(&reason));
            }
            rest = Some(reason);
        }
        Ok(Value::open_object(fields, rest))
    }
}
