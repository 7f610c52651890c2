//! Works out the lineage of values, and of all that they hold.

use super::lineage::Draw;
use super::{At, Kind, Lineage, Machine, RUN_TIME_PART, Shape, Source, Value};

impl Value {
    /// An unknown value from a source.
    pub(crate) fn from_source(source: Source) -> Self {
        Self::unknown().descended(Lineage::of(source))
    }

    pub(crate) fn descended(mut self, lineage: Lineage) -> Self {
        self.marks.lineage = self.marks.lineage | lineage;
        self
    }

    /// Its own lineage, in which only a constant is unmarked.
    pub(crate) fn lineage(&self) -> Lineage {
        let lineage = self.marks.lineage;
        let is_open = match &self.kind {
            Kind::Partial(text) => text.contains(RUN_TIME_PART),
            Kind::Unknown | Kind::Foreign(_) | Kind::Between(..) | Kind::Clock { .. } => true,
            Kind::OneOf(options) => options.iter().any(Self::is_unknown),
            _ => false,
        };
        let is_untraced = lineage.source == Source::Unmarked && lineage.draw.is_none();
        if is_open && is_untraced { lineage | Lineage::of(Source::Unknown) } else { lineage }
    }
}

impl Machine<'_> {
    /// Calls `visit` on a value and on what it holds. Returns `false` if there was too much.
    pub(crate) fn visit_parts(&self, value: &Value, visit: &mut dyn FnMut(&Value)) -> bool {
        const MOST_PARTS: usize = 256;
        let mut pending = vec![value];
        for _ in 0..MOST_PARTS {
            let Some(part) = pending.pop() else { return true };
            visit(part);
            for option in part.options() {
                match &option.kind {
                    Kind::Promise(settled) => pending.extend(settled.as_ref().as_ref().ok()),
                    Kind::Object(id) => {
                        let object = self.heap.get(*id);
                        if !matches!(object.shape, Shape::Scope | Shape::Class) {
                            // Only the last are reached.
                            let (parts, first) =
                                (object.fields.values().chain(&object.items), pending.len());
                            pending.extend(parts.rev().take(MOST_PARTS));
                            pending[first..].reverse();
                        }
                    }
                    _ => {}
                }
            }
        }
        false
    }

    /// The lineage of a value and of all that it holds. A trial needs only what tells of its failure.
    pub(crate) fn whole_lineage(&self, value: &Value) -> Lineage {
        let is_leaf = !matches!(value.kind, Kind::Object(_) | Kind::OneOf(_) | Kind::Promise(_));
        if self.trial.is_some() {
            let tells_of_failure = self.failures() > 0 && self.shows_failure(value);
            return Lineage { tells_of_failure, ..value.marks.lineage };
        } else if is_leaf {
            return value.lineage();
        }
        let mut whole = Lineage::NONE;
        let is_complete = self.visit_parts(value, &mut |part| {
            whole = whole | part.lineage();
            whole.holds_replies |= part.options().iter().any(|it| self.reply_of(it).is_some());
        });
        if is_complete { whole } else { whole | Lineage::of(Source::Unknown) }
    }

    /// Whether the failure under trial has a part in a value.
    pub(crate) fn shows_failure(&self, value: &Value) -> bool {
        let mut failed = false;
        let mut visit =
            |part: &Value| failed |= part.marks.failed || part.marks.lineage.tells_of_failure;
        !self.visit_parts(value, &mut visit) || failed
    }

    /// The lineage of a new random value or reading of the clock.
    pub(crate) fn draw(&mut self, at: At, reads_clock: bool) -> Lineage {
        let index = u8::try_from(self.survey.draws.len()).ok().filter(|_| self.trial.is_none());
        if index.is_none() {
            return Lineage::of(Source::Unknown);
        }
        self.update_draws();
        self.survey.draws.push(Draw { at, reads_clock, shallowest: self.depth });
        Lineage { draw: index, ..Lineage::NONE }
    }

    /// Brings each draw's `shallowest` up to date.
    pub(crate) fn update_draws(&mut self) {
        let shallowest = std::mem::replace(&mut self.shallowest, self.depth);
        self.survey.draws.iter_mut().for_each(|it| it.shallowest = it.shallowest.min(shallowest));
    }

    pub(crate) fn draw_of(&self, lineage: Lineage) -> Option<Draw> {
        self.survey.draws.get(usize::from(lineage.draw?)).copied()
    }
}
