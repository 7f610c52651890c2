//! One cycle from each strongly connected component of a graph, in linear time.

use std::collections::VecDeque;

/// An edge is its two ends, and a cycle is the indices of its edges in order.
///
/// Each cycle starts at the lowest node of its component.
pub(super) fn cycles(nodes: usize, edges: &[(usize, usize)]) -> Vec<Vec<usize>> {
    let (mut leaving, mut entering) = (vec![Vec::new(); nodes], vec![Vec::new(); nodes]);
    for (index, &(from, to)) in edges.iter().enumerate() {
        leaving[from].push(index);
        entering[to].push(from);
    }
    // Kosaraju's algorithm: against the edges, from whatever finished last.
    let mut component = vec![None; nodes];
    for root in finishing_order(&leaving, edges).into_iter().rev() {
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            if component[node].is_none() {
                component[node] = Some(root);
                pending.extend(&entering[node]);
            }
        }
    }
    let mut is_searched = vec![false; nodes];
    let mut reached_by = vec![None; nodes];
    let mut found = Vec::new();
    for start in 0..nodes {
        if component[start].is_none_or(|root| std::mem::replace(&mut is_searched[root], true)) {
            continue;
        }
        let mut pending = VecDeque::from([start]);
        while let Some(node) = pending.pop_front() {
            for &edge in &leaving[node] {
                let to = edges[edge].1;
                if component[to] == component[start] && reached_by[to].is_none() {
                    reached_by[to] = Some(edge);
                    pending.push_back(to);
                }
            }
        }
        let before = |&edge: &usize| {
            Some(edges[edge].0).filter(|&from| from != start).and_then(|from| reached_by[from])
        };
        let mut cycle: Vec<_> = std::iter::successors(reached_by[start], before).collect();
        cycle.reverse();
        found.extend((!cycle.is_empty()).then_some(cycle));
    }
    found
}

fn finishing_order(leaving: &[Vec<usize>], edges: &[(usize, usize)]) -> Vec<usize> {
    let mut is_seen = vec![false; leaving.len()];
    let mut order = Vec::with_capacity(leaving.len());
    for root in 0..leaving.len() {
        if std::mem::replace(&mut is_seen[root], true) {
            continue;
        }
        let mut path = vec![(root, leaving[root].iter())];
        while let Some((node, rest)) = path.last_mut() {
            match rest.map(|&edge| edges[edge].1).find(|&to| !is_seen[to]) {
                Some(to) => {
                    is_seen[to] = true;
                    path.push((to, leaving[to].iter()));
                }
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
    }
    order
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_component_gives_its_shortest_cycle() {
        let edges = [(0, 1), (1, 2), (2, 3), (3, 1), (2, 1), (3, 4), (4, 4), (5, 0)];
        assert_eq!(super::cycles(6, &edges), [vec![1, 4], vec![6]]);
    }

    #[test]
    fn a_long_ring_needs_no_stack() {
        let edges: Vec<_> = (0..200_000).map(|node| (node, (node + 1) % 200_000)).collect();
        assert_eq!(super::cycles(200_000, &edges)[0].len(), 200_000);
    }
}
