//! Hooks, and the manager that mounts them at the stages of the pipeline.

use std::sync::Arc;

use snaffle_event::HookPoint;

use crate::turn::Turn;

/// Something that takes part in deciding events.
pub trait Hook: Send + Sync {
    /// A name for logs and listings.
    fn name(&self) -> &str;

    /// Looks at the event and the session's state, and may add findings or guidance.
    fn run(&self, turn: &mut Turn);

    /// Runs after every hook's [`run`](Self::run), when the decision is final.
    fn settle(&self, _turn: &mut Turn) {}
}

/// Where in the pipeline a hook runs. Each stage has a range of orders, and converts to an order that
/// comes after Snaffle's own work in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum HookStage {
    /// Orders below 100. The state does not show the event yet.
    Start,
    /// Orders from 100. The state shows the event, and no rule has seen it.
    Track,
    /// Orders from 300. Rules add their findings, which have yet to meet approvals and the cap on blocked stops.
    Evaluate,
    /// Orders from 900. Approvals and the cap on blocked stops have been applied, so a finding escapes both.
    Arbitrate,
}

impl HookStage {
    fn of(order: i32) -> Self {
        match order {
            ..100 => Self::Start,
            100..300 => Self::Track,
            300..900 => Self::Evaluate,
            900.. => Self::Arbitrate,
        }
    }
}

impl From<HookStage> for i32 {
    fn from(stage: HookStage) -> Self {
        match stage {
            HookStage::Start => 0,
            HookStage::Track => 250,
            HookStage::Evaluate => HookManager::AFTER_RULES,
            HookStage::Arbitrate => 1000,
        }
    }
}

/// Runs hooks, in order, at each point of an agent's life. Start from [`standard`](Self::standard).
#[derive(Clone)]
pub struct HookManager {
    /// For each hook point, the hooks sorted by their order.
    points: Vec<Vec<(i32, Arc<dyn Hook>)>>,
}

impl HookManager {
    /// The order of [`HookStage::Evaluate`].
    pub const AFTER_RULES: i32 = 500;

    pub(crate) fn empty() -> Self {
        Self { points: vec![Vec::new(); HookPoint::ALL.len()] }
    }

    /// Mounts `hook` at `points`, in a [`HookStage`] or at an order. Lower orders run first, and equal ones in
    /// the order of mounting.
    pub fn mount(
        &mut self,
        points: &[HookPoint],
        order: impl Into<i32>,
        hook: impl Hook + 'static,
    ) {
        let order = order.into();
        let hook: Arc<dyn Hook> = Arc::new(hook);
        for &point in points {
            let hooks = &mut self.points[point as usize];
            let index = hooks.partition_point(|(known, _)| *known <= order);
            hooks.insert(index, (order, hook.clone()));
        }
    }

    /// The hooks at `point`, in the order in which they run.
    pub fn hooks(&self, point: HookPoint) -> impl Iterator<Item = &dyn Hook> {
        self.points[point as usize].iter().map(|(_, hook)| &**hook)
    }

    pub(crate) fn run(&self, stage: HookStage, turn: &mut Turn) {
        for (order, hook) in &self.points[turn.observation.hook_point() as usize] {
            if HookStage::of(*order) == stage {
                hook.run(turn);
            }
        }
    }

    pub(crate) fn settle(&self, turn: &mut Turn) {
        self.hooks(turn.observation.hook_point()).for_each(|hook| hook.settle(turn));
    }
}
