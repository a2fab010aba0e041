//! The graph that binds principles to methodologies.

use std::mem::discriminant;

use petgraph::Direction;
use petgraph::graphmap::DiGraphMap;
use snaffle_data::did_you_mean;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Node<'a> {
    Principle(&'a str),
    Methodology(&'a str),
}

impl<'a> Node<'a> {
    fn id(self) -> &'a str {
        let (Self::Principle(id) | Self::Methodology(id)) = self;
        id
    }
}

/// Edges lead from a principle to each methodology that enforces it.
pub(crate) struct Bindings<'a>(DiGraphMap<Node<'a>, ()>);

impl<'a> Bindings<'a> {
    pub(crate) fn new(
        principles: impl Iterator<Item = &'a str>,
        methodologies: impl Iterator<Item = &'a str>,
    ) -> Self {
        let mut graph = DiGraphMap::new();
        for node in principles.map(Node::Principle).chain(methodologies.map(Node::Methodology)) {
            graph.add_node(node);
        }
        Self(graph)
    }

    /// Adds a binding, or says which end of it does not exist.
    pub(crate) fn bind(&mut self, principle: &'a str, methodology: &'a str) -> Result<(), String> {
        for (node, noun) in [
            (Node::Principle(principle), "principle"),
            (Node::Methodology(methodology), "methodology"),
        ] {
            if !self.0.contains_node(node) {
                let alike =
                    self.0.nodes().filter(|other| discriminant(other) == discriminant(&node));
                let hint = did_you_mean(node.id(), alike.map(Node::id));
                return Err(format!("there is no {noun} `{}`{hint}", node.id()));
            }
        }
        self.0.add_edge(Node::Principle(principle), Node::Methodology(methodology), ());
        Ok(())
    }

    pub(crate) fn methodologies_of(&self, principle: &'a str) -> Vec<String> {
        self.0.neighbors(Node::Principle(principle)).map(|node| node.id().to_owned()).collect()
    }

    /// The methodology's principle, if it has exactly one. Its rules then need not name it.
    pub(crate) fn sole_principle_of(&self, methodology: &'a str) -> Option<&'a str> {
        let mut principles =
            self.0.neighbors_directed(Node::Methodology(methodology), Direction::Incoming);
        let first = principles.next()?;
        principles.next().is_none().then(|| first.id())
    }
}
