//! Whether a chain's call is safe to repeat.
//!
//! A token protects only the layers inside the place where it is made, a condition does not by
//! itself make a write safe, and a guard against duplicates lowers the risk without removing it.

mod repeaters;
mod stores;

use ninefold_syntax::Span;

pub(super) use self::stores::Stores;
use crate::safety::operations::{self, Class, FIFO_WINDOW, Harm, Token};
use crate::safety::{USUAL_KEYS, updates};
use crate::{
    App, Cause, Chain, DuplicateGuard, Hazard, Machinery, Maker, Parameter, Parameters, Provenance,
    Repeater, Safety,
};

const RELAYED: &str =
    "it is delivered at least once, so its receivers must cope with duplicates anyway";

pub(super) fn judge(chain: &Chain, app: &App, stores: &Stores<'_>) -> Safety {
    let nothing_known = Parameters::default();
    let (parameters, resource, conduct) = match &chain.maker {
        Maker::Function { .. } => {
            let Some(call) = chain.call_in(app) else { return Safety::Unknown };
            (&call.parameters, call.resource.as_deref(), Some(&call.conduct))
        }
        Maker::Task { task, .. } => (&task.parameters, task.resource.as_deref(), None),

        Maker::Trigger(_) => (&nothing_known, None, None),
    };
    let (Some(service), Some(operation)) =
        (chain.call.service.as_deref(), chain.call.operation.as_deref())
    else {
        return Safety::Unknown;
    };
    let (repeater, factor) =
        repeaters::outermost(chain, !matches!(chain.maker, Maker::Function { .. }));
    let layer = factor.map(|factor| factor.index);
    let guard = conduct.and_then(|conduct| conduct.duplicate_guard.clone());
    let is_last = conduct.is_some_and(|conduct| conduct.is_last);
    Judge { chain, stores, parameters, resource, repeater, layer, guard, is_last }
        .operation(service, operation)
}

struct Judge<'a> {
    chain: &'a Chain,
    stores: &'a Stores<'a>,
    parameters: &'a Parameters,
    resource: Option<&'a str>,
    repeater: Repeater,
    layer: Option<usize>,
    guard: Option<DuplicateGuard>,
    is_last: bool,
}

impl Judge<'_> {
    fn operation(&self, service: &str, operation: &str) -> Safety {
        let token = || operations::token(service, operation);
        match operations::class(service, operation) {
            Class::Read => Safety::Safe("it only reads".to_owned()),
            Class::Natural => Safety::Safe("a repeat leaves the same state".to_owned()),
            Class::Keyed(name) => self.keyed(&[name.to_owned()], "creates it").with(|hazard| {
                hazard.minor = (service == "s3" && self.leaves_a_spare_object()).then_some(
                    "a repeat only leaves a spare object, in a bucket that notifies nothing",
                );
            }),
            Class::Duplicates(effect, harm) => self.tokened(token(), effect).with(|hazard| {
                hazard.minor = match harm {
                    Harm::Real => None,
                    Harm::Notice => self.seldom_resent(hazard),
                    Harm::Relay => Some(RELAYED),
                    Harm::Slight => Some("a repeat only bills or counts again"),
                };
            }),
            Class::Message { .. } if self.parameters.get("PhoneNumber").is_some() => self
                .tokened(None, "sends the text message")
                .with(|hazard| hazard.minor = self.seldom_resent(hazard)),
            Class::Message { body, token } => self.message(service, body, token),
            Class::PutItem => self.put_item(),
            Class::UpdateItem => self.update_item(),
            Class::Transaction => {
                match updates::accumulates(self.parameters, "TransactItems.*.Update.") {
                    Some(true) => self.tokened(token(), "applies the update"),
                    _ => Safety::Unknown,
                }
            }
            Class::StartExecution
                if self.stores.is_express(self.resource, &self.chain.call.caller) =>
            {
                self.relayed("starts the workflow")
            }
            Class::StartExecution => {
                let member =
                    if self.parameters.given.contains_key("Name") { "Name" } else { "name" };
                self.tokened(
                    Some(Token { member, is_filled: false, window: None }),
                    "starts the workflow",
                )
            }
            Class::Post => self.tokened(token(), "has its effect").with(|hazard| {
                let has_key = !matches!(hazard.cause, Cause::NoToken(_));
                hazard.assumption =
                    (!has_key).then_some("the request is taken to change something");
            }),
            Class::Unknown => match token()
                .filter(|token| self.parameters.get(token.member).is_some())
            {
                Some(token) => self.tokened(Some(token), "has its effect").with(|hazard| {
                    hazard.assumption = Some("nothing but the token is taken to stop a duplicate");
                }),
                None => Safety::Unknown,
            },
        }
    }

    /// A second object is only stored, unless it starts something or stands for a queue's or stream's record.
    fn leaves_a_spare_object(&self) -> bool {
        !self.is_polled() && self.stores.is_unwatched_bucket(self.resource)
    }

    /// In a batch, another record's failure repeats a notification too.
    fn seldom_resent(&self, hazard: &Hazard) -> Option<&'static str> {
        let is_seldom = hazard.cause == Cause::NoToken(None)
            && hazard.repeater == Repeater::Rerun
            && self.is_last
            && !self.is_batched()
            && self.chain.route.len() == 1;
        is_seldom.then_some(
            "it is the run's last call, so only a lost reply or a second delivery repeats it",
        )
    }

    fn is_batched(&self) -> bool {
        let machinery = self.layer.and_then(|at| self.chain.layers[at].machinery.as_ref());
        self.is_polled()
            && !matches!(machinery, Some(Machinery::Poller(polled)) if polled.batch == 1)
    }

    fn is_polled(&self) -> bool {
        let layer = self.layer.map(|at| &self.chain.layers[at]);
        layer.is_some_and(|layer| layer.delivers_at_least_once && !layer.keeps_request_id)
    }

    fn hazard(&self, effect: &'static str, cause: Cause) -> Safety {
        let (repeater, layer, guard) = (self.repeater, self.layer, self.guard.clone());
        Safety::Unsafe(Box::new(Hazard {
            effect,
            cause,
            repeater,
            layer,
            guard,
            minor: None,
            assumption: None,
        }))
    }

    /// Where a parameter is made anew by a layer that repeats the call. `Err` if that can't be told.
    fn remade<'p>(&self, parameter: &'p Parameter) -> Result<Option<&'p Span>, ()> {
        let is_async_rerun = || self.layer.is_some_and(|at| self.chain.layers[at].keeps_request_id);
        Ok(match (&parameter.provenance, self.repeater) {
            (_, Repeater::Nothing | Repeater::Client)
            | (Provenance::Constant | Provenance::Event, _) => None,
            (Provenance::Unknown, _) => return Err(()),
            (Provenance::RequestId, Repeater::Rerun) if !is_async_rerun() => Some(&parameter.span),
            (Provenance::RequestId, _) => None,
            (Provenance::Fresh { reused_by, .. }, Repeater::Wrapper(outermost))
                if *reused_by >= outermost =>
            {
                None
            }
            (Provenance::Fresh { made_at, .. }, _) => Some(made_at),
        })
    }

    fn keyed(&self, names: &[String], effect: &'static str) -> Safety {
        let mut is_known = !names.is_empty();
        for name in names {
            match self.parameters.get(name).map(|parameter| self.remade(parameter)) {
                Some(Ok(Some(made_at))) => {
                    return self.hazard(
                        effect,
                        Cause::FreshKey { parameter: name.clone(), made_at: made_at.clone() },
                    );
                }
                Some(Ok(None)) => {}
                Some(Err(())) | None => is_known &= self.repeater <= Repeater::Client,
            }
        }
        if is_known {
            Safety::Safe("each repeat has the same key".to_owned())
        } else {
            Safety::Unknown
        }
    }

    fn tokened(&self, token: Option<Token>, effect: &'static str) -> Safety {
        let Some(token) = token else { return self.hazard(effect, Cause::NoToken(None)) };
        let Some(given) = self.parameters.get(token.member) else {
            return match self.repeater {
                Repeater::Nothing | Repeater::Client if token.is_filled => Safety::Safe(format!(
                    "the SDK keeps one `{}` over its own retries",
                    token.member
                )),
                _ if !self.parameters.complete => Safety::Unknown,
                // A token that is forgotten before the last retry is no remedy.
                Repeater::Rerun
                    if token
                        .window
                        .is_some_and(|window| repeaters::last_retry(self.chain) > window) =>
                {
                    self.hazard(effect, Cause::NoToken(None))
                }
                _ => self.hazard(effect, Cause::NoToken(Some(token.member))),
            };
        };
        let parameter = token.member;
        match (self.remade(given), token.window) {
            (Err(()), _) => return Safety::Unknown,
            (Ok(Some(made_at)), _) => {
                return self
                    .hazard(effect, Cause::FreshToken { parameter, made_at: made_at.clone() });
            }
            (Ok(None), Some(window)) if self.repeater == Repeater::Rerun => {
                let last_retry = repeaters::last_retry(self.chain);
                if last_retry > window {
                    return self.hazard(
                        effect,
                        Cause::TokenExpires {
                            parameter,
                            at: given.span.clone(),
                            window,
                            last_retry,
                        },
                    );
                }
            }
            (Ok(None), _) => {}
        }
        Safety::Safe(format!("each repeat has the same `{parameter}`"))
    }

    /// A hand-over to a standard queue or topic, or to an Express workflow.
    fn relayed(&self, effect: &'static str) -> Safety {
        self.tokened(None, effect).with(|hazard| hazard.minor = Some(RELAYED))
    }

    fn message(&self, service: &str, body: &'static str, token: &'static str) -> Safety {
        const EFFECT: &str = "sends the message";
        let has = |name: &str| self.parameters.given.contains_key(name);
        let fifo = |member| {
            self.tokened(
                Some(Token { member, is_filled: false, window: Some(FIFO_WINDOW) }),
                EFFECT,
            )
        };
        let is_fifo = self.stores.is_fifo(service, self.resource, &self.chain.call.caller);
        let has_group = has(&token.replace("Deduplication", "Group"));
        match is_fifo {
            Some(false) => self.relayed(EFFECT),
            _ if has(token) => fifo(token),
            // A FIFO queue refuses a message with no id unless it deduplicates by content.
            _ if (is_fifo == Some(true) || has_group) && self.parameters.complete && has(body) => {
                fifo(body)
            }
            // Every message to a FIFO queue or topic has a group.
            None if !has_group && self.parameters.complete && has(body) => self.relayed(EFFECT),
            _ => Safety::Unknown,
        }
    }

    fn put_item(&self) -> Safety {
        const EFFECT: &str = "creates the item";
        if let Some(keys) = self.stores.table_keys(self.resource, &self.chain.call.caller) {
            return self
                .keyed(&keys.iter().map(|key| format!("Item.{key}")).collect::<Vec<_>>(), EFFECT);
        }
        match self.keyed(&["Item".to_owned()], EFFECT) {
            Safety::Unsafe(_) | Safety::Unknown => {}
            safe => return safe,
        }
        let is_usual = |name: &&String| USUAL_KEYS.iter().any(|key| key.eq_ignore_ascii_case(name));
        match self.keyed(
            &self.parameters.given.keys().filter(is_usual).cloned().collect::<Vec<_>>(),
            EFFECT,
        ) {
            hazard @ Safety::Unsafe(_) => hazard.with(|hazard| {
                hazard.assumption =
                    Some("the table is not in the audited files, and this is taken to be its key")
            }),
            _ => Safety::Unknown,
        }
    }

    fn update_item(&self) -> Safety {
        let (Some(accumulates), Some(expression)) =
            (updates::accumulates(self.parameters, ""), self.parameters.get("UpdateExpression"))
        else {
            return Safety::Unknown;
        };
        if !accumulates {
            return self.keyed(&["Key".to_owned()], "creates the item");
        }
        let condition = self
            .parameters
            .given
            .get("ConditionExpression")
            .filter(|_| updates::refuses_repeats(self.parameters));
        self.hazard("applies the update", Cause::Accumulates(expression.span.clone())).with(
            |hazard| {
                hazard.guard = hazard
                    .guard
                    .take()
                    .or(condition.map(|condition| DuplicateGuard::Check(condition.span.clone())));
            },
        )
    }
}

impl Safety {
    fn with(mut self, change: impl FnOnce(&mut Hazard)) -> Self {
        if let Self::Unsafe(hazard) = &mut self {
            change(hazard);
        }
        self
    }
}
