//! Level 4: which of the changes since the check last passed most likely broke it.
//!
//! The changes, the files and definitions that they touched, the code that uses those, and the failure
//! form a graph. An edge costs more the weaker the link that it stands for, and the suspects are ranked
//! by their cheapest path. The costs order links, and are not probabilities.

use std::collections::HashMap;

use petgraph::algo::astar;
use petgraph::graph::DiGraph;
use serde::{Deserialize, Serialize};
use snaffle_event::text::{distinct, identifiers, one_line};
use snaffle_event::{
    Alteration, Edit, EditNature, EditShape, Effect, EffectKind, FileKinds, is_default, path,
};

use crate::{Chain, Failure, Pattern};

const MAX_SUSPECTS: usize = 3;

// What each kind of link costs. The lower, the stronger the link.
const NAMED_IN_ERROR: u32 = 0;
const AT_LOCATION: u32 = 2;
const USED_BY_FAILING_CODE: u32 = 6;
const IN_TRACE: u32 = 10;
const NAMED_NEARBY: u32 = 10;
const UNDER_TEST: u32 = 7;
const WHOLE_TREE: u32 = 16;
const SAME_FOLDER: u32 = 18;
const MERELY_EARLIER: u32 = 20;
/// Added when another check has passed since the change.
const PASSED_SINCE: u32 = 6;

/// Something that happened to the project or around it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// What sort of change it was.
    pub kind: ChangeKind,
    /// The file's normal path, or the command.
    pub subject: String,
    /// What changed. The symbols of an install are its packages, and those of an outage its hosts and ports.
    #[serde(default, skip_serializing_if = "is_default")]
    pub edit: Edit,
}

impl Change {
    /// The change that `effect` makes to a file, if it makes one.
    pub fn of_write(effect: &Effect) -> Option<Self> {
        let kind =
            if effect.kind == EffectKind::Delete { ChangeKind::Delete } else { ChangeKind::Edit };
        let subject = effect.path.clone()?;
        effect.changes_contents().then(|| Self { kind, subject, edit: effect.edit.clone() })
    }

    /// The change that a program makes to the project as a whole.
    pub fn of_run(effect: &Effect, alters: Alteration) -> Self {
        let kind = match alters {
            Alteration::Install => ChangeKind::Install,
            Alteration::Outage => ChangeKind::Outage,
            Alteration::Checkout | Alteration::Stash | Alteration::Unstash => ChangeKind::Checkout,
        };
        let named = effect.operands.iter().skip(1).flat_map(|operand| identifiers(operand));
        let edit = Edit { symbols: distinct(named, 8), ..Edit::default() };
        Self { kind, subject: one_line(&effect.target(), 60), edit }
    }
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
    /// A service could not be reached, or was stopped.
    Outage,
}

/// A change to be ranked.
#[derive(Debug, Clone, Copy)]
pub struct Candidate<'a> {
    /// The change.
    pub change: &'a Change,
    /// Whether some other test run has passed since.
    pub passed_since: bool,
}

/// A change that may have caused the failure.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Suspect {
    /// The change, such as `edit of src/cart.py`.
    pub change: String,
    /// The links that lead from it to the symptom.
    pub path: Vec<String>,
}

/// The failure that changes are held against.
#[derive(Debug, Clone, Copy)]
pub struct FailureContext<'a> {
    /// What failed.
    pub failure: &'a Failure,
    /// Its class.
    pub pattern: Option<&'a Pattern>,
    /// The project's top folder, which shortens the paths shown.
    pub root: &'a str,
    /// Tells which of the failure's files are tests.
    pub file_kinds: &'a FileKinds,
}

/// One way from a change to the symptom.
struct Route {
    steps: Vec<String>,
    cost: u32,
}

fn route(cost: u32, step: impl Into<String>) -> Route {
    Route { steps: vec![step.into()], cost }
}

impl FailureContext<'_> {
    /// Ranks `candidates`, which are in order of time.
    pub(crate) fn rank(&self, candidates: &[Candidate]) -> Vec<Suspect> {
        let mut graph = DiGraph::<String, u32>::new();
        let symptom = graph.add_node(String::new());
        let mut nodes = HashMap::new();
        let mut starts = Vec::new();
        for &Candidate { change, passed_since } in candidates.iter().rev() {
            let label = self.describe(change);
            let start = *nodes.entry(label.clone()).or_insert_with(|| graph.add_node(label));
            let links = self.links(change);
            // Links that agree make one another stronger.
            let support = links.iter().filter(|link| link.cost < MERELY_EARLIER).count() as u32;
            for Route { steps, cost } in links {
                let cost = cost + PASSED_SINCE * u32::from(passed_since) + 4 - support.min(4);
                let last = steps.into_iter().fold(start, |from, step| {
                    let to = graph.add_node(step);
                    graph.add_edge(from, to, 0);
                    to
                });
                graph.add_edge(last, symptom, cost);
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
        let suspects = paths.into_iter().take(MAX_SUSPECTS).filter_map(|(_, path)| {
            let [change, steps @ .., _symptom] = path.as_slice() else { return None };
            Some(Suspect {
                change: graph[*change].clone(),
                path: steps.iter().map(|&node| graph[node].clone()).collect(),
            })
        });
        suspects.collect()
    }

    fn describe(&self, change: &Change) -> String {
        let subject = &change.subject;
        match change.kind {
            ChangeKind::Edit => format!("edit of {}", path::display(self.root, subject)),
            ChangeKind::Delete => format!("deletion of {}", path::display(self.root, subject)),
            ChangeKind::Install | ChangeKind::Checkout => format!("`{subject}`"),
            ChangeKind::Outage => format!("the outage at `{subject}`"),
        }
    }

    fn in_symptom(&self, name: &str) -> bool {
        identifiers(&self.failure.symptom).any(|word| word == name)
    }

    /// Each way in which the change connects to the failure.
    fn links(&self, change: &Change) -> Vec<Route> {
        let failure = self.failure;
        let named = || change.edit.symbols.iter().find(|name| self.in_symptom(name));
        match change.kind {
            ChangeKind::Edit | ChangeKind::Delete => self.links_of_file(change),
            ChangeKind::Checkout => vec![route(WHOLE_TREE, "it changed the working tree")],
            ChangeKind::Install => vec![match named() {
                Some(name) => {
                    route(NAMED_IN_ERROR, format!("it changed `{name}`, which the error names"))
                }
                None if failure.class.contains("dependency") => {
                    route(AT_LOCATION, "it changed dependencies, and the error is about one")
                }
                None if failure.in_library => {
                    route(IN_TRACE, "it changed dependencies, and the error is raised in one")
                }
                None => route(WHOLE_TREE, "it changed dependencies"),
            }],
            ChangeKind::Outage if self.pattern.is_some_and(|pattern| pattern.outage) => {
                let mut places = change.edit.symbols.iter();
                vec![match places.find(|place| failure.symptom.contains(*place)) {
                    Some(place) => {
                        route(NAMED_IN_ERROR, format!("{place} was already out of reach"))
                    }
                    None => route(USED_BY_FAILING_CODE, "a service was already out of reach"),
                }]
            }
            ChangeKind::Outage => Vec::new(),
        }
    }

    fn links_of_file(&self, change: &Change) -> Vec<Route> {
        let failure = self.failure;
        let Change { subject: file, edit, .. } = change;
        let shown = path::display(self.root, file);
        let stem = path::stem(file);
        let doubt = doubt(edit);
        let is_test = self.pattern.is_some_and(|pattern| pattern.of_tests);
        let mut links = vec![route(MERELY_EARLIER + doubt, "it came before the failure")];
        // An error about the code's form is where it says. One about a value may only surface there.
        let is_formal = self.pattern.is_some_and(|pattern| pattern.formal);
        let is_raised_here =
            failure.location.as_ref().is_some_and(|at| path::ends_with(file, &at.file));
        if is_raised_here {
            let cost = if is_formal && failure.frames.len() == 1 {
                AT_LOCATION + doubt / 3
            } else {
                IN_TRACE - 1 + doubt
            };
            links.push(route(cost, format!("the error is raised in {shown}")));
        } else if failure.points_at(file) {
            links.push(route(IN_TRACE + doubt, format!("{shown} is in the trace")));
        }
        if failure.is_named_after(stem, self.file_kinds) {
            links.push(route(
                UNDER_TEST + doubt,
                format!("the failing code is named after {shown}"),
            ));
        } else if failure.lies_beside(file) {
            links.push(route(SAME_FOLDER + doubt, format!("{shown} lies beside the failing code")));
        }

        let gone = (change.kind == ChangeKind::Delete).then_some(stem);
        let touched = edit.symbols.iter().map(String::as_str).chain(gone);
        let named = touched.filter(|name| failure.symbols.iter().any(|symbol| symbol == name));
        if let Some(name) = named.min_by_key(|name| !self.in_symptom(name)) {
            let cost = match self.in_symptom(name) {
                true if is_formal => NAMED_IN_ERROR,
                // A message about a value also holds the runtime's own words, such as `index` and `unwrap`.
                true => USED_BY_FAILING_CODE + 2 + doubt / 2,
                false => NAMED_NEARBY + doubt,
            };
            links.push(route(cost, format!("it touched `{name}`, which the error names")));
        }
        if let Some(value) =
            edit.values.iter().filter(|value| failure.shows(value)).max_by_key(|value| value.len())
        {
            let cost = if value.len() > 8 { AT_LOCATION } else { USED_BY_FAILING_CODE + doubt };
            links.push(route(cost, format!("it touched `{value}`, which the failure shows")));
        }
        let is_known = |name: &&String| {
            failure.symbols.contains(name) || failure.is_named_after(name, self.file_kinds)
        };
        if let Some(name) = edit.within.iter().find(is_known) {
            let is_certain = is_formal && self.in_symptom(name);
            let cost = if is_certain { AT_LOCATION } else { USED_BY_FAILING_CODE + 2 };
            links
                .push(route(cost + doubt, format!("it changed `{name}`, which the failure names")));
        }
        let is_own = |chain: &&Chain| {
            let is_within = |name| edit.within.is_empty() || edit.within.contains(name);
            chain.file == *file && chain.names.first().is_some_and(is_within)
        };
        if let Some(chain) = failure.chains.iter().find(is_own)
            && let [changed, users @ ..] = chain.names.as_slice()
        {
            let mut steps = vec![format!("it changed `{changed}`")];
            steps.extend(users.iter().map(|name| format!("which `{name}` uses")));
            steps.push("which failed".into());
            let cost = match chain.slack {
                0 if is_raised_here && is_formal => AT_LOCATION,
                0 if is_raised_here && !is_test => AT_LOCATION + doubt / 2,
                0 => USED_BY_FAILING_CODE - 1 + doubt,
                1 | 2 if is_formal && failure.frames.len() == 1 => AT_LOCATION + 2 + doubt / 3,
                slack => USED_BY_FAILING_CODE + slack.min(16) / 2 + doubt,
            };
            links.push(Route { steps, cost });
        }
        links
    }
}

/// How much less likely than a changed operator such an edit is to change what the program does.
fn doubt(edit: &Edit) -> u32 {
    match edit.shape {
        _ if edit.nature != EditNature::Code => 15,
        EditShape::Tweak | EditShape::Removal => 0,
        EditShape::Insertion => 3,
        EditShape::Rewrite => 8,
        EditShape::Wording => 10,
        EditShape::Rename | EditShape::Restatement => 13,
        EditShape::Addition => 15,
    }
}
