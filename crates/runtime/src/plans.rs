//! Plan files on the disk: finding, attesting and closing them.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use serde_json::json;
use snaffle_engine::secrets::Sensitivity;
use snaffle_engine::{Audit, Order, PlanRecord};
use snaffle_event::text::{fingerprint, one_line};
use snaffle_event::{Event, EventBody};
use snaffle_evolution::OWN_SESSIONS;
use snaffle_plan::MAX_PLAN_BYTES;
pub use snaffle_plan::{
    Closure, Plan, PlanFormat, PlanReport, Remark, RemarkKind, Terms, scaffold,
};

use crate::disk::normal;
use crate::store::Address;
use crate::{By, Error, Project, Runtime, Sender};

/// Reads the plan at `file`.
pub fn read(file: &Path) -> Result<Plan, Error> {
    let unreadable =
        |cause: String| Error::Order(format!("{} cannot be read: {cause}", file.display()));
    let mut text = String::new();
    let length = snaffle_files::open(file)
        .and_then(|open| open.take(MAX_PLAN_BYTES as u64 + 1).read_to_string(&mut text));
    match length.map_err(|error| unreadable(error.to_string()))? {
        ..=MAX_PLAN_BYTES => Ok(Plan::read(&text)),
        _ => {
            Err(unreadable(format!("it is larger than the limit of {} MiB", MAX_PLAN_BYTES >> 20)))
        }
    }
}

/// The active plan of the project at `root`, as Planning-with-Files finds it.
///
/// Fails if `PLAN_ID` or `.planning/.active_plan` names a plan that is not there.
pub fn active(root: &Path) -> Result<Option<PathBuf>, Error> {
    let folder = root.join(".planning");
    let pointer = folder.join(".active_plan");
    let names = [
        ("PLAN_ID".to_owned(), env::var_os("PLAN_ID").map(|id| id.to_string_lossy().into_owned())),
        (pointer.display().to_string(), snaffle_files::read_to_string(&pointer).ok()),
    ];
    let mut others: Vec<_> = fs::read_dir(&folder).into_iter().flatten().flatten().collect();
    for (source, id) in names {
        let id = id.as_deref().unwrap_or_default().trim_start_matches('\u{feff}').trim();
        if id.is_empty() {
            continue;
        }
        let file = folder.join(id).join("task_plan.md");
        if file.is_file() && !id.contains(['/', '\\']) && !id.starts_with('.') {
            return Ok(Some(file));
        }
        let known: Vec<_> =
            others.iter().filter_map(|entry| entry.file_name().into_string().ok()).collect();
        let hint = snaffle_data::did_you_mean(id, known.iter().map(String::as_str));
        let folder = folder.display();
        return Err(Error::Order(format!(
            "{source} names the plan `{id}`, which is not in {folder}{hint}"
        )));
    }
    others.sort_by_key(|entry| {
        std::cmp::Reverse(entry.metadata().and_then(|data| data.modified()).ok())
    });
    let folders = others.iter().map(fs::DirEntry::path).chain([root.to_owned()]);
    Ok(folders.map(|folder| folder.join("task_plan.md")).find(|file| file.is_file()))
}

/// Today, in UTC.
pub fn today() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%d").to_string()
}

/// A plan's file, with the session that holds what people say about its project's plans.
struct PlanFile {
    /// In normal form.
    path: String,
    project_root: PathBuf,
    sender: Sender,
}

impl PlanFile {
    fn at(file: &Path) -> Self {
        let path = normal(file);
        let folder = snaffle_event::path::parent(&path);
        let project = Project::around(folder).unwrap_or_else(|| Project::at(Path::new(".")));
        let session = own_session("plans", &project.repository);
        let sender = Sender { cwd: Some(project.root.clone()), ..Sender::new(session, ()) };
        Self { path, project_root: project.root.into(), sender }
    }
}

/// The id of a session that holds Snaffle's own records, which reports leave out.
pub fn own_session(kind: &str, subject: &str) -> String {
    format!("{OWN_SESSIONS}{kind}:{:016x}", fingerprint([subject]))
}

impl Runtime {
    /// Pins the goal and the gates of the plan at `file`. Call this only on a person's word.
    pub fn attest_plan(&self, file: &Path, by: impl Into<By>) -> Result<(), Error> {
        let PlanFile { path, sender, .. } = PlanFile::at(file);
        self.direct_at(&sender, Order::AttestPlan { file: path }, by.into())
    }

    /// What is on record about a plan. That is stored by key, so reading it takes a transaction.
    fn plan_record(&self, PlanFile { path, sender, .. }: &PlanFile) -> Result<PlanRecord, Error> {
        let mut store = self.store(&sender.session)?;
        let mut transaction = store.begin(Address::main(&sender.session))?;
        let record = transaction.state().plan_record(path);
        let _ = transaction.roll_back();
        Ok(record)
    }

    /// How `plan`, which is at `file`, departs from what was attested.
    pub fn plan_breaches(&self, file: &Path, plan: &Plan) -> Result<Vec<Remark>, Error> {
        let file = PlanFile::at(file);
        let Some(attested) = self.plan_record(&file)?.terms else { return Ok(Vec::new()) };
        // What was attested had its secrets removed.
        let current = self.with_policy(&Project::at(&file.project_root), |policy| {
            Plan::read(&policy.secrets.redact(plan.text(), Sensitivity::Likely)).summary().terms
        });
        Ok(attested.breaches(&current))
    }

    /// Closes the plan at `file`, or gives what stands in the way and leaves it as it is.
    ///
    /// It needs a passed audit: `audit`, which only a person may vouch for, or one that an independent agent has
    /// stated. `starts` is told of each gate's command before that runs, for at most `limit`.
    pub fn close_plan(
        &self,
        file: &Path,
        audit: Option<Audit>,
        by: By,
        limit: Duration,
        starts: &mut dyn FnMut(&str),
    ) -> Result<Vec<String>, Error> {
        let located = PlanFile::at(file);
        let plan = read(file)?;
        let audit = if audit.is_some() { audit } else { self.plan_record(&located)?.audit };
        let mut obstacles = self.plan_obstacles(file, &plan)?;
        let Some(audit) = audit.clone().filter(|audit| audit.passed) else {
            obstacles.push(
                "it has had no independent audit since its last change; a person who has done one adds --audited".into(),
            );
            let remaining = audit.into_iter().flat_map(|audit| audit.remaining);
            obstacles.extend(remaining.map(|item| format!("the audit left this: {item}")));
            return Ok(obstacles);
        };
        if obstacles.is_empty() {
            for command in plan.commands() {
                starts(&command);
                obstacles.extend(self.run_gate(&located, &command, limit).err());
            }
        }
        // The gates may have taken long, or changed the plan themselves.
        if obstacles.is_empty() && read(file)?.text() != plan.text() {
            obstacles.push("the plan changed while its gates ran".into());
        }
        if obstacles.is_empty() {
            let closure = Closure { auditor: &audit.by, evidence: &audit.evidence, date: &today() };
            self.identities.identify(&by)?;
            crate::folders::replace(Path::new(&located.path), &plan.closed(closure))?;
            self.direct_at(&located.sender, Order::ClosePlan { file: located.path }, by)?;
        }
        Ok(obstacles)
    }

    /// What would be wrong with `plan`, which is at `file`, even after its gates and an audit had passed.
    pub fn plan_obstacles(&self, file: &Path, plan: &Plan) -> Result<Vec<String>, Error> {
        let closure = Closure { auditor: "someone", evidence: "something", date: "today" };
        let closed = Plan::read(&plan.closed(closure));
        let mut obstacles: Vec<_> = closed.check().problems.iter().map(Remark::to_string).collect();
        if plan.is_dropped() {
            obstacles.push("its status says that it was given up or replaced".into());
        }
        if !closed.claims_complete() {
            obstacles
                .extend(closed.summary().next.iter().map(|item| format!("this is open: {item}")));
        }
        obstacles.extend(self.plan_breaches(file, plan)?.into_iter().map(|breach| breach.message));
        Ok(obstacles)
    }

    /// An agent may have written the command, so it runs only if the policy would let an agent run it.
    fn run_gate(&self, plan: &PlanFile, command: &str, limit: Duration) -> Result<(), String> {
        let input = json!({ "command": command });
        let body = EventBody::ToolCall { id: None, tool: "Bash".into(), input };
        let call = Event { cwd: plan.sender.cwd.clone(), ..Event::new(&plan.sender.session, body) };
        let explanation = self.explain(&call).map_err(|error| error.to_string())?;
        let verdict = explanation.record.judgement.verdict;
        match verdict.findings.iter().find(|finding| finding.decision.blocks()) {
            Some(finding) => Err(format!(
                "the gate `{command}` is not run, because {} objects: {}",
                finding.rule, finding.message
            )),
            None => self.run_check(command, &plan.project_root, limit),
        }
    }

    /// Runs `command` in `folder`, and says how it failed if it did.
    pub fn run_check(&self, command: &str, folder: &Path, limit: Duration) -> Result<(), String> {
        self.with_policy(&Project::at(folder), |policy| {
            let conventions = policy.conventions();
            let (output, exit_code) =
                crate::process::run_shell(command, folder, limit, conventions)
                    .map_err(|error| format!("`{command}` cannot be started: {error}"))?;
            if exit_code == Some(0) {
                return Ok(());
            }
            let output = policy.secrets.redact(&output, Sensitivity::Likely);
            let symptom = conventions.read(&output).failure(exit_code, &policy.patterns).symptom;
            Err(format!("`{command}` fails: {}", one_line(&symptom, 400)))
        })
    }
}
