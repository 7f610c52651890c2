//! Finding a resource by the name or ARN that it has once deployed.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use foldhash::HashMap;

use super::Identity;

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
        let holders = self.by_name.entry(name.to_owned()).or_insert_with(|| Vec::with_capacity(1));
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
