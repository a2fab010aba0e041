//! What a script reads, from its syntax tree. A word in a text or a comment is no use of anything.

use rhai::{ASTNode, Engine, Expr, OptimizationLevel};
use serde::{Deserialize, Serialize};

/// What one or more pieces of Rhai read.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct ScriptUses {
    /// `effect`, so it is run for each effect in turn.
    pub effect: bool,
    /// A field `role`, so it may give another answer in the role of an agent above.
    pub role: bool,
    /// `session` or `state`, so it depends on earlier events.
    pub history: bool,
}

impl ScriptUses {
    /// A piece that does not parse uses nothing. The engine's check reports it.
    pub(crate) fn of<'a>(sources: impl IntoIterator<Item = &'a str>) -> Self {
        let mut parser = Engine::new_raw();
        parser.set_optimization_level(OptimizationLevel::None).set_max_expr_depths(64, 64);
        let mut uses = Self::default();
        for tree in sources.into_iter().filter_map(|source| parser.compile(source).ok()) {
            tree.walk(&mut |path| {
                if let Some(ASTNode::Expr(expression)) = path.last() {
                    uses.add(expression);
                }
                true
            });
        }
        uses
    }

    fn add(&mut self, expression: &Expr) {
        match expression {
            Expr::Variable(variable, ..) => {
                self.effect |= variable.1 == "effect";
                self.history |= matches!(variable.1.as_str(), "session" | "state");
            }
            Expr::Property(property, _) => self.role |= property.2 == "role",
            // As in `event["role"]`, or a variable that holds the key.
            Expr::StringConstant(text, _) => self.role |= text == "role",
            _ => {}
        }
    }
}
