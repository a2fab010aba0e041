//! Lays out the graph of principles and the methodologies that they are bound to.

use snaffle_evolution::{PrincipleHealth, Report};
use snaffle_policy::Dimension;

const ROW: usize = 22;

pub(super) struct Graph {
    pub(super) height: usize,
    pub(super) headings: Vec<(Dimension, usize)>,
    pub(super) principles: Vec<Node>,
    pub(super) methodologies: Vec<Node>,
    /// The positions in those two lists that are bound.
    pub(super) edges: Vec<(usize, usize)>,
}

pub(super) struct Node {
    pub(super) id: String,
    pub(super) y: usize,
    pub(super) violations: u64,
}

impl Graph {
    /// Each methodology is put near the mean of its principles, which keeps crossings few.
    pub(super) fn of(report: &Report) -> Self {
        let mut headings = Vec::new();
        let mut principles = Vec::new();
        // For each principle, its methodologies.
        let mut bound = Vec::new();
        let mut y = 0;
        for &dimension in Dimension::ALL {
            y += ROW;
            headings.push((dimension, y));
            let mut own: Vec<_> = report.principles.iter().collect();
            own.retain(|principle| principle.dimension == dimension);
            own.sort_by_key(|principle| principle.methodologies.first());
            for PrincipleHealth { id, violations, methodologies, .. } in own {
                y += ROW;
                principles.push(Node { id: id.clone(), y, violations: *violations });
                bound.push(methodologies);
            }
            y += ROW / 2;
        }
        let above = |id: &String| {
            (0..principles.len()).filter(|&at| bound[at].contains(id)).collect::<Vec<_>>()
        };
        let mut ordered: Vec<_> = report.methodologies.iter().collect();
        ordered.retain(|row| row.rules > 0 || !above(&row.id).is_empty());
        ordered.sort_by_cached_key(|row| {
            let own = above(&row.id);
            let sum: usize = own.iter().map(|&at| principles[at].y).sum();
            sum.checked_div(own.len()).unwrap_or(usize::MAX)
        });
        let height = y.max(ordered.len() * ROW) + ROW / 2;
        let step = height / ordered.len().max(1);
        let mut edges = Vec::new();
        for (to, row) in ordered.iter().enumerate() {
            edges.extend(above(&row.id).into_iter().map(|from| (from, to)));
        }
        let nodes = ordered.iter().enumerate().map(|(at, row)| Node {
            id: row.id.clone(),
            y: step * at + step / 2 + ROW / 2,
            violations: row.violations,
        });
        Self { height, headings, methodologies: nodes.collect(), edges, principles }
    }
}
