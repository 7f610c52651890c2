//! One request to the dependency, and the client's wait for its reply.

use super::Engine;
use super::agenda::FrameId;
use crate::Answer;
use crate::program::{DONE, HUNG, Timeout, failed};
use crate::time::NEVER;

impl Engine<'_> {
    #[inline]
    pub(super) fn send(&mut self, id: FrameId, timeout: &Option<Timeout>) {
        self.recorder.request();
        self.frames[id].event.for_each_carried(|event| {
            event.requests.set(event.requests.get() + 1);
            self.recorder.carried(event.requests.get());
        });
        self.ask(id, None, timeout);
    }

    #[inline]
    pub(super) fn hear(&mut self, id: FrameId, timeout: &Option<Timeout>) {
        let frame = &mut self.frames[id];
        if let note @ Some(_) = frame.note.take() {
            return self.ask(id, note, timeout);
        }
        let ending = frame.ending;
        if ending != DONE {
            self.recorder.failed_request();
        }
        self.leave(id, ending);
    }

    /// The answer tells whether the reply or the timeout comes first, so one timer does for both.
    #[inline]
    fn ask(&mut self, id: FrameId, note: Option<u64>, timeout: &Option<Timeout>) {
        let frame = &mut self.frames[id];
        let (at, ending, next_note) = match self.dependency.answer(note, self.now, &mut self.random)
        {
            Answer::Success(at) => {
                frame.event.for_each_carried(|event| {
                    if event.has_had_effect.replace(true) {
                        let flow = self.program.stages[frame.stage].flow;
                        self.recorder.repeat(flow.is_safe_to_repeat);
                    }
                });
                (at, DONE, None)
            }
            Answer::Failure(at, symptom) => (at, failed(symptom), None),
            Answer::Later(at, note) => (at, HUNG, Some(note)),
            Answer::Never => (NEVER, HUNG, None),
        };
        let limit = timeout.map_or(NEVER, |timeout| frame.started.saturating_add(timeout.after));
        match timeout {
            _ if at < limit => {
                (frame.ending, frame.note) = (ending, next_note);
                self.set_timer(id, at.max(self.now));
            }
            Some(timeout) => {
                frame.ending = timeout.ending;
                match note {
                    None => self.set_timeout(id, timeout),
                    Some(_) => self.set_timer(id, limit),
                }
            }
            None => {
                self.recorder.failed_request();
                self.leave(id, HUNG);
            }
        }
    }
}
