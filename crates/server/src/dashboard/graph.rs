//! Lays out the graph of principles and the methodologies that they are bound to.

use snaffle_evolution::Report;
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
        let (mut headings, mut principles, mut bound, mut y) =
            (Vec::new(), Vec::new(), Vec::new(), 0);
        for &dimension in Dimension::ALL {
            y += ROW;
            headings.push((dimension, y));
            let mut own: Vec<_> = report
                .principles
                .iter()
                .filter(|principle| principle.dimension == dimension)
                .collect();
            own.sort_by_key(|principle| principle.methodologies.first());
            for principle in own {
                y += ROW;
                principles.push(Node {
                    id: principle.id.clone(),
                    y,
                    violations: principle.violations,
                });
                bound.push(&principle.methodologies);
            }
            y += ROW / 2;
        }
        let above = |id: &String| {
            (0..principles.len()).filter(|&at| bound[at].contains(id)).collect::<Vec<_>>()
        };
        let mut ordered: Vec<_> = report
            .methodologies
            .iter()
            .filter(|row| row.rules > 0 || !above(&row.id).is_empty())
            .collect();
        ordered.sort_by_cached_key(|row| {
            let own = above(&row.id);
            own.iter()
                .map(|&at| principles[at].y)
                .sum::<usize>()
                .checked_div(own.len())
                .unwrap_or(usize::MAX)
        });
        let height = y.max(ordered.len() * ROW) + ROW / 2;
        let step = height / ordered.len().max(1);
        let edges = ordered
            .iter()
            .enumerate()
            .flat_map(|(to, row)| above(&row.id).into_iter().map(move |from| (from, to)))
            .collect();
        let nodes = ordered.iter().enumerate().map(|(at, row)| Node {
            id: row.id.clone(),
            y: step * at + step / 2 + ROW / 2,
            violations: row.violations,
        });
        Self { height, headings, methodologies: nodes.collect(), edges, principles }
    }
}
