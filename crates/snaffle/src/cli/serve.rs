//! `snaffle serve`.

use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use snaffle::Runtime;
use snaffle::server::{self, Token};

use super::Outcome;

const DEFAULT_PORT: u16 = 7641;

#[derive(Args)]
pub(super) struct Options {
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, default_value_t = DEFAULT_PORT)]
    port: u16,
}

pub(super) fn run(options: &Options, out: &mut dyn Write) -> Outcome {
    serve(Runtime::open()?, ".".into(), options.port, out)
}

pub(super) fn serve(runtime: Runtime, folder: PathBuf, port: u16, out: &mut dyn Write) -> Outcome {
    let listener = listen(port)?;
    let chosen = std::env::var_os("SNAFFLE_TOKEN").filter(|token| !token.is_empty());
    let (token, line) = match chosen {
        Some(text) => {
            let token = Token::new(&text.to_string_lossy())
                .context("SNAFFLE_TOKEN must be printable ASCII without spaces")?;
            (token, "Sending events takes the token in SNAFFLE_TOKEN.".to_owned())
        }
        None => {
            let token = Token::generate()?;
            let line = format!("Sending events takes the token {}", token.reveal());
            (token, line)
        }
    };
    let address = listener.local_addr()?;
    server::serve(listener, server::router(runtime, folder, token), || {
        writeln!(out, "{line}\nThe dashboard is at http://{address}/ (Ctrl-C stops it)")?;
        out.flush()
    })?;
    Ok(true)
}

pub(super) fn listen(port: u16) -> anyhow::Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .with_context(|| format!("port {port} cannot be used; choose another with --port"))
}
