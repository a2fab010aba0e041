//! `snaffle serve`.

use std::env;
use std::net::{IpAddr, Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::Context;
use clap::Args;
use snaffle::Runtime;
use snaffle::server::{self, AllowedHosts, Right, Token, Tokens};

use super::{Outcome, Output};

const DEFAULT_PORT: u16 = 7641;
const SWEEP: Duration = Duration::from_secs(1);
const PRUNING: Duration = Duration::from_secs(3600);
const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

#[derive(Args)]
#[command(after_help = "Examples:
  snaffle serve
  snaffle serve --bind 0.0.0.0 --allow-host snaffle.example")]
pub(super) struct Options {
    /// The port; 0 picks a free one
    #[arg(long, default_value_t = DEFAULT_PORT)]
    port: u16,
    /// The address to listen on
    #[arg(long, value_name = "ADDRESS", default_value_t = LOOPBACK)]
    bind: IpAddr,
    /// A name that the server is reached by, such as a proxy's
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
}

impl Options {
    pub(super) fn local(port: u16) -> Self {
        Self { port, bind: LOOPBACK, allow_host: Vec::new() }
    }
}

pub(super) fn run(options: &Options, out: &mut dyn Output) -> Outcome {
    serve(snaffle::Setup::of_user()?.local_builder()?.build(), ".".into(), options, out)
}

pub(super) fn serve(
    runtime: Runtime,
    folder: PathBuf,
    options: &Options,
    out: &mut dyn Output,
) -> Outcome {
    let listener = listen(options.bind, options.port)?;
    let hosts =
        AllowedHosts { is_open: !options.bind.is_loopback(), names: options.allow_host.clone() };
    // Only a token that is made up here is printed.
    let (token, named, fragment) = match env::var_os("SNAFFLE_TOKEN") {
        Some(text) if !text.is_empty() => {
            let token = token_in("SNAFFLE_TOKEN", &text.to_string_lossy())?;
            (token, "in SNAFFLE_TOKEN.".to_owned(), String::new())
        }
        _ => {
            let token = Token::generate()?;
            let text = token.reveal().to_owned();
            (token, text.clone(), format!("#token={text}"))
        }
    };
    let mut tokens = Tokens::from(token);
    for (name, right) in
        [("EVENTS", Right::Events), ("READ", Right::Read), ("APPROVE", Right::Approve)]
    {
        let name = format!("SNAFFLE_{name}_TOKEN");
        let list = env::var(&name).unwrap_or_default();
        for text in list.split(',').filter(|text| !text.trim().is_empty()) {
            tokens.add(token_in(&name, text)?, right);
        }
    }
    let address = listener.local_addr()?;
    let runtime = Arc::new(runtime);
    repeat(Arc::downgrade(&runtime), SWEEP, |runtime| runtime.sweep().map(drop));
    if let Some(age) = runtime.retention() {
        repeat(Arc::downgrade(&runtime), PRUNING, move |runtime| {
            runtime.prune(age, usize::MAX).map(drop)
        });
    }
    server::serve(listener, server::router(runtime, folder, tokens, hosts), || {
        writeln!(out, "Reading and changing anything takes the token {named}")?;
        writeln!(out, "The dashboard is at http://{address}/{fragment} (Ctrl-C stops it)")?;
        out.flush()
    })?;
    Ok(true)
}

fn token_in(variable: &str, text: &str) -> anyhow::Result<Token> {
    Token::new(text).with_context(|| format!("{variable} must be printable ASCII without spaces"))
}

/// Does `chore` after each `pause` while the runtime lasts. A fault that goes on is reported once.
fn repeat(
    runtime: Weak<Runtime>,
    pause: Duration,
    chore: impl Fn(&Runtime) -> Result<(), snaffle::Error> + Send + 'static,
) {
    std::thread::spawn(move || {
        let mut was_fine = true;
        while let Some(result) = runtime.upgrade().map(|runtime| chore(&runtime)) {
            let is_fine = result.is_ok();
            if was_fine && let Err(error) = result {
                super::output::complain(&error.into());
            }
            was_fine = is_fine;
            std::thread::sleep(pause);
        }
    });
}

pub(super) fn listen(address: IpAddr, port: u16) -> anyhow::Result<TcpListener> {
    TcpListener::bind((address, port)).with_context(|| {
        format!("port {port} of {address} cannot be used; choose another with --port")
    })
}
