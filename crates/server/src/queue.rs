//! Lets requests that wait for the same SQLite file share one thread and one commit.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use snaffle_event::Event;
use snaffle_runtime::threads::{blocking, lock};
use snaffle_runtime::{Handled, Runtime};
use tokio::sync::oneshot;

/// An event, and the key that makes it safe to send again.
pub(super) struct Submission {
    pub(super) event: Event,
    pub(super) key: Option<String>,
}

/// Dropping the sender tells the request to judge its event by itself.
type Waiting = VecDeque<(Arc<Submission>, oneshot::Sender<Handled>)>;

pub(super) struct Queue {
    runtime: Arc<Runtime>,
    /// `None` while no thread is at work.
    waiting: Mutex<Option<Waiting>>,
}

impl Queue {
    pub(super) fn new(runtime: Arc<Runtime>) -> Arc<Self> {
        Arc::new(Self { runtime, waiting: Mutex::default() })
    }

    pub(super) async fn judge(self: &Arc<Self>, sent: Arc<Submission>) -> Handled {
        if self.runtime.shares_commits()
            && let Ok(handled) = self.join(sent.clone()).await
        {
            return handled;
        }
        let runtime = self.runtime.clone();
        blocking(move || runtime.judge(&sent.event, sent.key.as_deref())).await
    }

    fn join(self: &Arc<Self>, sent: Arc<Submission>) -> oneshot::Receiver<Handled> {
        let (answer, answered) = oneshot::channel();
        let mut waiting = lock(&self.waiting);
        if waiting.is_none() {
            let queue = self.clone();
            tokio::task::spawn_blocking(move || queue.work());
        }
        waiting.get_or_insert_default().push_back((sent, answer));
        answered
    }

    fn work(&self) {
        let mut taken = Waiting::new();
        loop {
            {
                let mut waiting = lock(&self.waiting);
                taken.append(waiting.get_or_insert_default());
                if taken.is_empty() {
                    *waiting = None;
                    return;
                }
            }
            let events = taken.iter().map(|(sent, _)| (&sent.event, sent.key.as_deref()));
            let handled = self.runtime.judge_group(events);
            // If none was judged, the first is dropped from the queue. It may have checks to run, which must hold up nobody else.
            for ((_, answer), handled) in taken.drain(..handled.len().max(1)).zip(handled) {
                let _ = answer.send(handled);
            }
        }
    }
}
