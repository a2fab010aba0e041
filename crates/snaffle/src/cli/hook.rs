//! `snaffle hook`: one event in, one reply out, and always exit status 0.

use std::io::{self, Read, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, process, thread};

use clap::Args;
use serde_json::Value;
use snaffle::{Error, HookPoint, Setup};
use snaffle_event::MAX_EVENT_BYTES;
use snaffle_hosts::Host;
use snaffle_policy::MAX_CHECK_SECONDS;

use super::installation::host_parser;

/// Below the timeout that `init` gives the host, after which the host would let the call run.
const DEADLINE: Duration = Duration::from_secs(5);

/// More than one, so that pruning outruns new sessions.
const PRUNED_AT_ONCE: usize = 3;

#[derive(Args)]
#[command(after_help = "Example:
  snaffle hook claude-code < payload.json

`snaffle init` tells each host to run this. It always exits with 0.")]
pub(super) struct Options {
    /// The coding agent that is calling
    #[arg(value_parser = host_parser())]
    host: &'static dyn Host,
    /// The host's name for the event, used if the payload does not give it
    event: Option<String>,
}

impl Options {
    /// The options, if this process was started as `snaffle hook HOST [EVENT]` with a known host.
    pub(super) fn from_arguments() -> Option<Self> {
        let mut arguments =
            env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
        arguments.next().filter(|command| command == "hook")?;
        let host = snaffle_hosts::host(&arguments.next()?)?;
        let event = arguments.next();
        (!matches!(event.as_deref(), Some("-h" | "--help"))).then_some(Self { host, event })
    }
}

/// The deadline's thread reads this too, to answer in the right form.
static PAYLOAD: OnceLock<Vec<u8>> = OnceLock::new();
/// A stop may have checks to run, and the host waits longer for it.
static IS_STOP: AtomicBool = AtomicBool::new(false);

pub(super) fn run(options: &Options) {
    let host = options.host;
    let event_name = options.event.clone();
    // If the thread cannot start, the host's own timeout is the only deadline.
    let _ = thread::Builder::new().spawn(move || {
        thread::sleep(DEADLINE);
        let mut allowed = DEADLINE;
        if IS_STOP.load(Ordering::SeqCst) {
            let for_checks = Duration::from_secs(MAX_CHECK_SECONDS) + DEADLINE;
            thread::sleep(for_checks);
            allowed += for_checks;
        }
        let message = format!("the hook did not finish within {} seconds", allowed.as_secs());
        send(Some(fault(host, event_name.as_deref(), &message)));
        process::exit(0);
    });

    let event_name = options.event.as_deref();
    let result =
        Error::catching(|| answer(host, event_name)).unwrap_or_else(|error| Err(error.to_string()));
    if let Err(message) = result {
        send(Some(fault(host, event_name, &message)));
    }
}

fn answer(host: &'static dyn Host, event_name: Option<&str>) -> Result<(), String> {
    let mut payload = Vec::with_capacity(8 << 10);
    io::stdin()
        .take(MAX_EVENT_BYTES as u64 + 1)
        .read_to_end(&mut payload)
        .map_err(|error| format!("stdin cannot be read: {error}"))?;
    let mut request = host
        .read(PAYLOAD.get_or_init(|| payload), event_name)
        .map_err(|error| format!("the hook's payload is unreadable: {error}"))?;
    let Some(event) = &mut request.event else { return Ok(()) };
    let hook = event.body.hook_point();
    IS_STOP.store(hook == HookPoint::Stop, Ordering::SeqCst);
    let mut open = || {
        let setup = Setup::of_user()?;
        if hook == HookPoint::SessionStart {
            event.id_token = setup.id_token()?;
        }
        let builder = setup.builder()?;
        Ok::<_, Error>(
            if setup.agent_ref.is_some() { builder } else { builder.agent_ref(host.name()) }
                .build(),
        )
    };
    let runtime = open().map_err(|error| error.to_string())?;
    send(runtime.answer_hook(host, &request));
    if let Some(age) = runtime.retention().filter(|_| hook == HookPoint::SessionEnd) {
        // The next session's end tries again.
        let _ = runtime.prune(age, PRUNED_AT_ONCE);
    }
    Ok(())
}

fn fault(host: &'static dyn Host, event_name: Option<&str>, message: &str) -> Value {
    host.fault(PAYLOAD.get().map_or(&[], Vec::as_slice), event_name, message)
}

/// Only the first reply is sent: anything beside it on stdout would make the host ignore it.
fn send(reply: Option<Value>) {
    static SENT: AtomicBool = AtomicBool::new(false);
    let mut out = io::stdout().lock();
    if !SENT.swap(true, Ordering::SeqCst)
        && let Some(reply) = reply
    {
        let _ = super::output::json(&mut out, &reply).and_then(|()| out.flush());
    }
}
