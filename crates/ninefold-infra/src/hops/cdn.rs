//! CloudFront in front of an API or a function URL.

use ninefold_model::{Cdn, Trigger};
use ninefold_syntax::limits;

use super::Linker;
use crate::evaluate::Resource;

impl<'a> Linker<'a> {
    /// Repeats each trigger that the distribution's origins serve, with the distribution in front.
    pub(super) fn distribution(&mut self, distribution: Resource<'a>) {
        let identity = distribution.identity();
        for origin in distribution.select("DistributionConfig.Origins.*") {
            let domain = origin.get("DomainName").text().unwrap_or_default();
            let id = domain.split_once(".execute-api.").or(domain.split_once(".lambda-url."));
            let Some(served) = id.and_then(|(id, _)| self.served.get(id)) else { continue };
            if self.app.triggers.len() + served.len() > limits::NODES {
                let reason = "there are too many routes to follow through it";
                return self.context.remarks.hop(&identity, reason, None);
            }
            let cdn = Cdn {
                identity: identity.clone(),
                connection_attempts: origin.get("ConnectionAttempts").count_in(1..=3),
                read_timeout: origin.get("CustomOriginConfig").get("OriginReadTimeout").seconds(),
            };
            for &at in served {
                let direct = self.app.triggers[at].clone();
                self.app.triggers.push(Trigger { cdn: Some(cdn.clone()), ..direct });
            }
        }
    }
}
