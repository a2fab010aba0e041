//! `snaffle hook`: one event in, one reply out, and always exit status 0.

use std::io::{self, IsTerminal, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use std::{env, process, thread};

use clap::Args;
use serde_json::Value;
use snaffle::{Error, HookPoint, Runtime, Setup, Verdict};
use snaffle_event::MAX_EVENT_BYTES;
use snaffle_hosts::{HOSTS, Host};
use snaffle_policy::MAX_CHECK_SECONDS;
use snaffle_runtime::threads::lock;

use super::Output;
use super::installation::host_parser;

/// Below the timeout that `init` gives the host, after which the host would let the call run.
const DEADLINE: Duration = Duration::from_secs(5);

/// Tests set their own, since an unoptimised build on a busy machine may take any time. A release build ignores that.
fn deadline() -> Duration {
    if cfg!(debug_assertions)
        && let Some(seconds) =
            env::var("SNAFFLE_TEST_DEADLINE").ok().and_then(|text| text.parse().ok())
    {
        return Duration::from_secs(seconds);
    }
    DEADLINE
}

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
    /// What to tell the person about arguments that name no host.
    #[arg(skip)]
    mistake: Option<String>,
}

impl Options {
    /// The options, if this process was started as `snaffle hook`, other than to show its help.
    ///
    /// No arguments are refused: a host takes the exit status for wrong usage as a denial of every call.
    pub(super) fn from_arguments() -> Option<Self> {
        let mut arguments =
            env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
        arguments.next().filter(|command| command == "hook")?;
        let arguments: Vec<_> = arguments.collect();
        if let [name, rest @ ..] = &arguments[..]
            && let Some(host) = snaffle_hosts::host(name)
            && rest.iter().all(|argument| !argument.starts_with('-'))
        {
            return Some(Self { host, event: rest.first().cloned(), mistake: None });
        }
        let is_help = arguments.iter().any(|argument| argument == "-h" || argument == "--help");
        (!is_help && !io::stdin().is_terminal()).then(|| Self::guess(&arguments))
    }

    /// What other arguments than `HOST [EVENT]` plainly mean. Where they name no host, the payload shows it.
    fn guess(arguments: &[String]) -> Self {
        let words: Vec<_> = arguments.iter().filter_map(|word| word.rsplit('=').next()).collect();
        let named = words.iter().find_map(|word| host_called(word));
        let host = named.unwrap_or_else(|| sender_of(payload().unwrap_or_default()));
        let is_event = |word: &&&str| host.events().iter().any(|(name, _)| name == *word);
        let mistake = named.is_none().then(|| {
            format!(
                "Snaffle: `snaffle hook {}` names no coding agent that Snaffle knows ({}), so it answers as to {}. Run `snaffle init` to mend the hook.",
                arguments.join(" "),
                HOSTS.map(|host| host.name()).join(", "),
                host.title()
            )
        });
        Self { host, event: words.iter().find(is_event).map(|name| (*name).to_owned()), mistake }
    }
}

/// The host with this name, program or title, in any case and with any punctuation.
fn host_called(word: &str) -> Option<&'static dyn Host> {
    let plain = |name: &str| {
        let letters = name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        letters.trim_start_matches("github").trim_end_matches("cli").to_owned()
    };
    HOSTS.into_iter().find(|host| {
        let names = [host.name(), host.program(), host.title()];
        names.into_iter().any(|name| plain(name) == plain(word))
    })
}

/// The first host that finds one of its own events in `payload`. Others follow Claude Code's dialect, so that is the default.
fn sender_of(payload: &[u8]) -> &'static dyn Host {
    let reads =
        |host: &&dyn Host| host.read(payload, None).is_ok_and(|request| request.event.is_some());
    HOSTS.into_iter().find(reads).unwrap_or(HOSTS[0])
}

fn payload() -> Result<&'static [u8], String> {
    if let Some(payload) = PAYLOAD.get() {
        return Ok(payload);
    }
    let mut payload = Vec::with_capacity(8 << 10);
    io::stdin()
        .take(MAX_EVENT_BYTES as u64 + 1)
        .read_to_end(&mut payload)
        .map_err(|error| format!("stdin cannot be read: {error}"))?;
    Ok(PAYLOAD.get_or_init(|| payload))
}

/// The deadline's thread reads this too, to answer in the right form.
static PAYLOAD: OnceLock<Vec<u8>> = OnceLock::new();
/// A stop may have checks to run, and the host waits longer for it.
static IS_STOP: AtomicBool = AtomicBool::new(false);
/// The runtime and the session of an event, other than a call, that is being recorded.
static RECORDING: Mutex<Option<(Arc<Runtime>, String)>> = Mutex::new(None);

fn set_recording(recording: Option<(Arc<Runtime>, String)>) -> Option<(Arc<Runtime>, String)> {
    std::mem::replace(&mut lock(&RECORDING), recording)
}

pub(super) fn run(options: &Options) {
    let host = options.host;
    let event_name = options.event.clone();
    // If the thread cannot start, the host's own timeout is the only deadline.
    let _ = thread::Builder::new().spawn(move || {
        let mut allowed = deadline();
        thread::sleep(allowed);
        if IS_STOP.load(Ordering::SeqCst) {
            let for_checks = Duration::from_secs(MAX_CHECK_SECONDS) + DEADLINE;
            thread::sleep(for_checks);
            allowed += for_checks;
        }
        let message = format!("the hook did not finish within {} seconds", allowed.as_secs());
        send(Some(fault(host, event_name.as_deref(), &message)));
        if let Some((runtime, session)) = set_recording(None) {
            runtime.note_loss(&session);
        }
        process::exit(0);
    });

    let event_name = options.event.as_deref();
    let result = Error::catching(|| answer(options)).unwrap_or_else(|error| Err(error.to_string()));
    if let Err(message) = result {
        send(Some(fault(host, event_name, &message)));
    }
}

fn answer(Options { host, event, mistake }: &Options) -> Result<(), String> {
    let host = *host;
    let mut request = host
        .read(payload()?, event.as_deref())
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
        let builder =
            if setup.agent_ref.is_some() { builder } else { builder.agent_ref(host.name()) };
        Ok::<_, Error>(builder.build())
    };
    let runtime = Arc::new(open().map_err(|error| error.to_string())?);
    // A call that meets the deadline is refused, so nothing is lost with it.
    if hook != HookPoint::ToolCall {
        set_recording(Some((runtime.clone(), event.session.clone())));
    }
    let mut reply = runtime.answer_hook(host, &request);
    set_recording(None);
    if let Some(mistake) = mistake.clone()
        && reply.is_none()
        && hook != HookPoint::ToolResult
    {
        let verdict = Verdict { notices: vec![mistake], ..Verdict::default() };
        reply = host.reply(&request, &verdict, &mut |_| ());
    }
    send(reply);
    if hook == HookPoint::SessionEnd
        && let Some(age) = runtime.retention()
    {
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
    let out: &mut dyn Output = &mut io::stdout().lock();
    if !SENT.swap(true, Ordering::SeqCst)
        && let Some(reply) = reply
    {
        let _ = out.json(&reply).and_then(|()| out.flush());
    }
}
