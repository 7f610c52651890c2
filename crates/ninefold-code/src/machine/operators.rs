//! Arithmetic, comparison and the joining of text.

use super::events::Event;
use super::{At, Kind, Machine, Marks, Object, RUN_TIME_PART, Shape, Value};
use crate::ir::Operator;
use crate::library;

/// Longer text names no resource.
const LONGEST_TEXT: usize = 2048;

impl Machine<'_> {
    pub(crate) fn binary(
        &mut self,
        operator: Operator,
        left: &Value,
        right: &Value,
        at: At,
    ) -> Value {
        let result = match (left.options(), right.options()) {
            ([_], [_]) => self.binary_of_two(operator, left, right, at),
            (lefts, rights) if lefts.len() * rights.len() <= 32 => {
                let events = self.event_count();
                let pairs = lefts.iter().flat_map(|a| rights.iter().map(move |b| (a, b)));
                let results: Vec<_> =
                    pairs.map(|(a, b)| self.binary_of_two(operator, a, b, at)).collect();
                let result = Value::any_of(results);
                if !self.take_events(events).is_empty() && !result.is_scalar() {
                    self.record_event(Event::Undecided(left.origin.unwrap_or(at)));
                }
                result
            }
            _ => Value::unknown(),
        };
        let mut marks = left.marks | right.marks;
        if result.object().is_none() && !marks.lineage.is_filler {
            marks.lineage = left.lineage() | right.lineage();
        }
        let marks = if keeps_fresh(operator, &result) { marks } else { marks.blurred() };
        Value { origin: left.origin.or(right.origin), ..result }.marked(marks)
    }

    fn binary_of_two(&mut self, operator: Operator, left: &Value, right: &Value, at: At) -> Value {
        match operator {
            Operator::Equal
            | Operator::NotEqual
            | Operator::Less
            | Operator::LessOrEqual
            | Operator::Greater
            | Operator::GreaterOrEqual => self.compare(operator, left, right, at),
            Operator::In => {
                self.note_read(right, left.text());
                self.contains(right, left)
            }
            Operator::InstanceOf => self.is_instance(left, right).into(),
            _ => (arithmetic(operator, left, right))
                .or_else(|| library::combine(self, operator, left, right, at))
                .or_else(|| self.combine_data(operator, left, right))
                .into(),
        }
    }

    fn compare(&mut self, operator: Operator, left: &Value, right: &Value, at: At) -> Value {
        if let Some(per_second) = clock_rate(left).or(clock_rate(right))
            && let Some((a, b)) = ticks(left).zip(ticks(right))
        {
            self.record_event(Event::Deadline((a - b).abs() / per_second));
            return Value::from(holds(operator, a, b)).marked(Marks::USUAL);
        }
        // JavaScript compares a number with text, such as a variable from the environment.
        let coerces = self.is_javascript() && (left.number().is_some() || right.number().is_some());
        let numeric = |value: &Value| {
            value.number().or_else(|| value.text().filter(|_| coerces)?.parse().ok())
        };
        if let Some((a, b)) = numeric(left).zip(numeric(right)) {
            if self.trial.is_some() {
                let operands = [left.derive(a), right.derive(b)];
                self.record_event(Event::Compared { at: self.key(at), operator, operands });
            }
            return holds(operator, a, b).into();
        }
        let is_equality = matches!(operator, Operator::Equal | Operator::NotEqual);
        let verdict =
            equal(left, right).or_else(|| self.equal_contents(left, right)).filter(|_| is_equality);
        let unread = if left.number().is_some() { right } else { left };
        let may_bound = !is_equality || left.number().is_some() || right.number().is_some();
        if verdict.is_none() && may_bound && (!unread.marks.failed || !is_equality) {
            self.record_event(Event::Undecided(unread.origin.unwrap_or(at)));
        }
        if !is_equality && (left.is_null() || right.is_null()) {
            return false.into();
        }
        verdict.map(|equal| equal == (operator == Operator::Equal)).into()
    }

    /// Python's comparison of a list or record with an empty one.
    fn equal_contents(&self, left: &Value, right: &Value) -> Option<bool> {
        let is_empty = |value: &Value| value.object().is_some() && self.truth(value) == Some(false);
        let other = if is_empty(right) { left } else { Some(right).filter(|_| is_empty(left))? };
        self.truth(other).map(|has_any| !has_any)
    }

    /// Whether a list has an item, a record a key, or a text a part.
    pub(crate) fn contains(&self, whole: &Value, part: &Value) -> Value {
        if let Some((text, part)) = whole.wording().zip(part.text()) {
            let found = text.contains(part);
            return (found || whole.text().is_some()).then_some(found).into();
        }
        if let (Kind::Range(range), Some(number)) = (&whole.kind, part.number()) {
            let ends = range[0].number().zip(range[1].number());
            return ends.map(|(start, stop)| (start..stop).contains(&number)).into();
        }
        let Some(object) = whole.object().map(|id| self.heap.get(id)) else {
            return Value::unknown();
        };
        if object.shape == Shape::List {
            let verdicts = || object.items.iter().map(|item| equal(item, part));
            let found = verdicts().any(|verdict| verdict == Some(true));
            let certain = !object.open && (found || verdicts().all(|verdict| verdict.is_some()));
            return Value::from(certain.then_some(found)).marked(object.marks());
        }
        let present = match part.key().map(|key| object.fields.get(&key)) {
            Some(Some(value)) => {
                let may_be_absent = value.options().iter().any(Value::is_null);
                return value.derive((!may_be_absent || value.is_null()).then_some(!may_be_absent));
            }
            Some(None) => (!object.open && object.shape == Shape::Record).then_some(false),
            None => None,
        };
        Value::from(present).marked(object.marks())
    }

    fn combine_data(&mut self, operator: Operator, left: &Value, right: &Value) -> Option<Value> {
        match operator {
            Operator::Multiply => {
                let (items, times) = (self.items(left)?, right.number()? as usize);
                let length = items.len().saturating_mul(times).min(Object::MOST_ITEMS + 1);
                Some(self.heap.list(items.into_iter().cycle().take(length).collect(), false))
            }
            Operator::Add if left.wording().is_some() || right.wording().is_some() => {
                Some(self.concatenate(&[left.clone(), right.clone()]))
            }
            Operator::Add => {
                let first = self.heap.shaped(left, Shape::List)?;
                let second = self.heap.shaped(right, Shape::List);
                let open = first.open || second.is_none_or(|list| list.open);
                let items = first.items.iter().chain(second.into_iter().flat_map(|it| &it.items));
                Some(self.heap.list(items.cloned().collect(), open))
            }
            Operator::Remainder => {
                let values = self.one_or_many(right);
                let pattern = left.text()?.replace("%d", "%s");
                Some(self.interpolate(pattern.split("%s"), values))
            }
            Operator::BitOr => {
                self.heap.shaped(left, Shape::Record)?;
                let merged = self.heap.record([], false);
                self.copy_fields(&merged, left);
                self.copy_fields(&merged, right);
                Some(merged)
            }
            _ => None,
        }
    }

    /// Puts values between the parts of a text.
    pub(crate) fn interpolate<'t>(
        &self,
        parts: impl Iterator<Item = &'t str>,
        values: Vec<Value>,
    ) -> Value {
        let values = values.into_iter().chain(std::iter::repeat_with(Value::unknown));
        let mut pieces: Vec<_> =
            parts.zip(values).flat_map(|(part, it)| [part.into(), it]).collect();
        pieces.pop();
        self.concatenate(&pieces)
    }

    /// Joins values as text.
    pub(crate) fn concatenate(&self, pieces: &[Value]) -> Value {
        let (mut text, mut settled, mut marks) = (String::new(), true, Marks::default());
        for piece in pieces {
            marks = marks | Marks { lineage: self.whole_lineage(piece), ..piece.marks };
            marks.lineage.names_item = false;
            let piece = self.message_of(piece).unwrap_or(piece);
            match (&piece.kind, piece.key()) {
                (_, Some(known)) => text.push_str(&known),
                (Kind::Partial(partial), _) => text.push_str(partial),
                _ => text.push_str(RUN_TIME_PART),
            }
            settled &= piece.is_scalar() && !piece.is_null();
            if text.len() > LONGEST_TEXT {
                return Value::from(Kind::Partial(RUN_TIME_PART.into())).marked(marks);
            }
        }
        Value::from(if settled { Kind::Text(text.into()) } else { Kind::Partial(text.into()) })
            .marked(marks)
    }
}

/// Whether a result differs whenever an operand does. A verdict or a count of minutes does not.
fn keeps_fresh(operator: Operator, result: &Value) -> bool {
    match operator {
        Operator::Add | Operator::Subtract | Operator::Multiply => true,
        Operator::Divide | Operator::FloorDivide => clock_rate(result).is_some_and(|it| it >= 1.0),
        Operator::Remainder => result.wording().is_some(),
        _ => false,
    }
}

pub(super) fn holds(operator: Operator, a: f64, b: f64) -> bool {
    match operator {
        Operator::Less => a < b,
        Operator::LessOrEqual => a <= b,
        Operator::Greater => a > b,
        Operator::GreaterOrEqual => a >= b,
        Operator::NotEqual => a != b,
        _ => a == b,
    }
}

/// Whether two values are equal, if that is known.
pub(super) fn equal(left: &Value, right: &Value) -> Option<bool> {
    match (&left.kind, &right.kind) {
        (Kind::Number(a), Kind::Number(b)) => Some(a == b),
        _ if left.is_scalar() && right.is_scalar() => Some(left.same(right)),
        (Kind::Unknown | Kind::OneOf(_), _) | (_, Kind::Unknown | Kind::OneOf(_)) => None,
        (Kind::Null, Kind::Foreign(chain)) | (Kind::Foreign(chain), Kind::Null) => {
            library::is_thing(chain).then_some(false)
        }
        (Kind::Null, _) | (_, Kind::Null) => Some(false),
        (Kind::Object(_), Kind::Bool(_)) | (Kind::Bool(_), Kind::Object(_)) => Some(false),
        (Kind::Object(a), Kind::Object(b)) => (a == b).then_some(true),
        _ => None,
    }
}

fn clock_rate(value: &Value) -> Option<f64> {
    if let Kind::Clock { per_second, .. } = value.kind { Some(per_second) } else { None }
}

fn ticks(value: &Value) -> Option<f64> {
    if let Kind::Clock { ticks, .. } = value.kind { Some(ticks) } else { value.number() }
}

fn arithmetic(operator: Operator, left: &Value, right: &Value) -> Option<Value> {
    let apply = |a: f64, b: f64| match operator {
        Operator::Add => Some(a + b),
        Operator::Subtract => Some(a - b),
        Operator::Multiply => Some(a * b),
        Operator::Divide => Some(a / b),
        Operator::FloorDivide => Some((a / b).floor()),
        Operator::Remainder => Some(a % b),
        Operator::Power => Some(a.powf(b)),
        Operator::ShiftLeft => Some(a * b.exp2()),
        _ => None,
    };
    if let Some(rate) = clock_rate(left).or(clock_rate(right)) {
        let (a, b) = (ticks(left)?, ticks(right)?);
        let per_second = match (operator, clock_rate(left)) {
            (Operator::Add | Operator::Subtract, _) => rate,
            (Operator::Multiply, None) => rate * a,
            (Operator::Multiply | Operator::Divide, _) => apply(rate, b)?,
            _ => return None,
        };
        return Some(Kind::Clock { ticks: apply(a, b)?, per_second }.into());
    }
    let coerced = |value: &Value| {
        let number = || value.text().filter(|_| operator != Operator::Add)?.parse().ok();
        value.bounds().or_else(|| number().map(|number: f64| (number, number)))
    };
    let ((a, b), (c, d)) = (coerced(left)?, coerced(right)?);
    let corners = [apply(a, c)?, apply(a, d)?, apply(b, c)?, apply(b, d)?];
    let extreme = |pick: fn(f64, f64) -> f64| corners.into_iter().fold(f64::NAN, pick);
    Some(library::between(extreme(f64::min), extreme(f64::max)))
}
