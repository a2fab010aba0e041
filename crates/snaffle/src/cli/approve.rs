//! `snaffle approve`.

use std::io;
use std::time::Duration;

use clap::Args;
use jiff::SignedDuration;
use serde_json::json;
use snaffle::{Approval, ApprovalRequest, Runtime};

use super::output::{BOLD, DIM, printable};
use super::{Outcome, Output, Person, duration};

#[derive(Args)]
#[command(after_help = "Examples:
  snaffle approve                          List the calls that wait
  snaffle approve 3fa9c21e                 Let that call run once
  snaffle approve 3fa9c21e --for-session   Stop asking about that rule and target
  snaffle approve 3fa9c21e --refuse        Say no, so that an agent that waits can go on")]
pub(super) struct Options {
    /// The request to grant. Without one, the open requests are listed
    id: Option<String>,
    /// Grant the rule and target for the whole session, and not one call
    #[arg(long, requires = "id")]
    for_session: bool,
    /// How long the grant holds, such as 90s or 2h [default: 15m, or 8h with --for-session]
    #[arg(long = "for", value_name = "TIME", requires = "id", value_parser = duration)]
    lasts: Option<Duration>,
    /// Refuse the request
    #[arg(long, requires = "id", conflicts_with_all = ["for_session", "lasts"])]
    refuse: bool,
    /// Why, which an agent that waits for the answer is told
    #[arg(long, value_name = "TEXT", requires = "refuse")]
    reason: Option<String>,
    #[command(flatten)]
    person: Person,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(options: &Options, out: &mut dyn Output) -> Outcome {
    let runtime = Runtime::open()?;
    let Some(id) = &options.id else {
        let requests = runtime.requests()?;
        if options.json {
            out.json(&json!({ "requests": requests }))?;
        } else if requests.is_empty() {
            writeln!(out, "No call is waiting for approval.")?;
        } else {
            requests.iter().try_for_each(|request| print(request, out))?;
            writeln!(out, "`snaffle approve ID` grants one, and with --refuse says no.")?;
        }
        return Ok(true);
    };
    let by = options.person.by()?;
    if options.refuse {
        let request = runtime.refuse(id, by.clone(), options.reason.as_deref())?;
        if options.json {
            out.json(&json!({ "refused": request, "by": by.name }))?;
        } else {
            print(&request, out)?;
            writeln!(out, "Refused by {}.", printable(&by.name))?;
        }
        return Ok(true);
    }
    let mut approval =
        if options.for_session { Approval::for_session(by) } else { Approval::once(by) };
    approval.lasts = options.lasts.unwrap_or(approval.lasts);
    let request = runtime.approve(id, &approval)?;
    if options.json {
        let Approval { by, widened, lasts } = approval;
        let granted = json!({ "granted": request, "by": by.name, "session": widened, "seconds": lasts.as_secs() });
        out.json(&granted)?;
        return Ok(true);
    }
    print(&request, out)?;
    let extent =
        if approval.widened { "for these rules and targets in that session" } else { "once" };
    let lasts = SignedDuration::try_from(approval.lasts)?;
    let by = printable(&approval.by.name);
    writeln!(
        out,
        "Granted {extent}, for {lasts:#}, by {by}. The agent can now make the call again."
    )?;
    Ok(true)
}

/// The whole call is shown, since the person answers for all of it.
fn print(request: &ApprovalRequest, out: &mut dyn Output) -> io::Result<()> {
    let call = request.input["command"]
        .as_str()
        .map_or_else(|| format!("{} {}", request.tool, request.input), str::to_owned);
    let place = printable(&format!("session {}, in {}", request.session, request.cwd));
    writeln!(out, "{BOLD}{}{BOLD:#}  {DIM}{place}{DIM:#}", request.id)?;
    printable(&call).lines().try_for_each(|line| writeln!(out, "  > {line}"))?;
    for finding in &request.findings {
        writeln!(out, "  {}", printable(&format!("{}: {}", finding.rule, finding.message)))?;
    }
    writeln!(out)
}
