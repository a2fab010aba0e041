//! What a person, or the clock, tells a session.

use snaffle_engine::{Directive, Observed, Order, State, TaskState};
use snaffle_event::{Event, EventBody, IdToken, Person};

use super::store::{Address, Store};
use super::{Runtime, kept};
use crate::Error;

const MAX_GOAL_BYTES: usize = 4000;

/// The person who answers or orders something. A name alone will do, unless the setup requires a token.
#[derive(Debug, Clone)]
pub struct By {
    /// What they call themselves.
    pub name: String,
    /// Their OpenID Connect token, whose name then counts.
    pub id_token: Option<IdToken>,
}

impl<T: Into<String>> From<T> for By {
    fn from(name: T) -> Self {
        Self { name: name.into(), id_token: None }
    }
}

impl Runtime {
    /// The name to record, and the person if a token proves them.
    pub(crate) fn identify(&self, by: &By) -> Result<(String, Option<Person>), Error> {
        match &by.id_token {
            Some(token) => self.person(token).map(|person| (person.name.clone(), Some(person))),
            None if self.needs_id_token => {
                Err(Error::Identity("a token is required, and none was given".into()))
            }
            None if by.name.trim().is_empty() => {
                Err(Error::Order("the person's name is empty".into()))
            }
            None => Ok((kept(&by.name), None)),
        }
    }

    pub(super) fn person(&self, token: &IdToken) -> Result<Person, Error> {
        let verify = self
            .verifier
            .as_ref()
            .ok_or_else(|| Error::Identity("`oidc` is not set up in runtime.yaml".into()))?;
        verify(token).map_err(Error::Identity)
    }

    /// Gives `session` a person's order. Call this only on their word: no event from an agent can do it.
    ///
    /// A phase, a goal or a plan can be given before the session's first event.
    pub fn direct(&self, session: &str, order: Order, by: impl Into<By>) -> Result<(), Error> {
        self.direct_at(&Event::new(session, EventBody::SessionStart), order, by.into())
    }

    /// `place` shows the session and its working directory.
    pub fn direct_at(&self, place: &Event, mut order: Order, by: By) -> Result<(), Error> {
        #[cfg(feature = "client")]
        if let Some(server) = &self.server {
            return server.direct(&place.session, &order, &by);
        }
        let (by, person) = self.identify(&by)?;
        match &mut order {
            Order::Pause { reason: Some(reason) } => *reason = kept(reason),
            Order::SetGoal(aim) => {
                let mut texts = aim.checks.iter().chain(&aim.scope).chain([&aim.objective]);
                if texts.any(|text| text.len() > MAX_GOAL_BYTES) {
                    return Err(Error::Order(format!(
                        "a goal's texts have at most {MAX_GOAL_BYTES} bytes each; put the rest in a plan"
                    )));
                }
            }
            _ => {}
        }
        self.catch_up(&place.session, &self.spooled())?;
        let decided =
            self.store(&place.session)?.process(Address::main(&place.session), |state, _| {
                match order {
                    Order::Pause { .. } | Order::Resume {} if state.events() == 0 => {
                        Err(Error::NoSession(place.session.clone()))
                    }
                    _ => self.judge.by_person_at(
                        place,
                        Observed::Directive(Directive { by, person, order }),
                        state,
                    ),
                }
            })?;
        self.announce(&decided);
        Ok(())
    }

    /// The phase, the goal and the plan of `session`.
    pub fn course(&self, session: &str) -> Result<TaskState, Error> {
        #[cfg(feature = "client")]
        if let Some(server) = &self.server {
            return server.course(session);
        }
        self.record_waiting();
        let course = self
            .store(session)?
            .peek(session, |state| (state.events() > 0).then(|| state.course().clone()))?;
        course.ok_or_else(|| Error::NoSession(session.to_owned()))
    }

    /// Asks about the state of `session` with its project's values at hand. Nothing is recorded.
    pub(crate) fn with_state<T>(
        &self,
        session: &str,
        question: impl FnOnce(&State) -> T,
    ) -> Result<T, Error> {
        let mut answer = None;
        let undone = self.store(session)?.process(Address::main(session), |state, _| {
            answer = Some(question(state));
            Err(Error::NoSession(session.to_owned()))
        });
        answer.ok_or_else(|| undone.err().unwrap_or(Error::NoLedger))
    }

    /// Carries out the watches that have fallen due without an event, and gives their sessions. Call it every few seconds.
    pub fn sweep(&self) -> Result<Vec<String>, Error> {
        self.record_waiting();
        let alarms = match &mut *self.store("")? {
            Store::Memory(memory) => memory.alarms(),
            store => store.read(|ledger| ledger.alarms())?,
        };
        let (now, mut swept) = (jiff::Timestamp::now().as_millisecond(), Vec::new());
        for (session, _) in
            alarms.into_iter().filter(|(_, time)| time.parse().is_ok_and(|time: i64| time <= now))
        {
            // An event, or another replica, may have come first.
            let decided = self.store(&session)?.process(Address::main(&session), |state, _| {
                match state.alarm() {
                    Some(time) if time <= now => {
                        self.judge.by_person(&session, Observed::Tick, state)
                    }
                    _ => Err(Error::NoSession(session.clone())),
                }
            });
            match decided {
                Err(Error::NoSession(_)) => {}
                decided => {
                    self.announce(&decided?);
                    swept.push(session);
                }
            }
        }
        Ok(swept)
    }
}
