//! Who a person is, and how what they say is recorded. No event from an agent can stand in for that.

use snaffle_engine::secrets::{Sensitivity, redact};
use snaffle_engine::{Observed, State};
use snaffle_event::text::one_line;
use snaffle_event::{IdToken, Person};

use crate::store::Address;
use crate::{Error, Runtime, Sender};

const MAX_WORDS_BYTES: usize = 1000;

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

/// A person's words as they are recorded: on one line, and without secrets.
pub(crate) fn sanitized(text: &str) -> String {
    one_line(&redact(text, Sensitivity::Likely), MAX_WORDS_BYTES)
}

type Verifier = Box<dyn Fn(&IdToken) -> Result<Person, String> + Send + Sync>;

/// How people prove who they are.
#[derive(Default)]
pub(crate) struct Identities {
    pub(crate) verifier: Option<Verifier>,
    pub(crate) needs_token: bool,
}

impl Identities {
    /// The name to record, and the person if a token proves them.
    pub(crate) fn identify(&self, by: &By) -> Result<(String, Option<Person>), Error> {
        match &by.id_token {
            Some(token) => self.verify(token).map(|person| (person.name.clone(), Some(person))),
            None if self.needs_token => {
                Err(Error::Identity("a token is required, and none was given".into()))
            }
            None if by.name.trim().is_empty() => {
                Err(Error::Order("the person's name is empty".into()))
            }
            None => Ok((sanitized(&by.name), None)),
        }
    }

    pub(crate) fn verify(&self, token: &IdToken) -> Result<Person, Error> {
        match &self.verifier {
            Some(verify) => verify(token).map_err(Error::Identity),
            None => Err(Error::Identity("`oidc` is not set up in runtime.yaml".into())),
        }
    }
}

impl Runtime {
    /// Records what a person, or the clock, tells a session. `precondition` runs under the session's lock.
    pub(crate) fn record_control(
        &self,
        sender: &Sender,
        control: Observed,
        precondition: impl FnOnce(&State) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut store = self.store(&sender.session)?;
        let mut transaction = store.begin(Address::main(&sender.session))?;
        let state = transaction.state();
        let record =
            precondition(state).and_then(|()| self.judge.decide_control(sender, control, state));
        let decided = transaction.finish(record)?;
        drop(store);
        self.announce(&decided);
        Ok(())
    }
}
