//! What a person, or the clock, tells a session.

use snaffle_engine::{Directive, Observed, Order};
use snaffle_event::{IdToken, Person};

use super::store::{Address, Store};
use super::{Runtime, kept};
use crate::Error;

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
    pub(super) fn identify(&self, by: &By) -> Result<(String, Option<Person>), Error> {
        match &by.id_token {
            Some(token) => self.person(token).map(|person| (person.name.clone(), Some(person))),
            None if self.needs_id_token => {
                Err(Error::Identity("a token is required, and none was given".into()))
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
    pub fn direct(&self, session: &str, mut order: Order, by: impl Into<By>) -> Result<(), Error> {
        let by = by.into();
        #[cfg(feature = "client")]
        if let Some(server) = &self.server {
            return server.direct(session, &order, &by);
        }
        let (by, person) = self.identify(&by)?;
        if let Order::Pause { reason: Some(reason) } = &mut order {
            *reason = kept(reason);
        }
        let decided =
            self.store(session)?.process(Address::main(session), |state, _| {
                match state.events() {
                    0 => Err(Error::NoSession(session.to_owned())),
                    _ => self.judge.by_person(
                        session,
                        Observed::Directive(Directive { by, person, order }),
                        state,
                    ),
                }
            })?;
        self.announce(&decided);
        Ok(())
    }

    /// Carries out the watches that have fallen due without an event, and gives their sessions. Call it every few seconds.
    pub fn sweep(&self) -> Result<Vec<String>, Error> {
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
