//! Finding a resource by the name or ARN that it has once deployed.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use foldhash::HashMap;

use crate::Identity;

/// Resources of one kind by deployed name.
///
/// A repository may hold many applications that use one name, so the nearest wins: the same stack,
/// then the same deployment, then the closest folder. A tie finds nothing.
#[derive(Debug)]
pub struct Directory<Id> {
    by_name: HashMap<String, Vec<(Id, Identity)>>,
    /// Sorted by path within each reach, so the closest folder is always a neighbour.
    shared_names: HashMap<String, BTreeSet<(Reach, Utf8PathBuf, usize)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Stack(usize),
    Deployment(usize),
    Anywhere,
}

fn reaches(identity: &Identity) -> [Reach; 3] {
    [Reach::Stack(identity.stack), Reach::Deployment(identity.deployment), Reach::Anywhere]
}

impl<Id> Default for Directory<Id> {
    fn default() -> Self {
        Self { by_name: HashMap::default(), shared_names: HashMap::default() }
    }
}

impl<Id: Clone> Directory<Id> {
    pub fn insert(&mut self, name: &str, id: Id, identity: &Identity) {
        let holders = self.by_name.entry(name.to_owned()).or_default();
        holders.push((id, identity.clone()));
        if holders.len() > 1 {
            let places = self.shared_names.entry(name.to_owned()).or_default();
            for (at, (_, holder)) in holders.iter().enumerate().rev().take(2) {
                places.extend(
                    reaches(holder)
                        .map(|reach| (reach, holder.span.source().path().to_owned(), at)),
                );
            }
        }
    }

    pub fn find(&self, name: &str, from: &Identity) -> Option<Id> {
        let holders = self.by_name.get(name)?;
        let Some(places) = self.shared_names.get(name) else { return Some(holders[0].0.clone()) };
        let path = from.span.source().path();
        for reach in reaches(from) {
            let here = (reach, path.to_owned(), 0);
            let neighbours =
                places.range(..&here).rev().take(2).chain(places.range(&here..).take(2));
            let mut near: Vec<_> = neighbours
                .filter(|(other, ..)| *other == reach)
                .map(|(_, other, at)| {
                    (Reverse(path.iter().zip(other).take_while(|(a, b)| a == b).count()), *at)
                })
                .collect();
            near.sort_unstable();
            match near[..] {
                [] => {}
                // Twins in one stack are alternatives under a condition, and either will do.
                [(first, _), (second, _), ..]
                    if first == second && !matches!(reach, Reach::Stack(_)) =>
                {
                    return None;
                }
                [(_, at), ..] => return Some(holders[at].0.clone()),
            }
        }
        None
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

/// The parts of an ARN, any of which may be a marker.
#[derive(Clone, Copy)]
pub struct Arn<'a> {
    pub service: &'a str,
    /// API Gateway's integration URIs hold the service that they call here.
    pub account: &'a str,
    pub resource: &'a str,
}

impl<'a> Arn<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        // A document that CloudFormation does not evaluate may still hold `${AWS::Region}`.
        let mut in_braces = false;
        let mut parts = text.trim().strip_prefix("arn:")?.splitn(5, |c| {
            in_braces = c == '{' || in_braces && c != '}';
            c == ':' && !in_braces
        });
        let (_partition, service, _region) = (parts.next()?, parts.next()?, parts.next()?);
        // An integration URI has no account: `arn:aws:apigateway:us-east-1:sqs:path/...`.
        Some(Self { service, account: parts.next()?, resource: parts.next()? })
    }
}

/// Comes before the stack's number in a marker for something of that stack's own.
pub const IN_STACK: &str = "__";

/// Whether a text is just the marker for a name that the deployment makes up, which no other resource has.
pub fn is_generated_name(text: &str) -> bool {
    let marker = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
    marker.is_some_and(|name| name.contains(IN_STACK) && !name.contains(['.', '}']))
}
