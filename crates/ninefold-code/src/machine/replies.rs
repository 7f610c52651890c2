//! What the survey sees become of each call's reply.

use ninefold_model::Reply;

use super::{CallSet, Lineage, Machine, Source, Value};

impl Machine<'_> {
    /// Marks a value as the reply of the call that has just been made.
    pub(crate) fn as_reply(&mut self, reply: Value) -> Value {
        let call = self.survey.latest.filter(|_| self.trial.is_none());
        let replies = CallSet::of(call);
        if let Some(id) = reply.object().filter(|_| !replies.is_empty()) {
            self.heap.edit(id).reply_of = call.and_then(|call| u8::try_from(call).ok());
        }
        reply.descended(Lineage { replies, ..Lineage::of(Source::Unknown) })
    }

    /// The call whose reply a value is.
    pub(super) fn reply_of(&self, value: &Value) -> Option<usize> {
        self.heap.get(value.object()?).reply_of.filter(|_| self.trial.is_none()).map(usize::from)
    }

    /// Notes that a field of a value is read. With no name, it may be any.
    pub(crate) fn note_read(&mut self, value: &Value, name: Option<&str>) {
        for option in value.options() {
            let Some(call) = self.reply_of(option) else { continue };
            let reply = &mut self.survey.found[call].call.conduct.reply;
            match (&mut *reply, name) {
                (Reply::Read(names), Some(name)) if !names.iter().any(|it| it == name) => {
                    names.push(name.to_owned());
                }
                (_, Some(_)) => {}
                (_, None) => *reply = Reply::Escapes,
            }
        }
    }

    /// Notes that a value goes where it can't be followed.
    pub(crate) fn note_escape(&mut self, value: &Value) {
        self.lose_replies(self.whole_lineage(value));
    }

    /// Notes that a value is the handler's result.
    pub(crate) fn note_handler_result(&mut self, value: &Value) {
        let lineage = self.whole_lineage(value);
        for (call, found) in self.survey.found.iter_mut().enumerate() {
            found.call.conduct.returns_reply |= lineage.holds_replies && lineage.replies.has(call);
        }
    }

    pub(crate) fn lose_replies(&mut self, lineage: Lineage) {
        if lineage.holds_replies && self.trial.is_none() {
            let found = self.survey.found.iter_mut().enumerate();
            let lost = found.filter(|(call, _)| lineage.replies.has(*call));
            lost.for_each(|(_, found)| found.call.conduct.reply = Reply::Escapes);
        }
    }
}
