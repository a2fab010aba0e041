//! The runtime's calls into `snaffle-evolution`. That crate works out reports and proposals, and this file brings it
//! the ledger, the policy and a way to replay, and records what people decide.

use std::path::Path;

use serde_json::json;
use snaffle_engine::{EventRef, Judgement, Observation, Observed, Record, Review};
use snaffle_event::text::one_line;
use snaffle_event::{Event, EventBody, Position};
use snaffle_evolution::proposals::{Action, Backtest, Offer, ProposalDecision};
use snaffle_evolution::{Filter, FilterError, RecordFilter, Replay, Report, Tally};
use snaffle_policy::Policy;

use crate::people::sanitized;
use crate::policies::editable::EditablePolicy;
use crate::store::{Address, record_id};
use crate::{Error, Project, Runtime, Sender, Session, recorded_event};

/// The session whose chain holds the decisions on proposals.
const DECISIONS: &str = "snaffle:decisions";

/// Plays the same events under two policies. Nothing is stored, and the disk is not consulted.
pub type Comparison = snaffle_evolution::Comparison<Replayer>;

/// One side of a [`Comparison`].
pub struct Replayer(Runtime);

impl Replay for Replayer {
    type Error = Error;

    fn under(policy: Policy) -> Self {
        Self(Runtime::builder().policy(policy).replaying().build())
    }

    fn judge(&self, event: &Event) -> Result<Record, Error> {
        Ok(self.0.try_handle(event, None)?.record)
    }

    fn rejudge(&self, observation: &Observation) -> Result<Record, Error> {
        self.0.rejudge(observation)
    }

    fn observe_again(&self, observation: &Observation) -> Result<Record, Error> {
        let json = recorded_event(observation);
        let event = json.and_then(|json| Event::from_json(json.to_string()).ok());
        match event.map(|event| self.judge(&event)) {
            None | Some(Err(Error::Input(_))) => self.rejudge(observation),
            Some(record) => record,
        }
    }
}

impl Runtime {
    /// The health report on all events, with names and bindings from the policy of the project at `folder`.
    pub fn report(&self, folder: &Path) -> Result<Report, Error> {
        self.report_on(folder, &Filter::default())
    }

    /// As [`report`](Self::report), on the events that `filter` admits. Any but the default needs a ledger.
    pub fn report_on(&self, folder: &Path, filter: &Filter) -> Result<Report, Error> {
        let scope = self.scope_of(filter)?;
        self.with_policy(&Project::reported_on(folder, &scope), |policy| match filter.trace() {
            Some(trace) => self.archive(|archive| archive.report_on_trace(trace, &scope, policy)),
            None if self.ledger.is_none() && scope == RecordFilter::default() => {
                Ok(Report::new(&self.tally()?, &scope, policy))
            }
            None => self.archive(|archive| archive.report(&scope, policy)),
        })
    }

    /// `filter` as the ledger is asked, with a relative folder resolved on this machine.
    pub fn scope_of(&self, filter: &Filter) -> Result<RecordFilter, Error> {
        let scope = filter.scope(|folder| Project::at(folder).repository);
        scope.map_err(|FilterError { field, cause }| Error::Filter { field, cause })
    }

    /// The counters of all events.
    pub fn tally(&self) -> Result<Tally, Error> {
        if let Some(memory) = self.store("")?.memory() {
            return Ok(memory.tally.clone());
        }
        self.archive(|archive| archive.tally(&RecordFilter::default()))
    }

    /// A few lines for an agent that decides what to change: the report on `filter`, and the open proposals.
    pub fn briefing(&self, folder: &Path, filter: &Filter) -> Result<String, Error> {
        let offers = match self.proposals(folder) {
            Err(Error::NoLedger) => Vec::new(),
            offers => offers?,
        };
        Ok(self.report_on(folder, filter)?.briefing() + Offer::briefing(&offers).as_str())
    }

    /// Marks a finding of the event at `index`, from 0, as wrong, or takes that back. Gives the rule.
    ///
    /// Without a `rule`, it is the strictest finding.
    pub fn mark_wrong(
        &self,
        session: &str,
        index: u64,
        rule: Option<&str>,
        by: &str,
        is_wrong: bool,
    ) -> Result<String, Error> {
        let position = Position::of_index(index);
        let missing = || Error::NoFinding { session: session.to_owned(), index };
        // An unknown session has an error of its own.
        self.course(session)?;
        let record = self.record(session, position)?.ok_or_else(missing)?;
        let mut findings = record.observation.new_findings(&record.judgement.verdict);
        let finding = findings.find(|finding| rule.is_none_or(|rule| finding.rule == rule));
        let rule = finding.ok_or_else(missing)?.rule.clone();
        let finding = EventRef::of(&record.observation, position);
        let review = Review { rule: (&rule).into(), finding, by: sanitized(by), is_wrong };
        self.record_control(&Sender::new(session, ()), Observed::Review(review), |_| Ok(()))?;
        Ok(rule)
    }

    /// The proposals for the policy of the project at `folder`, and for the user's. The open ones come first.
    pub fn proposals(&self, folder: &Path) -> Result<Vec<Offer>, Error> {
        let decisions = self.archive(|archive| archive.decisions())?;
        let mut offers = Vec::new();
        for EditablePolicy { folder, project, .. } in self.editable_policies(folder) {
            self.with_policy(&project, |policy| {
                self.archive(|archive| folder.add_offers(archive, policy, &decisions, &mut offers))
            })?;
        }
        offers.sort_by_key(|offer| offer.status);
        Ok(offers)
    }

    /// The proposal with this id.
    pub fn proposal(&self, folder: &Path, id: &str) -> Result<Offer, Error> {
        let found = self.proposals(folder)?.into_iter().find(|offer| offer.proposal.id == id);
        found.ok_or_else(|| Error::NoProposal(id.to_owned()))
    }

    /// Replays recorded sessions without `offer` and with it, on the policy as it otherwise is now.
    pub fn backtest(&self, folder: &Path, offer: &Offer) -> Result<Backtest, Error> {
        let [without, with] = self.policy_for(folder, offer)?.without_and_with(offer)?;
        let sessions = self.archive(|archive| Backtest::sessions(archive, &offer.proposal))?;
        let read =
            |session: &str, limit| self.archive(|archive| archive.session(session, 1, limit));
        Backtest::run(&offer.proposal, &Comparison::new(without, with), &sessions, read)
    }

    /// Applies, rejects or rolls back a proposal. Call this only on a person's word, and for an agent, use [`Session::decide`].
    pub fn decide(
        &self,
        folder: &Path,
        id: &str,
        action: Action,
        by: &str,
        reason: Option<&str>,
    ) -> Result<Offer, Error> {
        let offer = self.proposal(folder, id)?;
        offer.admits(action).map_err(Error::Undecidable)?;
        let policy = self.policy_for(folder, &offer)?;
        policy.admits(&offer, action)?;
        let tally = self.archive(|archive| archive.tally(&policy.folder.scope))?;
        let decision = offer.decision(action, sanitized(by), reason.map(sanitized), &tally);
        // Earlier changes to the files are noted first, so that they are not taken for part of this one.
        self.load_policy(folder);
        let recorded = self.carry_out(&offer, &decision);
        policy.allow_change();
        recorded.and_then(|()| self.proposal(folder, id))
    }

    /// Changes the offer's file, and records that. No other decision is made meanwhile.
    fn carry_out(&self, offer: &Offer, decision: &ProposalDecision) -> Result<(), Error> {
        let mut store = self.store(DECISIONS)?;
        let mut transaction = store.begin(Address::main(DECISIONS))?;
        let observation = Observation {
            session: DECISIONS.into(),
            time: decision.time,
            what: Observed::Decision(json!(decision).as_object().cloned().unwrap_or_default()),
            ..Observation::default()
        };
        let record = Record {
            id: record_id(DECISIONS, transaction.state().position().next()),
            parent: None,
            policy: String::new(),
            observation: observation.into(),
            judgement: Judgement::default(),
        };
        let written = offer.change_file(decision.action);
        written.map_err(|cause| Error::Write { path: offer.path(), cause })?;
        // A change that is not on record could not be rolled back.
        let undo = |_: &Error| drop(offer.change_file(decision.action.inverse()));
        let decided = transaction.commit(record).inspect_err(undo)?;
        drop(store);
        self.announce(&decided);
        Ok(())
    }

    fn editable_policies(&self, folder: &Path) -> Vec<EditablePolicy> {
        let project = Project::at(folder);
        self.judge.origin().map(|origin| EditablePolicy::all(origin, project)).unwrap_or_default()
    }

    fn policy_for(&self, folder: &Path, offer: &Offer) -> Result<EditablePolicy, Error> {
        let mut policies = self.editable_policies(folder).into_iter();
        let found = policies.find(|policy| policy.folder.path == offer.policy);
        found.ok_or_else(|| Error::NoProposal(offer.proposal.id.clone()))
    }
}

impl Session {
    /// As [`Runtime::decide`], by this agent. The policy's `deciders` must name its role, and that of each agent above it.
    pub fn decide(&self, id: &str, action: Action, reason: Option<&str>) -> Result<Offer, Error> {
        let payload = json!({ "proposal": id, "action": action });
        let asked = self.event(EventBody::Custom { name: "decide".into(), payload });
        let Record { observation, judgement, .. } = self.runtime.try_handle(&asked, None)?.record;
        let folder = Path::new(&observation.cwd);
        let mut roles = [&observation.role].into_iter().chain(&observation.inherited);
        let outsider = self.runtime.with_policy(&Project::at(folder), |policy| {
            roles.find(|role| !policy.is_decider(role.as_deref()))
        });
        if let Some(role) = outsider {
            let role = one_line(role.as_deref().unwrap_or("main"), 60);
            let why = format!("the policy's `deciders` do not include `{role}`");
            return Err(Error::Undecidable(why));
        }
        if judgement.verdict.decision.blocks()
            && let Some(why) = judgement.verdict.reason()
        {
            return Err(Error::Undecidable(why));
        }
        let agent = observation.agent.as_deref().unwrap_or("main");
        let by = format!("agent {agent} of session {}", observation.session);
        self.runtime.decide(folder, id, action, &by, reason)
    }
}
