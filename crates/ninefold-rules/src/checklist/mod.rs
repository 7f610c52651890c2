//! The seven points, judged for each function from its chains and from what the rules found.

mod events;

use foldhash::{HashMap, HashSet};
use ninefold_model::{
    Chain, Checklist, Client, ClientReview, Count, Evidence, Finding, Function, FunctionId, Gap,
    GapKind, Given, Level, Maker, Origin, Point, Repeater, RetryQuota, Rules, Safety, Sdk, Spoken,
    Status, Version, call_name, fold,
};
use ninefold_syntax::Span;

use crate::Context;
use crate::destinations::{Readers, Safeguards};

/// Before this release, JS SDK v3 built a new strategy for each call, so its quota never ran out.
const FIRST_JS_WITH_A_QUOTA: Version = Version(3, 1008, 0);

/// `findings` are all that the rules found, whatever a team has chosen not to be shown.
pub fn checklists(context: Context<'_>, findings: &[Finding], gaps: &[Gap]) -> Vec<Checklist> {
    let mut chains: HashMap<_, Vec<_>> = HashMap::default();
    for chain in &context.analysis.chains {
        if let Maker::Function { id, call: Some(_) } = chain.maker {
            chains.entry(id).or_default().push(chain);
        }
    }
    let mut found: HashMap<_, Vec<_>> = HashMap::default();
    for (subject, finding) in findings
        .iter()
        .flat_map(|finding| finding.subjects.iter().map(move |subject| (subject, finding)))
    {
        found.entry((&subject.span, subject.label())).or_default().push(finding);
    }
    let has_gap: HashSet<_> = gaps
        .iter()
        .filter(|gap| gap.kind == GapKind::Call)
        .map(|gap| gap.subject.as_str())
        .collect();
    let (safeguards, readers) = (&Safeguards::of(context), &Readers::of(context));
    let checklist = |(id, function): (FunctionId, &Function)| {
        let identity = &function.identity;
        let chains = chains.get(&id).map_or(&[][..], Vec::as_slice);
        let findings =
            found.get(&(&identity.span, identity.label())).map_or(&[][..], Vec::as_slice);
        let has_gap = has_gap.contains(identity.label());
        Checklist {
            function: identity.clone(),
            points: Judge { context, safeguards, readers, id, function, chains, findings, has_gap }
                .points(),
        }
    };
    context.functions().filter(|(_, function)| !function.is_frameworks_own).map(checklist).collect()
}

fn evidence(status: Status, text: impl Into<String>, span: Option<&Span>) -> Evidence {
    Evidence { status, text: text.into(), span: span.cloned() }
}

struct Judge<'a> {
    context: Context<'a>,
    safeguards: &'a Safeguards<'a>,
    readers: &'a Readers<'a>,
    id: FunctionId,
    function: &'a Function,
    /// Those of calls that were read, worst first.
    chains: &'a [&'a Chain],
    findings: &'a [&'a Finding],
    has_gap: bool,
}

impl Judge<'_> {
    fn points(&self) -> Vec<Point> {
        let point = |id, title, all: Vec<Evidence>, if_none: &str| {
            let mut distinct: Vec<_> =
                fold(all, Evidence::clone).into_iter().filter_map(|mut same| same.pop()).collect();
            distinct.sort_by_key(|evidence| std::cmp::Reverse(evidence.status));
            if distinct.is_empty() {
                distinct.push(evidence(Status::Met, if_none, None));
            }
            Point { id, title, evidence: distinct }
        };
        let of_code = |mut all: Vec<Evidence>| {
            all.extend(self.unread_code());
            all
        };
        let of_triggers = |mut all: Vec<Evidence>| {
            all.extend(self.unknown_trigger());
            all
        };

        vec![
            point(
                "hops",
                "the hops are listed, with the layer that owns the retry",
                of_triggers(of_code(self.hops())),
                "",
            ),
            point(
                "product",
                "the product of the attempts is within its limit",
                of_triggers(of_code(self.product())),
                "it makes no call",
            ),
            point("timeouts", "timeouts are explicit, and fit", of_code(self.timeouts()), ""),
            point(
                "sdk",
                "a pinned SDK confirms the mode, attempts and quota",
                of_code(self.sdks()),
                "it uses no AWS SDK",
            ),
            point(
                "event-age",
                "events have a maximum age",
                of_triggers(self.event_ages()),
                "its triggers need none",
            ),
            point(
                "destination",
                "failures go to a destination that someone reads",
                of_triggers(self.destinations()),
                "its triggers need none",
            ),
            point(
                "repeats",
                "side effects are safe to repeat",
                of_code(self.repeats()),
                "it makes no call",
            ),
        ]
    }

    fn unread_code(&self) -> Option<Evidence> {
        let text = match &self.function.calls {
            None => "its code was not read",
            Some(_) if self.has_gap => "some of its calls could not be followed",
            Some(_) => return None,
        };
        Some(evidence(Status::Unknown, text, None))
    }

    fn unknown_trigger(&self) -> Option<Evidence> {
        self.context
            .analysis
            .entries(self.id)
            .is_empty()
            .then(|| evidence(Status::Unknown, "no trigger is known", None))
    }

    /// What these rules found. A finding that holds only under an assumption decides nothing.
    fn found(&self, rules: &[&str], least: Level) -> impl Iterator<Item = Evidence> {
        let counts = move |finding: &&&Finding| {
            rules.contains(&finding.rule)
                && (finding.level >= least || !finding.assumptions.is_empty())
        };
        self.findings.iter().filter(counts).map(|finding| {
            let status =
                if finding.assumptions.is_empty() { Status::NotMet } else { Status::Unknown };
            evidence(
                status,
                format!("{} [{}]", finding.message, finding.rule),
                Some(&finding.primary.span),
            )
        })
    }

    fn hops(&self) -> Vec<Evidence> {
        let hop = |route: &ninefold_model::Route| {
            let link = route.links.first()?;
            let retrying = |layer: &&std::sync::Arc<ninefold_model::Layer>| {
                layer.policies().iter().any(|policy| policy.attempts.value > Count::ONE)
            };
            let owner = route
                .layers
                .iter()
                .rfind(retrying)
                .map_or("nothing reruns it".to_owned(), |layer| {
                    format!("rerun by {}", layer.owner)
                });
            Some(evidence(Status::Met, format!("from {link}: {owner}"), Some(&link.span)))
        };
        let call = |chain: &&Chain| {
            let owners: Vec<_> = chain
                .factors()
                .filter(|factor| factor.multiplier() > Count::ONE)
                .map(|factor| factor.layer.owner.as_str())
                .collect();
            let owners =
                if owners.is_empty() { "nothing".to_owned() } else { owners.join(" round ") };
            evidence(
                Status::Met,
                format!("to {}: retried by {owners}", name(chain)),
                chain.call.span.as_ref(),
            )
        };
        self.context
            .analysis
            .routes(self.id)
            .filter_map(hop)
            .chain(self.chains.iter().map(call))
            .collect()
    }

    fn product(&self) -> Vec<Evidence> {
        let worst = self.chains.first().map(|chain| {
            let text = match chain.tally.worst() {
                Count::Unbounded => format!("only time limits the attempts of {}", name(chain)),
                attempts => format!("{} is attempted at most {attempts} times", name(chain)),
            };
            evidence(Status::Met, text, chain.call.span.as_ref())
        });
        self.found(&["retry-multiplication", "unbounded-retries"], Level::Note)
            .chain(worst)
            .collect()
    }

    fn timeouts(&self) -> Vec<Evidence> {
        let own = match &self.function.timeout {
            Given::Set(timeout, span) => Some(evidence(
                Status::Met,
                format!("the function's timeout is {}", Spoken(*timeout)),
                Some(span),
            )),
            Given::Unknown(reason, span) => Some(evidence(Status::Unknown, reason, Some(span))),
            Given::Unset if self.function.host.is_lambda() => Some(evidence(
                Status::NotMet,
                format!(
                    "the function has the default timeout of {}",
                    Spoken(self.function.timeout_or_default().value)
                ),
                Some(&self.function.identity.span),
            )),
            Given::Unset => {
                Some(evidence(Status::Unknown, "it has no timeout that a template shows", None))
            }
        };
        let call = |chain: &&Chain| {
            let inner = chain
                .layers
                .iter()
                .take_while(|layer| layer.role != ninefold_model::Role::Platform);
            let (limit, origin) = inner
                .filter_map(|layer| layer.time_allowed())
                .max_by_key(|(limit, origin)| limit.is_some() && origin.span().is_some())?;
            let (name, at) = (name(chain), chain.call.span.as_ref());
            Some(match (limit, origin) {
                (_, Origin::Assumed { reason, at }) => {
                    evidence(Status::Unknown, reason, at.as_ref())
                }
                (Some(limit), Origin::Set(span)) => {
                    evidence(Status::Met, format!("{name} waits {}", Spoken(limit)), Some(span))
                }
                (Some(limit), _) => evidence(
                    Status::NotMet,
                    format!("{name} waits the default of {}", Spoken(limit)),
                    at,
                ),
                (None, _) => evidence(Status::NotMet, format!("{name} can wait for ever"), at),
            })
        };
        let misfits = self
            .found(&["timeout-budget"], Level::Note)
            .chain(self.found(&["overlapping-retries", "visibility-timeout"], Level::Warning));
        own.into_iter().chain(self.chains.iter().filter_map(call)).chain(misfits).collect()
    }

    fn sdks(&self) -> Vec<Evidence> {
        let client = |chain: &&Chain| {
            let call = chain.call_in(self.context.app)?;
            let Client::Aws(client) = &call.client else { return None };
            let review = ClientReview::of(client, call.service.as_deref(), self.function);
            let Some((version, span)) = &review.pinned else {
                return Some(evidence(
                    Status::NotMet,
                    format!("{} is not pinned, so its defaults can change", client.package),
                    None,
                ));
            };
            let attempts = chain.factors().next_back()?.policy.attempts.clone();
            let mode = match (&review.mode, review.rules[0]) {
                (_, Rules::Legacy) => "legacy",
                (Some((mode, _)), _) if mode == "adaptive" => "adaptive",
                _ => "standard",
            };
            let has_quota = review.quota == RetryQuota::Full
                && (client.sdk != Sdk::JsV3 || *version >= FIRST_JS_WITH_A_QUOTA);
            let status = match (has_quota, attempts.origin.assumption()) {
                (false, _) => Status::NotMet,
                (true, Some(_)) => Status::Unknown,
                (true, None) => Status::Met,
            };
            let quota = if has_quota { "a retry quota" } else { "no retry quota" };
            Some(evidence(
                status,
                format!(
                    "{} {version}: {mode} mode, {} attempts, {quota}",
                    client.package, attempts.value
                ),
                Some(span),
            ))
        };
        self.chains.iter().filter_map(client).collect()
    }

    fn repeats(&self) -> Vec<Evidence> {
        let call = |chain: &&Chain| {
            let (status, reason) = match &chain.safety {
                Safety::Unsafe(hazard) if hazard.repeater == Repeater::Nothing => {
                    (Status::Met, Some("nothing repeats it".to_owned()))
                }
                Safety::Unsafe(hazard) if hazard.assumption.is_none() && hazard.guard.is_none() => {
                    (Status::NotMet, chain.safety.reason())
                }
                Safety::Unsafe(hazard) if hazard.guard.is_some() => {
                    (Status::Unknown, Some("a guard stops some repeats, and not all".to_owned()))
                }
                Safety::Safe(_) => (Status::Met, chain.safety.reason()),
                _ => (Status::Unknown, None),
            };
            let reason = reason.unwrap_or_else(|| "what a repeat does can't be told".to_owned());
            evidence(status, format!("{}: {reason}", name(chain)), chain.call.span.as_ref())
        };
        self.chains.iter().map(call).collect()
    }
}

fn name(chain: &Chain) -> String {
    call_name(chain.call.service.as_deref(), chain.call.operation.as_deref())
}
