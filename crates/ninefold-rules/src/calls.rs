//! Walks over calls and wrappers, and words for them, that several rules share.

use ninefold_model::{Call, Function, FunctionId, Label, Wrapper, call_name};

use crate::Context;

/// A call, and the function that makes it.
#[derive(Clone, Copy)]
pub(crate) struct Made<'a> {
    pub(crate) id: FunctionId,
    pub(crate) function: &'a Function,
    pub(crate) call: &'a Call,
}

impl<'a> Context<'a> {
    pub(crate) fn calls(self) -> impl Iterator<Item = Made<'a>> {
        self.functions().flat_map(|(id, function)| {
            function.calls.iter().flatten().map(move |call| Made { id, function, call })
        })
    }

    /// The wrappers that repeat their call after an error or a throttle.
    pub(crate) fn wrappers(self) -> impl Iterator<Item = (Made<'a>, &'a Wrapper)> {
        let all = self
            .calls()
            .flat_map(|made| made.call.wrappers.iter().map(move |wrapper| (made, wrapper)));
        all.filter(|(_, wrapper)| wrapper.repeats_quick_failures())
    }
}

impl<'a> Made<'a> {
    /// Both empty if they are not known.
    pub(crate) fn service_and_operation(self) -> (&'a str, &'a str) {
        (
            self.call.service.as_deref().unwrap_or_default(),
            self.call.operation.as_deref().unwrap_or_default(),
        )
    }

    /// `DynamoDB PutItem`.
    pub(crate) fn name(self) -> String {
        call_name(self.call.service.as_deref(), self.call.operation.as_deref())
    }

    pub(crate) fn label(self, text: impl Into<String>) -> Label {
        Label::new(&self.call.span, text)
    }
}
