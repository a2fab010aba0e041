//! Follows the names that code uses, from a failure to what was changed.
//!
//! Nothing is resolved as a compiler would. A name may mean any definition that has it, and a type or a
//! module may run any of its members, so the graph errs towards finding a chain and says how loose it is.

use std::collections::HashMap;

use petgraph::algo::dijkstra;
use petgraph::graph::{DiGraph, EdgeReference, NodeIndex};
use petgraph::visit::EdgeRef;
use serde::{Deserialize, Serialize};
use snaffle_event::{FileKind, FileKinds, path};

use crate::{Change, Failure, Outline};

const USED: u32 = 1;
const ONE_OF_SEVERAL: u32 = 2;
const MEMBER: u32 = 3;
/// A name that more definitions share, such as `new`, leads nowhere in particular.
const MAX_NAMESAKES: usize = 8;

/// How the failing code comes to use a changed file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chain {
    /// The changed file's normal path.
    pub file: String,
    /// Definitions, from one in that file to one that the failure names. Each is used by the next.
    pub names: Vec<String>,
    /// How loose the chain is: it grows with each step, and with each name that could mean several things.
    pub slack: u32,
}

/// A definition, or a whole file under its own name.
#[derive(Clone, Copy)]
struct Node<'a> {
    file: &'a str,
    name: &'a str,
    uses: &'a str,
}

/// For each change, the tightest chain of use from the failing tests and frames to what it changed.
pub fn chains(
    outlines: &[Outline],
    failure: &Failure,
    changes: &[&Change],
    file_kinds: &FileKinds,
) -> Vec<Chain> {
    let mut graph = DiGraph::<Node, u32>::new();
    let symptom = graph.add_node(Node { file: "", name: "", uses: "" });
    let mut named: HashMap<&str, Vec<NodeIndex>> = HashMap::new();
    let mut members = Vec::new();
    for Outline { file, definitions } in outlines {
        let frames = failure.frames.iter().filter(|at| path::ends_with(file, &at.file));
        let entered: Vec<_> =
            frames.map(|at| definitions.partition_point(|known| known.line <= at.line)).collect();
        let name = match path::stem(file) {
            "index" | "__init__" | "mod" => path::name(path::parent(file)),
            stem => stem,
        };
        let module = graph.add_node(Node { file, name, uses: "" });
        // A test's own helpers are found by name, and its other tests are nothing to do with it.
        let is_test = file_kinds.of_name(file) == FileKind::Test;
        if !is_test {
            named.entry(name).or_default().push(module);
            if path::stem(file) == "index" {
                named.entry("index").or_default().push(module);
            }
        } else if failure.frames.is_empty() && failure.points_at(file) {
            graph.add_edge(symptom, module, USED);
        }
        for (count, definition) in (1..).zip(definitions) {
            let node =
                graph.add_node(Node { file, name: &definition.name, uses: &definition.uses });
            named.entry(&definition.name).or_default().push(node);
            graph.add_edge(module, node, MEMBER);
            if !is_test && let Some(owner) = definition.owner.as_deref() {
                members.push((owner, node));
            }
            if entered.contains(&count) || failure.names_test(&definition.name) {
                graph.add_edge(symptom, node, 0);
            }
        }
    }
    for (owner, member) in members {
        let is_implicit =
            graph[member].name.starts_with("__") || graph[member].name == "constructor";
        for &owner in named.get(owner).into_iter().flatten().take(MAX_NAMESAKES) {
            graph.add_edge(owner, member, if is_implicit { USED } else { MEMBER });
        }
    }
    for user in graph.node_indices() {
        let Node { file, uses, .. } = graph[user];
        for namesakes in uses.split(' ').filter_map(|name| named.get(name)) {
            let local = namesakes.iter().copied().filter(|&node| graph[node].file == file);
            let local: Vec<_> = local.take(MAX_NAMESAKES).collect();
            for &used in if namesakes.len() > MAX_NAMESAKES { &local } else { namesakes } {
                let is_plain = namesakes.len() == 1 || local == [used];
                graph.add_edge(user, used, if is_plain { USED } else { ONE_OF_SEVERAL });
            }
        }
    }

    let distances = dijkstra(&graph, symptom, None, |edge| *edge.weight());
    let user_of = |node: &NodeIndex| {
        let is_nearest = |edge: &EdgeReference<u32>| {
            let through = distances.get(&edge.source()).map(|far| far + edge.weight());
            through.is_some_and(|through| distances.get(node) == Some(&through))
        };
        let user = graph.edges_directed(*node, petgraph::Incoming).find(is_nearest);
        user.map(|edge| edge.source()).filter(|user| *user != symptom)
    };
    let chain = |change: &&Change| {
        let within = &change.edit.within;
        let is_changed = |node: Node| {
            node.file == change.subject
                && (within.is_empty() || within.iter().any(|name| name == node.name))
        };
        let reached = distances.iter().filter(|(node, _)| is_changed(graph[**node]));
        let (&end, &slack) = reached.min_by_key(|(node, far)| (**far, **node))?;
        let users = std::iter::successors(Some(end), user_of);
        let mut names: Vec<_> = users.map(|node| graph[node].name.to_owned()).collect();
        names.dedup();
        // An edit outside any definition, such as an import, may matter to any of them.
        let slack = if within.is_empty() { slack + MEMBER } else { slack };
        Some(Chain { file: change.subject.clone(), names, slack })
    };
    let mut chains: Vec<_> = changes.iter().filter_map(chain).collect();
    chains.dedup();
    chains
}
