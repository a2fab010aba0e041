//! Level 4: which of the changes since the check last passed most likely broke it.
//!
//! The changes, the files and names that they touched, and the failure form a graph. Each edge costs
//! more the weaker the link that it stands for, and the suspects are ranked by their cheapest path.

use std::collections::HashMap;

use petgraph::algo::astar;
use petgraph::graph::DiGraph;
use serde::{Deserialize, Serialize};
use snaffle_event::path;

use crate::Failure;

const MAX_SUSPECTS: usize = 3;

const AT_LOCATION: u32 = 3;
const NAMED_IN_ERROR: u32 = 2;
const IN_TRACE: u32 = 4;
const UNDER_TEST: u32 = 5;
const SAME_FOLDER: u32 = 7;
const WHOLE_TREE: u32 = 8;
const MERELY_EARLIER: u32 = 10;

/// Something that the agent did to the project.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// What sort of change it was.
    pub kind: ChangeKind,
    /// The file's normal path, or the command.
    pub subject: String,
    /// Identifiers in the changed lines.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub symbols: Vec<String>,
}

/// The sorts of change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    /// A file was written.
    Edit,
    /// A file was deleted.
    Delete,
    /// Dependencies changed.
    Install,
    /// Version control changed the working tree.
    Checkout,
}

/// A change that may have caused the failure.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Suspect {
    /// The change, such as `edit of src/cart.py`.
    pub change: String,
    /// The links that lead from it to the symptom.
    pub path: Vec<String>,
}

/// Ranks `changes`, which are in order of time. `root` shortens the paths shown.
pub(crate) fn rank(changes: &[&Change], failure: &Failure, root: &str) -> Vec<Suspect> {
    let mut graph = DiGraph::<String, u32>::new();
    let symptom = graph.add_node(String::new());
    let mut nodes = HashMap::new();
    let mut starts = Vec::new();
    for change in changes.iter().rev() {
        let mut node =
            |label: String| *nodes.entry(label.clone()).or_insert_with(|| graph.add_node(label));
        let start = node(describe(change, root));
        let links: Vec<_> = links(change, failure, root)
            .into_iter()
            .map(|(label, cost)| (node(label), cost))
            .collect();
        for (link, cost) in links {
            graph.update_edge(start, link, 0);
            graph.update_edge(link, symptom, cost);
        }
        if !starts.contains(&start) {
            starts.push(start);
        }
    }
    let cheapest =
        |start| astar(&graph, start, |node| node == symptom, |edge| *edge.weight(), |_| 0);
    let mut paths: Vec<_> = starts.into_iter().filter_map(cheapest).collect();
    // The sort is stable, so among equals the latest change comes first.
    paths.sort_by_key(|(cost, _)| *cost);
    let suspects = paths.into_iter().take(MAX_SUSPECTS).map(|(_, path)| Suspect {
        change: graph[path[0]].clone(),
        path: path[1..path.len() - 1].iter().map(|&node| graph[node].clone()).collect(),
    });
    suspects.collect()
}

fn describe(change: &Change, root: &str) -> String {
    match change.kind {
        ChangeKind::Edit => format!("edit of {}", path::display(root, &change.subject)),
        ChangeKind::Delete => format!("deletion of {}", path::display(root, &change.subject)),
        ChangeKind::Install | ChangeKind::Checkout => format!("`{}`", change.subject),
    }
}

/// Each way in which the change connects to the failure, with its cost.
fn links(change: &Change, failure: &Failure, root: &str) -> Vec<(String, u32)> {
    let mut links = vec![("it came before the failure".to_owned(), MERELY_EARLIER)];
    let file = change.subject.as_str();
    let shown = path::display(root, file);
    match change.kind {
        ChangeKind::Install if failure.class.contains("dependency") => {
            links.push((
                "it changed dependencies, and the error is about one".into(),
                NAMED_IN_ERROR,
            ));
        }
        ChangeKind::Install => links.push(("it changed dependencies".into(), WHOLE_TREE)),
        ChangeKind::Checkout => links.push(("it changed the working tree".into(), WHOLE_TREE)),
        ChangeKind::Edit | ChangeKind::Delete => {
            let stem = path::stem(file);
            if failure
                .location
                .as_ref()
                .is_some_and(|location| path::ends_with(file, &location.file))
            {
                links.push((format!("the error is raised in {shown}"), AT_LOCATION));
            } else if failure.points_at(file) {
                links.push((format!("{shown} is in the trace"), IN_TRACE));
            } else if stem.len() > 2
                && failure.files.iter().any(|named| path::stem(named).contains(stem))
            {
                links.push((format!("the failing code is named after {shown}"), UNDER_TEST));
            } else if failure
                .files
                .iter()
                .any(|named| path::ends_with(path::parent(file), path::parent(named)))
            {
                links.push((format!("{shown} lies beside the failing code"), SAME_FOLDER));
            }
            let names = change.symbols.iter().map(String::as_str).chain([stem]);
            for name in names.filter(|name| failure.symbols.iter().any(|symbol| symbol == name)) {
                let in_symptom =
                    snaffle_event::text::identifiers(&failure.symptom).any(|word| word == name);
                let cost = if in_symptom { NAMED_IN_ERROR } else { UNDER_TEST };
                links.push((format!("it touched `{name}`, which the error names"), cost));
            }
        }
    }
    links
}
