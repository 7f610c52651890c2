//! Finding a resource by the name or ARN that it has once deployed.

use std::collections::HashMap;

use crate::Identity;

/// Resources of one kind by deployed name.
///
/// A repository may hold many applications that use one name, so the nearest wins: the same stack,
/// then the same deployment, then the closest folder. A tie finds nothing.
#[derive(Debug)]
pub struct Directory<Id> {
    by_name: HashMap<String, Vec<(Id, Identity)>>,
}

impl<Id> Default for Directory<Id> {
    fn default() -> Self {
        Self { by_name: HashMap::new() }
    }
}

impl<Id: Clone> Directory<Id> {
    pub fn insert(&mut self, name: &str, id: Id, identity: &Identity) {
        self.by_name.entry(name.to_owned()).or_default().push((id, identity.clone()));
    }

    pub fn find(&self, name: &str, from: &Identity) -> Option<Id> {
        let candidates = self.by_name.get(name)?;
        // Stacks are usually inserted in order, which keeps a name that thousands share quick to find.
        if let Ok(at) = candidates.binary_search_by_key(&from.stack, |(_, identity)| identity.stack)
        {
            return Some(candidates[at].0.clone());
        }
        let nearness = |other: &Identity| {
            let folders = from.span.source().path().iter().zip(other.span.source().path());
            (
                other.stack == from.stack,
                other.deployment == from.deployment,
                folders.take_while(|(a, b)| a == b).count(),
            )
        };
        let best = candidates.iter().map(|(_, identity)| nearness(identity)).max()?;
        let mut nearest = candidates.iter().filter(|(_, identity)| nearness(identity) == best);
        let found = nearest.next()?;
        nearest.next().is_none().then(|| found.0.clone())
    }
}

/// A function as callers name it: `name`, `name:alias`, or a whole or partial ARN.
#[derive(Debug, PartialEq, Eq)]
pub struct FunctionName<'a> {
    pub name: &'a str,
    /// An alias or version. `$LATEST` is `None`.
    pub qualifier: Option<&'a str>,
}

impl<'a> FunctionName<'a> {
    pub fn parse(text: &'a str) -> Self {
        let qualified = text.split_once(":function:").map_or(text, |(_, rest)| rest);
        match qualified.split_once(':') {
            Some((name, qualifier)) => {
                Self { name, qualifier: Some(qualifier).filter(|&alias| alias != "$LATEST") }
            }
            None => Self { name: qualified, qualifier: None },
        }
    }
}

/// The resource's own name in an ARN or a queue URL, without version or alias. A bare name stays.
pub fn name_in_arn(text: &str) -> &str {
    if !text.starts_with("arn:") {
        return text.rsplit('/').next().unwrap_or(text);
    }
    let resource = text.splitn(6, ':').last().unwrap_or(text);
    let mut parts = resource.split([':', '/']);
    let first = parts.next().unwrap_or(resource);
    parts.next().unwrap_or(first)
}
